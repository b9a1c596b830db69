"""The report of a program: its figures, its forms, and the command that it gives."""

import csv
import json
import shlex
from pathlib import Path

import pytest

import swsim
from commands import command, json_of
from helpers import PACKET, run_small
from swsim.records.bottleneck import bottleneck

PROGRAM = """\
async def kernel(cpe, rounds=1, label="work", scale=1.0, eager=True, limit=float("inf")):
    with cpe.phase(label or "blank"):
        await cpe.compute(cycles=int(100 * rounds * scale) + eager)
        await cpe.sync()
"""
MACHINE = """\
extends = "sw26010-pro"
mesh = { rows = 2, cols = 2 }
regbus.diagonal_links = true
barrier.cycles = { value = 77, status = "published", source = 'our "own" \\ notes' }
"""


def table(report, title):
    (found,) = (each for each in report.tables if each.title == title)
    return [list(row) for row in found.rows]


async def chatter(cpe):
    """CPE 1 sends five packets along its row, and CPE 2 broadcasts three down its column."""
    with cpe.phase("talk"):
        for _ in range({0: 5, 1: 5, 2: 3, 6: 3}.get(cpe.id, 0)):
            if cpe.id == 1:
                await cpe.put_row(PACKET, to_col=0)
            elif cpe.id == 2:
                await cpe.broadcast_col(PACKET)
            else:
                await (cpe.get_col() if cpe.row else cpe.get_row())
    with cpe.phase("think"):
        await cpe.compute(cycles=40)


def test_bus_use_is_mapped_on_the_cpe_that_sent():
    result = run_small(chatter, changes={"regbus.cycles_per_packet": 3}, core_groups=2)
    report, packet = swsim.report(result), 100 * 3 / result.cycles.total
    for title, col, packets in [("Row bus (%)", 1, 5), ("Column bus (%)", 2, 3)]:
        top, bottom = (row[1:] for row in table(report, title))
        assert top == pytest.approx([packets * packet * (n == col) for n in range(4)])
        assert bottom == [0] * 4
    stalls = table(report, "Receive stall (%)")
    assert [[cell > 0 for cell in row[1:]] for row in stalls] == [[1, 0, 0, 0], [0, 0, 1, 0]]


def test_phases_and_causes_add_up_both_ways():
    cycles = run_small(chatter).cycles
    joint = cycles.by_phase_and_cause
    assert {phase: sum(causes.values()) for phase, causes in joint.items()} == cycles.by_phase
    for cause, total in cycles.by_cause.items():
        assert sum(causes[cause] for causes in joint.values()) == total
    assert joint["think"]["compute"] == cycles.by_phase["think"] == 40
    assert joint["talk"]["receive_stall"] == cycles.by_cause["receive_stall"] > 0


def test_the_ldm_map_is_that_of_the_fullest_cpe_at_its_fullest():
    async def kernel(cpe):
        gone = cpe.ldm.alloc(8)
        kept = [cpe.ldm.alloc(4) for _ in range(3)]
        cpe.ldm.free(gone)
        large = cpe.ldm.alloc(100 if cpe.id == 5 else 12)
        for array in (large, *kept):
            cpe.ldm.free(array)
        cpe.ldm.alloc(1)

    result = run_small(kernel)
    assert result.ldm_peak.cpe == 5
    rows = table(swsim.report(result), "LDM map")
    assert [(size, offset, source.split()[0]) for _, size, _, offset, source in rows] == [
        (96, 64, "kept"),
        (800, 160, "large"),
    ]
    assert rows[0][0] == f"swsim/test_report.py:{kernel.__code__.co_firstlineno + 2}"


def test_the_critical_path_is_shown_in_full_however_many_lines_it_has(tmp_path):
    steps = [f"    await mpe.compute(cycles={cycles})" for cycles in range(1, 21)]
    program = tmp_path / "steps.py"
    program.write_text("\n".join(["async def main(mpe):", *steps]))
    assert "Critical path" not in swsim.report(run_small(program)).to("md")
    first, *_, rest = rows = table(
        swsim.report(run_small(program, trace=True)), "Critical path by line"
    )
    assert first[0].endswith("/steps.py:21")
    assert first[3:] == ["compute", "await mpe.compute(cycles=20)"]
    assert rest[:2] == ["10 more", 55]
    assert sum(row[1] for row in rows) == 210


def test_the_bottleneck_names_the_cause_within_its_phase():
    async def kernel(cpe):
        for name in "ab":
            with cpe.phase(name):
                await cpe.compute(cycles=30_000)
        with cpe.phase("meet"):
            await cpe.sync("row")

    sentence = bottleneck(run_small(kernel, changes={"barrier.cycles": 40_000}))
    assert "'meet'" in sentence
    assert "100% waiting at barriers." in sentence


def test_one_busy_cpe_is_not_blamed_on_the_spawn():
    async def kernel(cpe):
        await cpe.compute(cycles=10**6 * (cpe.id == 3))

    assert "uneven load" in bottleneck(run_small(kernel))


