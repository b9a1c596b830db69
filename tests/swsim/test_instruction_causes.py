"""The causes that only C and assembly have: shown where they occur, and nowhere else."""

import re
from pathlib import Path

import pytest
from rich.console import Console

import swsim
from helpers import run_small
from swsim.hardware.core import Wait
from swsim.machine.pricing import Cost
from swsim.records.bottleneck import longest_part
from swsim.records.ledger import CAUSES, INSTRUCTION_CAUSES
from swsim.reports.summary import program_summary

REPORTS = Path(swsim.__file__).parent / "reports"


def stalled(cause, cpes=range(8), **options):
    async def kernel(cpe):
        if cpe.id in cpes:
            await cpe.compute(10)
            await cpe._core.spend(Cost(100_000, 0), Wait(CAUSES.index(cause), "run"))

    return run_small(kernel, **options)


def named_in(text):
    """As a cell of a table or a key, and not in a sentence."""
    patterns = {each: rf"(^|\| |'){each.replace('_', '[ _]')}\b" for each in INSTRUCTION_CAUSES}
    return {each for each, pattern in patterns.items() if re.search(pattern, text, re.MULTILINE)}


@pytest.mark.parametrize("cause", ["compute", *INSTRUCTION_CAUSES])
def test_a_cause_is_listed_only_where_it_has_cycles(cause, tmp_path):
    result, console = stalled(cause, trace=tmp_path / "trace.json"), Console(record=True, width=100)
    console.print(program_summary(result))
    comparison = swsim.compare(stalled("compute"), result)
    texts = console.export_text(), swsim.report(result).to("md"), str(comparison.cycles)
    assert [named_in(text) for text in texts] == [{cause} - {"compute"}] * 3
    assert result.critical_path.by_cause[cause] >= 100_000
    assert named_in(swsim.view(tmp_path / "trace.json").table()) == {cause} - {"compute"}


@pytest.mark.parametrize("cause", INSTRUCTION_CAUSES)
def test_stalls_of_the_pipeline_count_as_load_and_direct_accesses_do_not(cause):
    cycles = stalled(cause, cpes=[3]).cycles
    is_computing = cause != "direct_access"
    assert cycles.busiest_compute == (100_010 if is_computing else 10)
    assert ("uneven load" in longest_part(cycles)) == is_computing
    assert "the program's own code" in longest_part(stalled(cause).cycles)


def test_each_cause_has_its_own_colour_in_the_report_and_the_viewer():
    css = (REPORTS / "profiles/templates/report.css").read_text()
    script = (REPORTS / "viewer/assets/basics.js").read_text()
    in_report = [re.search(rf"& \.{each}\b.*background: (#\w+)", css)[1] for each in CAUSES]
    in_viewer = [re.search(rf' {each}: .*fill: "(#\w+)', script)[1] for each in CAUSES]
    assert in_report == in_viewer
    assert len(set(in_report)) == len(CAUSES)
