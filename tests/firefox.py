"""A real Firefox, driven over WebDriver BiDi, with the methods of `browser.Tab`."""

import base64
import json
import os
import shutil
import socket
import struct
import subprocess
import time
from contextlib import closing, contextmanager, suppress
from pathlib import Path

import pytest

from browser import pinned_fonts

# With no names to look up, it asks the network for nothing.
PREFERENCES = {
    "network.dns.disabled": True,
    "network.proxy.type": 0,
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
    "browser.newtabpage.enabled": False,
    "dom.ipc.processPrelaunch.enabled": False,
    "ui.systemUsesDarkTheme": 0,
}
# WebDriver's codes.
KEYS = {
    "Tab": "\ue004",
    "Shift": "\ue008",
    "Escape": "\ue00c",
    "End": "\ue010",
    "Home": "\ue011",
    "ArrowLeft": "\ue012",
    "ArrowUp": "\ue013",
    "ArrowRight": "\ue014",
    "ArrowDown": "\ue015",
}


class WebSocket:
    """Only what BiDi needs: whole messages of text, to the port that our own Firefox opened."""

    def __init__(self, port):
        self._socket = socket.create_connection(("127.0.0.1", port), timeout=120)
        self._reader = self._socket.makefile("rb")
        lines = [
            "GET /session HTTP/1.1",
            f"Host: 127.0.0.1:{port}",
            "Upgrade: websocket",
            "Connection: Upgrade",
            f"Sec-WebSocket-Key: {base64.b64encode(os.urandom(16)).decode()}",
            "Sec-WebSocket-Version: 13",
        ]
        self._socket.sendall("\r\n".join([*lines, "", ""]).encode())
        assert b" 101 " in self._reader.readline()
        while self._reader.readline().strip():
            pass

    def send(self, message):
        raw = json.dumps(message).encode()
        if len(raw) < 126:
            size = bytes([0x80 | len(raw)])
        elif len(raw) < 2**16:
            size = struct.pack(">BH", 0x80 | 126, len(raw))
        else:
            size = struct.pack(">BQ", 0x80 | 127, len(raw))
        masked = raw.translate(bytes(range(255, -1, -1)))  # By four bytes of ones.
        self._socket.sendall(b"\x81" + size + b"\xff" * 4 + masked)

    def receive(self):
        head = self._reader.read(2)
        assert head[:1] == b"\x81", "the browser ended"
        size = head[1]
        if size >= 126:
            size = int.from_bytes(self._reader.read(2 if size == 126 else 8))
        return json.loads(self._reader.read(size))

    def close(self):
        self._reader.close()
        self._socket.close()


class FirefoxTab:
    def __init__(self, connection):
        self._connection, self._calls, self._events = connection, 0, []
        self.call("session.new", capabilities={})
        self._context = {"context": self.call("browsingContext.create", type="tab")["context"]}
        events, contexts = (
            ["log.entryAdded", "network.beforeRequestSent"],
            [*self._context.values()],
        )
        self.call("session.subscribe", events=events, contexts=contexts)
        self.call("script.addPreloadScript", functionDeclaration=f"() => {pinned_fonts()}")

    def open(self, path, width=1000, height=800, fragment=""):
        viewport = {"width": width, "height": height}
        self.call("browsingContext.setViewport", viewport=viewport, **self._context)
        for url in ("about:blank", path.as_uri() + fragment):
            self._events.clear()
            self.call("browsingContext.navigate", url=url, wait="complete", **self._context)

    def evaluate(self, script):
        # JSON saves reading BiDi's own form of values.
        reply = self.call("script.evaluate", expression=script, **self._options)
        assert reply["type"] == "success", reply["exceptionDetails"]["text"]
        value = reply["result"]
        if "handle" not in value:
            return value.get("value")
        to_json = {"functionDeclaration": "(value) => JSON.stringify(value)", "arguments": [value]}
        text = self.call("script.callFunction", **to_json, **self._options)["result"].get("value")
        return text and json.loads(text)

    def press(self, *keys, shift=False):
        strokes = [(kind, key) for key in keys for kind in ("keyDown", "keyUp")]
        if shift:
            strokes = [("keyDown", "Shift"), *strokes, ("keyUp", "Shift")]
        self._act("key", [{"type": kind, "value": KEYS.get(key, key)} for kind, key in strokes])

    def click(self, x, y):
        presses = [{"type": kind, "button": 0} for kind in ("pointerDown", "pointerUp")]
        self._act("pointer", [{"type": "pointerMove", "x": round(x), "y": round(y)}, *presses])

    def screenshot(self):
        """As PNG."""
        reply = self.call("browsingContext.captureScreenshot", **self._context)
        return base64.b64decode(reply["data"])

    @property
    def requests(self):
        urls = (event["request"]["url"] for event in self._heard("network.beforeRequestSent"))
        return [url for url in urls if not url.startswith("data:")]

    @property
    def complaints(self):
        return self._heard("log.entryAdded")

    def call(self, method, **params):
        self._calls += 1
        self._connection.send({"id": self._calls, "method": method, "params": params})
        while (reply := self._connection.receive()).get("id") != self._calls:
            self._events.append(reply)
        assert reply["type"] == "success", reply
        return reply["result"]

    @property
    def _options(self):
        return {"target": self._context, "awaitPromise": True, "resultOwnership": "root"}

    def _act(self, kind, actions):
        source = {"type": kind, "id": kind, "actions": actions}
        self.call("input.performActions", actions=[source], **self._context)

    def _heard(self, method):
        return [event["params"] for event in self._events if event["method"] == method]


def port_of(process, profile_folder):
    """It writes that to its profile once it listens."""
    while process.poll() is None:
        with suppress(FileNotFoundError, json.JSONDecodeError):
            text = Path(profile_folder, "WebDriverBiDiServer.json").read_text()
            return json.loads(text)["ws_port"]
        time.sleep(0.05)
    raise AssertionError(f"Firefox ended with status {process.returncode}")


@contextmanager
def firefox_tab(profile_folder):
    firefox = shutil.which("firefox-esr") or shutil.which("firefox")
    if not firefox:
        pytest.skip("no Firefox: put firefox-esr or firefox on PATH")
    lines = (f"user_pref({json.dumps([*each])[1:-1]});\n" for each in PREFERENCES.items())
    Path(profile_folder, "user.js").write_text("".join(lines))
    words = [firefox, "--headless", "--no-remote", "--profile", profile_folder]
    with subprocess.Popen(
        [*words, "--remote-debugging-port", "0"],
        env=os.environ | {"HOME": str(profile_folder)},
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
    ) as process:
        try:
            with closing(WebSocket(port_of(process, profile_folder))) as connection:
                yield FirefoxTab(connection)
        finally:
            process.terminate()
