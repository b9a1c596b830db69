"""Reports as Chromium shows them."""

import io
from functools import cache
from pathlib import Path

import matplotlib.image
import numpy as np
import pytest

import hpga
import swsim
from browser import browser_tab
from helpers import run_small

MARKUP = "</title></style><script>console.log(1)</script><img src=x>\"'><b id=mine>"
MATMUL = Path(__file__).parent.parent / "examples" / "matmul.py"
# A4 less the margins.
PRINTED_WIDTH_PX = 672


def mesh(rows, cols):
    return {"machine.mesh.rows": rows, "machine.mesh.cols": cols}


async def alone(mpe):
    await mpe.compute(cycles=100)


REPORTS = {
    "hpga": lambda: hpga.report(hpga.run(dim=2, islands=300, generations=3)),
    "1 x 2": lambda: hpga.report(hpga.run(dim=2, islands=1, generations=0, set=mesh(1, 2))),
    "16 x 16": lambda: swsim.report(swsim.run(MATMUL, set=mesh(16, 16))),
    "no spawn": lambda: swsim.report(swsim.run(alone, core_groups=5)),
}


LONG_NAME = "exchange_the_halos_with_neighbours"
# The words that lie on two lines, though they would fit on one.
BROKEN_WORDS = """(() => {
    const texts = document.createTreeWalker(document.querySelector("article"), 4), broken = [];
    while (texts.nextNode())
        for (const word of texts.currentNode.data.matchAll(/\\w+/g)) {
            const range = new Range();
            range.setStart(texts.currentNode, word.index);
            range.setEnd(texts.currentNode, word.index + word[0].length);
            if (range.getClientRects().length > 1 && word[0].length <= 40) broken.push(word[0]);
        }
    return broken;
})()"""


async def wordy(cpe):
    for name in (LONG_NAME, "a/long/path/" * 9, "x" * 200):
        with cpe.phase(name):
            await cpe.compute(cycles=10**9)


@cache
def report_of(name):
    return REPORTS[name]() if name in REPORTS else swsim.report(run_small(wordy, trace=True))


@pytest.fixture(scope="module")
def tab(tmp_path_factory):
    with browser_tab(tmp_path_factory.mktemp("profile")) as tab:
        yield tab


def emulate(tab, media="screen", scheme="light"):
    features = [{"name": "prefers-color-scheme", "value": scheme}]
    tab.call("Emulation.setEmulatedMedia", media=media, features=features)


def show(tab, report, folder, media="screen", **options):
    emulate(tab, media)
    page = folder / "report.html"
    report.save(page)
    tab.open(page, **options)
    assert (tab.requests, tab.complaints) == ([page.as_uri()], [])


def each(tab, selector, expression):
    return tab.evaluate(f"[...document.querySelectorAll('{selector}')].map(e => {expression})")


@pytest.mark.thorough
@pytest.mark.parametrize(
    ("name", "cpes", "maps", "plots"),
    # Four waits and two buses have a map each. HPGA's routines add dependences and branches.
    [("hpga", 64, 8, 1), ("1 x 2", 2, 8, 1), ("16 x 16", 256, 6, 0), ("no spawn", 0, 0, 0)],
)
def test_a_report_is_self_contained_and_fits_a_page(tab, tmp_path, name, cpes, maps, plots):
    show(tab, report_of(name), tmp_path, "print", width=PRINTED_WIDTH_PX + 16)  # with a scroll bar
    assert each(tab, "html", "e.scrollWidth - e.clientWidth") == [0]
    assert each(tab, "img", "e.naturalWidth > 0") == [True] * plots
    cells = each(tab, ".mesh", "e.querySelectorAll('i').length")
    assert cells == [cpes] * maps
    assert all(each(tab, ".mesh i", "e.offsetWidth >= 5 && e.offsetWidth < 40"))
    colours = set(each(tab, ".bar i, .mesh i", "getComputedStyle(e).backgroundColor"))
    assert colours
    assert "rgba(0, 0, 0, 0)" not in colours


