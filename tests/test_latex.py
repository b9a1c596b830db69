"""The LaTeX of reports and studies, as pdflatex takes it."""

import re
import shutil
import subprocess

import pytest

import hpga
import swsim
from commands import command
from helpers import FOUR_CPES, run_small
from swkit.output.tables import Column, Table

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(not shutil.which("pdflatex"), reason="no pdflatex on PATH"),
]

NAMES = [
    r"\end{table} 100% & #1 {",
    "[x] $a_b^c$ ~ <|>",
    "*é --fast !` µ \x1b \\",
    "a/very/long/path/" * 8 + "slave.c",
]
# No package, and the line that docs/reports.md names.
DOCUMENT = r"""\documentclass{article}\setlength{\textwidth}{17cm}\setlength{\textheight}{25cm}
\begin{document}
%s
\end{document}
"""


def assert_compiles_and_fits(latex, folder):
    (folder / "paper.tex").write_text(DOCUMENT % latex, encoding="utf-8")
    words = ["pdflatex", "-interaction=nonstopmode", "-no-shell-escape", "-draftmode", "paper.tex"]
    done = subprocess.run(words, cwd=folder, capture_output=True, check=False)
    log = (folder / "paper.log").read_text(encoding="latin-1")
    assert re.findall(r"^(?:!|Overfull|Missing character|.*Float too large).*", log, re.M) == []
    assert done.returncode == 0


def test_a_programs_report(tmp_path):
    async def kernel(cpe, label=NAMES[0]):
        for name in NAMES:
            with cpe.phase(name):
                await cpe.compute(cycles=10**6)  # 100% {of it} & \more

    assert_compiles_and_fits(swsim.report(run_small(kernel, trace=True)).to("latex"), tmp_path)


def test_the_report_of_hpga(tmp_path):
    result = hpga.run(dim=2, islands=2, generations=100, machine=FOUR_CPES)
    assert_compiles_and_fits(hpga.report(result).to("latex"), tmp_path)


def test_a_studys_tables(tmp_path):
    (tmp_path / "p_&%.py").write_text(
        "async def kernel(cpe, label=''):\n"
        "    with cpe.phase(label):\n"
        "        await cpe.compute(100 + len(label))\n"
    )
    folders = ["100% & #1_{", "[x] $a^c ~"]
    for folder, name in zip(folders, NAMES, strict=False):
        result = swsim.run(tmp_path / "p_&%.py", set={"program.label": name})
        (tmp_path / folder).mkdir()
        (tmp_path / folder / "result.json").write_text(result.to_json())
    latex = command("swsim", "compare", *folders, "--format", "latex", cwd=tmp_path).stdout
    assert r"100\% \& \#1\_\{" in latex
    assert_compiles_and_fits(latex, tmp_path)


def test_a_table_with_awkward_headings_and_several_long_texts(tmp_path):
    columns = [Column(NAMES[0]), Column(NAMES[1], ",d"), Column(NAMES[2]), Column("x", width=0.5)]
    rows = [[name, 10**9, "some words " * 12, name] for name in NAMES]
    assert_compiles_and_fits(Table(" ".join(NAMES[:3]), columns, rows).to("latex"), tmp_path)
