"""The viewer stays readable: on long runs, on a phone, under any font and in the dark."""

from itertools import combinations
from pathlib import Path

import numpy as np
import pytest

import swsim
from viewed import of_every_kind, stream, view_small
from viewer_page import BLUE, GREEN, tabs, viewer  # noqa: F401

STENCIL = Path(__file__).parent.parent / "examples" / "stencil.py"


def strip_of(viewer):
    box = viewer.box("#track")
    left, top = round(box["x"]) + 4, round(box["y"]) + 1
    return np.asarray(viewer.picture())[
        top : top + int(0.75 * box["height"]), left : int(box["right"])
    ]


def share_of(colour, pixels):
    return np.all(pixels == colour, axis=2).mean()


@pytest.mark.thorough
@pytest.mark.parametrize("side", [8, pytest.param(16, marks=pytest.mark.slow)])
def test_the_strip_of_a_run_of_transfers_shows_its_shares(viewer, side):
    viewer.open(swsim.view(STENCIL, set={"mesh.rows": side, "mesh.cols": side}))
    pixels = strip_of(viewer)
    totals = {row[0]: float(row[2].rstrip("%")) / 100 for row in viewer.rows("#totals tr")}
    assert share_of((255, 255, 255), pixels) < 0.01
    assert share_of(BLUE, pixels) == pytest.approx(totals["working"], abs=0.03)
    assert share_of(GREEN, pixels) == pytest.approx(totals["DMA wait"], abs=0.03)


def test_one_long_wait_is_still_squeezed(viewer):
    async def kernel(cpe):
        await stream(cpe)
        await cpe.compute(10**6 if cpe.id == 0 else 0)

    viewer.open(view_small(kernel))
    viewer.click("#scrub", across=0.06)
    assert 15 <= viewer.cycle <= 25


async def wide_fields(cpe):
    await of_every_kind(cpe)
    if cpe.id < 2:
        data = np.array([-1.2345678901234567e-300] * 3)
        packet = swsim.Packet(data=data, respos=64_800, src=200, dst=201, cva=24, cvb=65_535)
        await (cpe.get_row() if cpe.id else cpe.put_row(packet, to_col=1))


CUT_OR_BROKEN = """(() => {
    const texts = document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT), faults = [];
    while (texts.nextNode()) {
        const node = texts.currentNode, range = document.createRange();
        const box = node.parentElement.closest("#legend, #key, #details, nav, #clock");
        if (!box) continue;
        const { left, right } = box.getBoundingClientRect();
        const limit = Math.min(right, document.documentElement.clientWidth) + 1;
        range.selectNode(node);
        const parts = [...range.getClientRects()].filter((part) => part.width);
        const isCut = parts.some((part) => part.left < left - 1 || part.right > limit);
        const isBroken = /^[-\\d.,e]+$/.test(node.data) && parts.length > 1;
        if (isCut || isBroken) faults.push(node.data);
    }
    return faults;
})()"""


OTHER_SIZES = [
    pytest.param(x, marks=pytest.mark.slow) for x in [(320, 640), (844, 390), (1024, 768)]
]


@pytest.mark.parametrize("size", [(390, 844), *OTHER_SIZES])
def test_no_word_is_cut_off_and_no_number_is_broken(viewer, size):
    viewer.open(view_small(wide_fields), "#packet=8&as=float64", size)
    assert "respos 16 bits 64800" in viewer.text("#fields")
    for _ in ("packet", "overview"):
        assert viewer.tab.evaluate(CUT_OR_BROKEN) == []
        assert viewer.tab.evaluate("document.documentElement.scrollWidth") <= size[0]
        viewer.tab.press("Escape")


# Each letter is `em` wide, whatever fonts the machine has. A card's words come by way of a copy.
WRITTEN = """((em) => {
    const pen = CanvasRenderingContext2D.prototype;
    const sizeOf = (font) => Number(font.match(/([\\d.]+)px/)[1]);
    pen.measureText = function (text) {
        return { width: em * sizeOf(this.font) * `${text}`.length };
    };
    pen.fillText = function (text, x, y, most = Infinity) {
        const w = Math.min(this.measureText(text).width, most), h = 0.7 * sizeOf(this.font);
        const left = x - w * { left: 0, center: 0.5, right: 1 }[this.textAlign];
        if (!this.getTransform().b) (this.canvas.words ??= []).push([text, left, y - h / 2, w, h]);
    };
    pen.drawImage = function ({ words, width }, x, y) {
        for (const [text, left, top, w, h] of words) {
            const shown = left < 0 || left + w > width ? "off its card" : text;
            (this.canvas.words ??= []).push([shown, x + left, y + top, w, h]);
        }
    };
    const canvas = document.getElementById("mesh");
    player.zoomTo(player.area);
    canvas.words = [];
    player.show();
    return canvas.words;
})(%s)"""


@pytest.mark.thorough
@pytest.mark.parametrize(("send", "receive"), [(2, 32), (32, 1)])
def test_no_words_on_the_mesh_overprint_under_any_font(viewer, send, receive):
    changes = {"regbus.send_slots": send, "regbus.receive_slots": receive}
    viewer.open(view_small(of_every_kind, 4, 4, changes), "#zoom=in&cpe=15")
    for zoom in ("in", "out"):
        for em in (0.5, 1.0):
            words = viewer.evaluate(WRITTEN % em)
            texts = {text for text, *_ in words}
            assert "off its card" not in texts
            assert texts >= ({"CPE 15", "send", "receive"} if zoom == "in" else {"15", "DMA wait"})
            for (one, x, y, w, h), (other, u, v, s, t) in combinations(words, 2):
                assert x + w <= u or u + s <= x or y + h <= v or v + t <= y, (one, other)
        viewer.tab.press("z")


@pytest.mark.slow
@pytest.mark.parametrize("viewer", ["chromium"], indirect=True)
def test_the_dark_scheme_reaches_the_canvas(viewer):
    def set_scheme(name):
        viewer.tab.open(viewer.file.parent)  # An open page would reload.
        features = [{"name": "prefers-color-scheme", "value": name}]
        viewer.tab.call("Emulation.setEmulatedMedia", features=features)

    set_scheme("dark")
    try:
        viewer.open(view_small(stream), "#cycle=20")
        pixels = np.asarray(viewer.picture())
    finally:
        set_scheme("light")
    assert (pixels.min(axis=2) > 200).mean() < 0.05
    viewer.open(view_small(stream), "#cycle=20")
    assert (np.asarray(viewer.picture()).min(axis=2) > 200).mean() > 0.5
