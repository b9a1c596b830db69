"""A real Chromium, driven over its DevTools pipe."""

import base64
import json
import os
import shutil
import subprocess
from contextlib import contextmanager
from pathlib import Path

import matplotlib
import pytest

FLAGS = [
    "--headless",
    "--remote-debugging-pipe",
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--host-resolver-rules=MAP * ~NOTFOUND",
]

# Installed with swsim, and wider than the Helvetica or Arial that the pages ask for.
FONT = Path(matplotlib.get_data_path(), "fonts", "ttf", "DejaVuSans.ttf")
# Nothing that a test sees may depend on the machine's fonts. So pages are laid out in one font,
# and a canvas gets no letters, whose pixels differ with hinting too.
SAME_ON_EVERY_MACHINE = """{
    const raw = atob("%s"), bytes = new Uint8Array(raw.length);
    for (let n = 0; n < raw.length; n++) bytes[n] = raw.charCodeAt(n);
    document.fonts.add(new FontFace("Pinned", bytes));
    document.adoptedStyleSheets = [new CSSStyleSheet()];
    document.adoptedStyleSheets[0].replaceSync("* { font-family: Pinned !important }");
    CanvasRenderingContext2D.prototype.fillText = () => {};
}"""


def pinned_fonts():
    return SAME_ON_EVERY_MACHINE % base64.b64encode(FONT.read_bytes()).decode()


class Tab:
    def __init__(self, process, pins_fonts):
        self._process, self._calls, self._session = process, 0, {}
        self._events = []
        target = self.call("Target.createTarget", url="about:blank")
        self._session = self.call("Target.attachToTarget", flatten=True, **target)
        for domain in ("Page", "Network", "Log", "Runtime"):
            self.call(f"{domain}.enable")
        if pins_fonts:
            self.call("Page.addScriptToEvaluateOnNewDocument", source=pinned_fonts())

    def open(self, path, width=1000, height=800, fragment=""):
        metrics = {"width": width, "height": height, "deviceScaleFactor": 1, "mobile": False}
        self.call("Emulation.setDeviceMetricsOverride", **metrics)
        # Going to another fragment of the same page would load nothing.
        for url in ["about:blank"] * bool(fragment) + [path.as_uri() + fragment]:
            self._events.clear()
            self.call("Page.navigate", url=url)
            while not self._heard("Page.loadEventFired"):
                self._events.append(self._read())

    def evaluate(self, script):
        options = {"returnByValue": True, "awaitPromise": True}
        reply = self.call("Runtime.evaluate", expression=script, **options)
        assert "exceptionDetails" not in reply, reply["result"]
        return reply["result"].get("value")

    def press(self, *keys, shift=False):
        for key in keys:
            for kind in ("keyDown", "keyUp"):
                self.call("Input.dispatchKeyEvent", type=kind, key=key, modifiers=8 * shift)

    def click(self, x, y):
        for kind in ("mousePressed", "mouseReleased"):
            self.call("Input.dispatchMouseEvent", type=kind, x=x, y=y, button="left", clickCount=1)

    def screenshot(self):
        """As PNG."""
        return base64.b64decode(self.call("Page.captureScreenshot")["data"])

    @property
    def requests(self):
        urls = (event["request"]["url"] for event in self._heard("Network.requestWillBeSent"))
        return [url for url in urls if not url.startswith("data:")]

    @property
    def complaints(self):
        return self._heard("Log.entryAdded", "Runtime.exceptionThrown", "Runtime.consoleAPICalled")

    def call(self, method, **params):
        self._calls += 1
        message = {"id": self._calls, "method": method, "params": params, **self._session}
        self._process.stdin.write(json.dumps(message).encode() + b"\0")
        self._process.stdin.flush()
        while (reply := self._read()).get("id") != self._calls:
            self._events.append(reply)
        return reply["result"]

    def _heard(self, *methods):
        return [event["params"] for event in self._events if event["method"] in methods]

    def _read(self):
        raw, pipe = b"", self._process.stdout
        while not raw.endswith(b"\0"):
            ready = pipe.peek()
            assert ready, "the browser ended"
            raw += pipe.read(ready.find(b"\0") + 1 or len(ready))
        return json.loads(raw[:-1])


@contextmanager
def browser_tab(profile_folder, pins_fonts=True):
    chromium = shutil.which("chromium")
    if not chromium or os.name != "posix":
        pytest.skip("no browser: put chromium on PATH")
    words = [chromium, *FLAGS, f"--user-data-dir={profile_folder}"]
    words += ["--no-sandbox"] * (os.geteuid() == 0)  # As root it will not start otherwise.
    # It reads commands on descriptor 3, replies on 4, and ends when 3 closes.
    wrapper = ["sh", "-c", 'exec "$@" 3<&0 4>&1 </dev/null >/dev/null 2>&1', "sh"]
    with subprocess.Popen(
        wrapper + words, stdin=subprocess.PIPE, stdout=subprocess.PIPE
    ) as process:
        try:
            yield Tab(process, pins_fonts)
        finally:
            process.terminate()
