"""The documentation's examples run, and it names everything public."""

import re
from pathlib import Path

import pytest

import hpga
import swsim

ROOT = Path(__file__).parent.parent
PAGES = {
    page: page.read_text(encoding="utf-8")
    for page in [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
}


def blocks(page, language):
    """Each fenced block, with the number of lines above it."""
    text = PAGES[page]
    for match in re.finditer(rf"^```{language}\n(.*?)^```$", text, re.MULTILINE | re.DOTALL):
        yield text.count("\n", 0, match.start(1)), match[1]


@pytest.mark.parametrize(
    "page", [page for page in PAGES if any(blocks(page, "python"))], ids=lambda page: page.name
)
def test_python_blocks_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    namespace = {"__name__": "__main__"}
    for lines_above, source in blocks(page, "python"):
        # The padding makes a traceback point at the page's own line.
        exec(compile("\n" * lines_above + source, page, "exec"), namespace)


@pytest.mark.parametrize("package", [swsim, hpga], ids=lambda package: package.__name__)
def test_every_public_name_is_documented(package):
    documented = re.findall(rf"\b{package.__name__}\.(\w+)", "\n".join(PAGES.values()))
    assert set(package.__all__) - set(documented) == set()


def test_the_deadlock_report_is_real(tmp_path, monkeypatch):
    page = ROOT / "docs" / "programs.md"
    *_, (_, program) = blocks(page, "python")
    [(_, report)] = blocks(page, "text")
    monkeypatch.chdir(tmp_path)
    Path("swap.py").write_text(program, encoding="utf-8")
    with pytest.raises(swsim.Deadlock) as caught:
        swsim.run("swap.py")
    cycle = re.compile(r"cycle [\d,]+")  # it moves with the machine's calibration
    assert cycle.sub("", str(caught.value)) == cycle.sub("", report.strip())
