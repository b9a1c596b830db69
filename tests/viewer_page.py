"""The viewer's page in Chromium and in Firefox, with the fixtures that open it."""

import io
import json
from contextlib import ExitStack
from functools import cache

import pytest
from PIL import Image

from browser import browser_tab
from firefox import firefox_tab

BLUE, VERMILION, ORANGE = (0x00, 0x72, 0xB2), (0xD5, 0x5E, 0x00), (0xE6, 0x9F, 0x00)
INK, ALARM, GREEN = (0x14, 0x20, 0x2B), (0xA4, 0x00, 0x1D), (0x00, 0x9E, 0x73)


class Viewer:
    def __init__(self, tab, folder):
        self.tab, self.file = tab, folder / "view.html"

    def open(self, page, fragment="", size=(1280, 720)):
        self.file.write_text(page if isinstance(page, str) else page.to_html(), encoding="utf-8")
        self.tab.open(self.file, *size, fragment)

    def evaluate(self, expression):
        """With the exports of the page's modules that the tests look into."""
        return self.tab.evaluate(f"""(async () => {{
            const {{ changeCycles, cpes }} = await import("replay.js");
            const {{ mesh }} = await import("mesh.js");
            const {{ player }} = await import("player.js");
            return {expression};
        }})()""")

    def text(self, selector="#details"):
        return " ".join(
            self.tab.evaluate(f"document.querySelector('{selector}').innerText").split()
        )

    @property
    def cycle(self):
        return int(self.text("#cycle").replace(",", ""))

    def box(self, selector):
        found = f"document.querySelector('{selector}').getBoundingClientRect().toJSON()"
        return self.tab.evaluate(found)

    def click(self, selector, across=0.5):
        box = self.box(selector)
        self.tab.click(box["x"] + across * box["width"], box["y"] + box["height"] / 2)

    def on_mesh(self, drawn, across=0.5, down=0.5):
        """A point of the window, within a box that the page says it has drawn."""
        box, canvas = self.evaluate(drawn), self.box("#mesh")
        x, y = box["x"] + across * box["w"], box["y"] + down * box["h"]
        return round(canvas["x"] + x), round(canvas["y"] + y)

    def on_card(self, cpe, across=0.5, down=0.05):
        return self.on_mesh(f"mesh.layout.card(cpes[{cpe}])", across, down)

    def picture(self):
        return Image.open(io.BytesIO(self.tab.screenshot())).convert("RGB")

    def press_button(self, words):
        """Click the one in the panel that says this."""
        x, y = self.tab.evaluate(f"""(() => {{
            const buttons = [...document.querySelectorAll("#details button")];
            const button = buttons.find((each) => each.textContent === {json.dumps(words)});
            button.scrollIntoView({{ block: "center" }});
            const {{ x, y, width, height }} = button.getBoundingClientRect();
            return [x + width / 2, y + height / 2];
        }})()""")
        self.tab.click(x, y)

    def rows(self, selector):
        """The texts of the cells of these rows."""
        rows = f"[...document.querySelectorAll('{selector}')]"
        return self.tab.evaluate(f"{rows}.map((row) => [...row.cells].map((e) => e.textContent))")

    def settled_address(self):
        """The page's timer for it is due before this later and longer one."""
        return self.tab.evaluate(
            "new Promise((done) => setTimeout(() => done(location.hash), 330))"
        )

    def deal_frames(self):
        """From now on the test draws each frame of play, so the machine's speed does not matter."""
        self.tab.evaluate("""
            var due = null;
            requestAnimationFrame = (draw) => ((due = draw), 1);
            cancelAnimationFrame = () => void (due = null);
            null;
        """)


@pytest.fixture(scope="module")
def tabs(tmp_path_factory):
    """Gives a browser's tab by its name, and starts the browser when that is first wanted."""
    starters = {"chromium": browser_tab, "firefox": firefox_tab}
    with ExitStack() as stack:
        yield cache(lambda name: stack.enter_context(starters[name](tmp_path_factory.mktemp(name))))


@pytest.fixture(params=["chromium", pytest.param("firefox", marks=pytest.mark.slow)])
def viewer(request, tabs, tmp_path):
    viewer = Viewer(tabs(request.param), tmp_path)
    yield viewer
    assert viewer.tab.complaints == []
    # Firefox does not tell of its request for the file itself.
    assert {url.partition("#")[0] for url in viewer.tab.requests} <= {viewer.file.as_uri()}


always_in_both = pytest.mark.parametrize("viewer", ["chromium", "firefox"], indirect=True)
"""For a test of what browsers do differently. The others are slow tests in Firefox."""
