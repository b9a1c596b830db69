"""Sweeps, sensitivities and comparisons of C."""

import json
import re
from pathlib import Path

import pytest

import swsim
from c_folder import TWICE, among_programs, edit, twice  # noqa: F401
from commands import command
from swsim.reports.studies.tables import study_text
from swsim.studies import runner, sensitivities

SIZES = {"program.N": "4:8:x2"}


def values(sweep):
    return [point.value for point in sweep.points]


@pytest.mark.thorough
@pytest.mark.parametrize("ranks", [None, 2])
def test_a_sweep_prints_only_its_table(ranks):
    flags = ["-DN=1", "--vary", "program.N=4:8:x2", "--vary", "machine.mesh.rows=2", "--json"]
    done = command("swsim", "sweep", *TWICE, *flags, "--", "x", ranks=ranks)
    points = json.loads(done.stdout)["points"]
    expected = swsim.run(twice(define={"N": 8}, arguments=["x"]), set={"mesh.rows": 2})
    assert points[1]["value"] == expected.cycles.total > points[0]["value"]
    assert "wrong=0" not in done.stdout + done.stderr


@pytest.mark.thorough
def test_workers_give_what_one_process_gives(monkeypatch):
    program, vary = twice(define={"N": 1}), {"program.N": [2, 4, 6]}
    alone = swsim.sweep(program, vary=vary, threads=1)
    monkeypatch.setattr(runner, "_WORTH_WORKERS_SECONDS", 0)
    assert swsim.sweep(program, vary=vary, threads=2).points == alone.points


@pytest.mark.thorough
def test_a_sweep_continues_until_a_header_or_an_input_changes(capsys):
    def sweep():
        program = twice(define={"N": 1}, arguments=["input"])
        made = swsim.sweep(program, vary=SIZES, out="out", resume=True, progress=True)
        return values(made), capsys.readouterr().err

    Path("input").write_text("1")
    # Only one of the points reads it.
    edit("sizes.h", "#ifndef ROUNDS", '#if N == 8\n#include "more.h"\n#endif\n#ifndef ROUNDS')
    Path("more.h").touch()
    first, _ = sweep()
    again, said = sweep()
    assert again == first
    assert "Continued from 2 points" in said
    Path("more.h").write_text("#define ROUNDS 2\n")
    changed, said = sweep()
    assert (changed[0], "Ran 1 point" in said) == (first[0], True)
    assert changed[1] > first[1]
    Path("input").write_text("2")
    assert "Ran 2 points" in sweep()[1]


@pytest.mark.thorough
def test_a_point_that_fails_is_marked_and_is_never_the_best():
    edit("host.c", "    athread_init();", "    if (N == 2) return 9;\n    athread_init();")
    sweep = swsim.sweep(twice(define={"N": 1}), vary={"program.N": "2,4,8,oops"}, out="out")
    assert sweep.findings[0].startswith("Best: program.N = 4,")
    assert "1 point exited with a status other than 0, and cannot be the best." in sweep.findings
    assert re.search(r"\n2,.*exit status 9\n", study_text(sweep, "csv"))
    assert "oops" in sweep.points[3].error
    assert ",exit_status," in Path("out/sweep.csv").read_text()


def test_a_macro_that_is_no_whole_number_stays_as_typed():
    Path("a.c").write_text("int main() { return sizeof(X) + SEED; }")
    program = swsim.CProgram("a.c", define={"X": "0.5", "SEED": 10})
    sweep = swsim.sweep(program, vary={"program.X": "1.0,1.0f"}, repeats=2)
    assert [point.result.exit_status for point in sweep.points] == [18, 19, 14, 15]


def test_what_cannot_be_varied_is_refused_before_any_run():
    with pytest.raises(swsim.InputError, match="as in -D N=1"):
        swsim.sweep(twice(), vary=SIZES)
    with pytest.raises(swsim.InputError, match="-D SEED=1"):
        swsim.sweep(twice(define={"N": 1}), vary=SIZES, repeats=2)
    with pytest.raises(swsim.InputError, match=r"gone\.c: no such file"):
        swsim.sensitivity("gone.c")


@pytest.mark.thorough
def test_sensitivity_lists_the_pipeline_only_for_c_and_marks_a_new_failure(monkeypatch):
    keys = ["cpe.taken_branch_cycles", "cpe.issue_width", "mesh.rows", "regbus.latency_cycles"]
    monkeypatch.setattr(sensitivities, "PARAMETERS", keys)
    table = study_text(swsim.sensitivity(twice(define={"STATUS": "SWSIM_ROWS<8"})), "csv")
    assert [key for key in keys if key in table] == keys[:3]
    assert re.search(r"mesh.rows,.*halved: fails", table)

    async def kernel(cpe):
        await cpe.compute(ops=swsim.Ops(flops=100))

    assert "cpe." not in study_text(swsim.sensitivity(kernel), "csv")


def test_a_comparison_names_what_differs_and_a_failure():
    good, bad = swsim.run(twice()), swsim.run(twice(define={"STATUS": 2}, arguments=["a b"]))
    comparison = swsim.compare(good, bad)
    assert comparison.findings[0].startswith("result 2 exited with status 2")
    assert "c.arguments,,'a b'" in study_text(comparison, "csv")