def picture(tab, selector):
    """The brightness of each pixel of the first such element, as far as the window shows it."""
    left, top, right, bottom = tab.evaluate(f"""{{
        const element = document.querySelector('{selector}');
        element.scrollIntoView();
        const box = element.getBoundingClientRect();
        [box.left, box.top, box.right, box.bottom].map((edge) => Math.max(0, Math.round(edge)));
    }}""")
    pixels = matplotlib.image.imread(io.BytesIO(tab.screenshot()))
    return pixels[top:bottom, left:right, :3].mean(axis=2)


@pytest.mark.thorough
@pytest.mark.parametrize("name", ["hpga", "wordy"])
def test_a_phone_shows_every_cell_with_its_heading_and_breaks_no_name(tab, tmp_path, name):
    show(tab, report_of(name), tmp_path, width=390)
    assert not any(each(tab, "html, .table, pre", "e.scrollWidth - e.clientWidth"))
    assert tab.evaluate(BROKEN_WORDS) == []
    heading = 'e.closest("table").rows[0].cells[e.cellIndex]'
    label = 'getComputedStyle(e, "::before").content'
    has_heading = f"({heading}.offsetWidth > 0 || {label}.includes({heading}.textContent))"
    assert all(each(tab, "td:not(:empty)", f"e.offsetWidth > 0 && {has_heading}"))
    assert all(each(tab, ".bar", "e.offsetWidth > 200"))
    assert all(each(tab, "img", "e.width > 0.75 * e.naturalWidth"))


def test_a_table_that_scrolls_shows_it(tab, tmp_path):
    show(tab, report_of("wordy"), tmp_path, width=800)
    assert each(tab, "html", "e.scrollWidth - e.clientWidth") == [0]
    assert tab.evaluate(BROKEN_WORDS) == []
    signs = each(tab, ".table", "[e.scrollWidth > e.clientWidth, e.offsetHeight > e.clientHeight]")
    assert {tuple(sign) for sign in signs} == {(True, True), (False, False)}
    fitting, scrolling = (picture(tab, f"section:nth-of-type({n}) .table") for n in (1, 2))
    assert np.median(scrolling[:, -2]) < 0.8 < np.median(fitting[:, -2])


@pytest.mark.thorough
def test_the_page_and_its_figures_follow_the_dark_scheme_but_print_light(tab, tmp_path):
    show(tab, report_of("hpga"), tmp_path, width=1280, height=400)
    for media, is_dark in [("screen", True), ("print", False)]:
        emulate(tab, media, "dark")
        for selector in ("html", ".findings", ".table", ".mesh", "img", "pre"):
            brightness = picture(tab, selector)
            assert (np.median(brightness) < 0.3) == is_dark, selector
            assert np.ptp(brightness) > 0.4, selector


def test_markup_in_names_and_sources_is_shown_as_text(tab, tmp_path):
    source = f"""\
async def kernel(cpe, label={MARKUP!r}):
    cpe.ldm.alloc(8)  # {MARKUP}
    with cpe.phase(label):
        await cpe.compute(cycles=10**6)  # {MARKUP}
"""
    program = tmp_path / "program.py"
    program.write_text(source)
    machine = swsim.load_machine().model_copy(update={"name": MARKUP})
    show(tab, swsim.report(swsim.run(program, machine=machine, trace=True)), tmp_path)
    assert each(tab, "script, img, #mine", "e.outerHTML") == []
    for selector in ("title", "h1", ".bars > span", "td"):
        assert any(MARKUP in text for text in each(tab, selector, "e.textContent"))


def test_the_browser_would_notice_a_request(tab, tmp_path):
    page = tmp_path / "page.html"
    page.write_text("<img src=missing.png>")
    tab.open(page)
    assert len(tab.requests) == 2
    assert tab.complaints