@pytest.mark.parametrize("cycles", [0, 500])
def test_a_program_that_never_spawns(cycles):
    async def main(mpe):
        await mpe.compute(cycles=cycles)

    result = run_small(main, core_groups=3)
    report = swsim.report(result)
    assert table(report, "Cycles of the mean MPE")[-1][:2] == ["all phases", cycles]
    assert "spawns no kernel" in report.to("html")
    assert "<html" not in result._repr_html_()
    assert f"takes {cycles} cycles" in result._repr_html_()


@pytest.mark.thorough
@pytest.mark.parametrize(
    "options",
    [
        "--trace --machine sw26010-pro --set machine.mesh.rows=1 --set machine.clock_hz=1.2345e9",
        "--machine 'my chip.toml' --set machine.mesh.cols=3 --core-groups 2 --set program.rounds=3"
        """ --set program.scale=0.1 --set program.eager=false --set 'program.label="[a] $b \\""'""",
    ],
)
def test_the_command_repeats_the_run(tmp_path, options):
    here, elsewhere = tmp_path / "here", tmp_path / "elsewhere"
    for folder in (here, elsewhere):
        folder.mkdir()
        (folder / "my program.py").write_text(PROGRAM)
    (here / "my chip.toml").write_text(MACHINE)
    first = json_of("swsim", "run", "my program.py", *shlex.split(options), "--out", ".", cwd=here)
    report = json_of("swsim", "report", here)
    assert bool(report["machine_file"]) == ("my chip" in options)
    if report["machine_file"]:
        (elsewhere / "my chip.toml").write_text(report["machine_file"]["text"])
    assert json_of(*shlex.split(report["command"].replace("\\\n", "")), cwd=elsewhere) == first


def test_a_function_is_repeated_by_a_call():
    async def kernel(cpe, cycles, times=1):
        await cpe.compute(cycles=cycles * times)

    result = swsim.run(kernel, 50, set={"program.times": 3, "mesh.rows": 1}, trace=True)
    names = {"swsim": swsim, "kernel": kernel, "args": [50]}
    assert eval(swsim.report(result).command, names) == result


def test_users_text_stays_text():
    name = r"=1+1 <b>|*x* \end{table} 100% ```"

    async def kernel(cpe, label=name):
        with cpe.phase(label):
            await cpe.compute(cycles=10**6)

    report = swsim.report(run_small(kernel))
    cells = [cell for row in csv.reader(report.to("csv").splitlines()) for cell in row]
    assert f"'{name}" in cells
    assert not any(cell.startswith("=") for cell in cells)
    latex = report.to("latex")
    parts = len(report.tables) + latex.count(" (continued)}")  # A long table is split.
    assert latex.count(r"\end{table}") == latex.count(r"\begin{table}") == parts
    assert "%" not in latex.replace(r"\%", "")
    prose, _, rest = report.to("md").split("``````\n")[:3]
    assert r"| =1+1 \<b\>\|\*x\* " in prose
    assert "<b>" not in prose + rest


@pytest.mark.thorough
def test_the_forms_hold_the_same_tables_and_an_overwrite_removes_the_report(tmp_path):
    (tmp_path / "p.py").write_text(PROGRAM)
    run = "swsim", "run", tmp_path / "p.py", "--out", tmp_path
    command(*run)
    printed = command("swsim", "report", tmp_path, "--format", "MD").stdout
    assert not (tmp_path / "report.html").exists()
    assert "bottleneck" in command("swsim", "report", tmp_path / "result.json").stdout
    report, page = swsim.report(tmp_path), (tmp_path / "report.html").read_text(encoding="utf-8")
    for each in json.loads(report.to_json())["tables"]:
        assert all(each["title"] in text for text in (printed, page, report.to("csv")))
    command(*run, "--overwrite")
    assert not (tmp_path / "report.html").exists()


def test_a_long_latex_table_is_continued():
    report = swsim.report(
        swsim.run(chatter, machine="sw26010-pro", set={"mesh.rows": 2, "mesh.cols": 4})
    )
    (assumed,) = (each for each in report.tables if each.title.startswith("What is assumed"))
    latex = assumed.to("latex")
    assert latex.count(r"\\") == len(assumed.rows) + latex.count(r"\begin{table}")
    assert "(continued)" in latex


def test_bad_input_is_named(tmp_path):
    report = swsim.report(run_small(chatter))
    (tmp_path / "sweep.json").touch()
    for slip, message in [
        (lambda: swsim.report(tmp_path), r"has no result\.json, only sweep\.json"),
        (lambda: swsim.report(tmp_path / "nowhere"), r"cannot read .*result\.json"),
        (lambda: swsim.report(report.tables), "expected a folder or a result"),
        (lambda: report.to("pdf"), "choose from html"),
        (lambda: report.save(Path(tmp_path, "report.pdf")), r"\.tex"),
    ]:
        with pytest.raises(swsim.InputError, match=message):
            slip()
