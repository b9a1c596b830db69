"""Reports as Chromium shows them."""

from pathlib import Path

import pytest

import hpga
import swsim
from browser import browser_tab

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


@pytest.fixture(scope="module")
def tab(tmp_path_factory):
    with browser_tab(tmp_path_factory.mktemp("profile")) as tab:
        yield tab


def show(tab, report, folder, **options):
    page = folder / "report.html"
    report.save(page)
    tab.open(page, **options)
    assert (tab.requests, tab.complaints) == ([page.as_uri()], [])


def each(tab, selector, expression):
    return tab.evaluate(f"[...document.querySelectorAll('{selector}')].map(e => {expression})")


@pytest.mark.parametrize(
    ("name", "cpes", "maps", "plots"),
    # Four waits and two buses have a map each. HPGA's routines add dependences and branches.
    [("hpga", 64, 8, 1), ("1 x 2", 2, 8, 1), ("16 x 16", 256, 6, 0), ("no spawn", 0, 0, 0)],
)
def test_a_report_is_self_contained_and_fits_a_page(tab, tmp_path, name, cpes, maps, plots):
    tab.call("Emulation.setEmulatedMedia", media="print")
    show(tab, REPORTS[name](), tmp_path, width=PRINTED_WIDTH_PX + 16)  # with a scroll bar
    assert each(tab, "html", "e.scrollWidth - e.clientWidth") == [0]
    assert each(tab, "img", "e.naturalWidth > 0") == [True] * plots
    cells = each(tab, ".mesh", "e.querySelectorAll('i').length")
    assert cells == [cpes] * maps
    assert all(each(tab, ".mesh i", "e.offsetWidth >= 5 && e.offsetWidth < 40"))
    colours = set(each(tab, ".bar i, .mesh i", "getComputedStyle(e).backgroundColor"))
    assert colours
    assert "rgba(0, 0, 0, 0)" not in colours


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
