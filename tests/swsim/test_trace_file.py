"""The trace file: what Perfetto needs to draw it, and what a viewer needs to replay it."""

import json
from collections import Counter

import numpy as np
import pytest

import swsim
from commands import command
from helpers import PACKET, run_small
from traces import Trace

HEADED = swsim.Packet(data=b"hello", respos=0, src=0, dst=1, cva=5)
SWAP = """\
async def kernel(cpe, packets=20):
    if cpe.id < 2:
        for _ in range(packets):
            await cpe.put_row(bytes(32), to_col=1 - cpe.id)
        for _ in range(packets):
            await cpe.get_row()
"""


async def kernel(cpe):
    transfers = [cpe.dma_get(np.zeros(64), cpe.ldm.alloc(64)) for _ in range(2)]
    for _ in range(8):
        await (cpe.put_col(HEADED, 0) if cpe.row else cpe.get_col())
        await (cpe.get_row() if cpe.col else cpe.broadcast_row(PACKET))
    await transfers[-1]
    await cpe.sync()


async def main(mpe):
    await mpe.spawn(kernel)
    await mpe.join()
    await mpe.send(PACKET, to=1 - mpe.id)
    await mpe.receive()


@pytest.fixture
def traced(tmp_path):
    def run(**options):
        result = run_small(main, core_groups=2, trace=tmp_path / "new" / "t.json", **options)
        assert result == run_small(main, core_groups=2, trace=True)
        return result, Trace(tmp_path / "new" / "t.json")

    return run


def test_each_core_bus_and_engine_has_its_tracks(traced):
    result, trace = traced()
    for core in result.cores[:9]:
        ledger = Counter()
        for each in trace.slices("MPE" if core.cpe is None else f"CPE {core.cpe}"):
            ledger[each["cat"]] += each["dur"]
        assert ledger == Counter(core.ledger)
    units = Counter(each["track"].partition(", lane")[0] for each in trace.slices())
    assert (units["row bus 1"], units["column bus 3"], units["DMA engine"]) == (16, 16, 32)
    assert (trace.about["truncated"], trace.about["fault"]) == (False, None)


def test_arrows_go_from_each_put_to_its_get_and_each_send_to_its_receive(traced):
    _, trace = traced()
    assert Counter((start["name"], end["name"]) for start, end in trace.arrows) == {
        ("put_col", "get_col"): 2 * 4 * 8,
        ("put_row", "get_row"): 2 * 2 * 3 * 8,
        ("send", "receive"): 2,
    }
    ends = {(start["track"], end["track"]) for start, end in trace.arrows}
    assert {("CPE 5", "CPE 1"), ("CPE 4", "CPE 7"), ("MPE", "MPE of core group 1")} <= ends


def test_a_viewer_can_tell_bytes_buffer_levels_and_whom_a_core_waits_for(tmp_path):
    async def flood(cpe):
        await cpe.compute(100 * cpe.id)
        for _ in range(6):
            await (cpe.get_row() if cpe.id else cpe.put_row(HEADED, 1))

    run_small(flood, rows=1, cols=2, trace=tmp_path / "t.json")
    trace = Trace(tmp_path / "t.json")
    packets = [each["args"] for each in trace.slices(cat="packet")]
    assert {(each["data"], each["has_fields"]) for each in packets} == {(HEADED.pack().hex(), True)}
    assert sum(each["put"] <= 50 < each["sent"] for each in packets) == 2
    assert sum(each["sent"] <= 50 < each["taken"][0] for each in packets) == 3
    [stall] = (each["args"] for each in trace.slices(cat="send_stall"))
    assert (stall["waited_for"], stall["until"]) == ("CPE 1", 101)
    assert "cpe.put_row(HEADED, 1)" in trace.source_line(stall["at"])


@pytest.mark.parametrize("cores", ["mpe, 1-2,1:5", ["MPE", 1, 2, "1:5"]])
def test_only_the_chosen_cores_are_written(traced, cores):
    _, trace = traced(trace_cores=cores)
    assert trace.cores() == {"MPE", "CPE 1", "CPE 2", "CPE 5 of core group 1"}
    assert len(trace.slices(cat="dma")) == 6


@pytest.mark.parametrize("window", ["30:90", (30, 90)])
def test_only_the_window_is_written(traced, window):
    _, trace = traced(trace_window=window)
    assert all(30 <= each["ts"] <= each["ts"] + each["dur"] <= 90 for each in trace.slices())
    assert sum(each["dur"] for each in trace.slices("CPE 3")) == 60
    assert trace.arrows


async def phased(cpe, inner="inner", fails=False):
    await cpe.compute(5)
    with cpe.phase("outer"):
        await cpe.compute(10)
        await cpe.compute(10)
        with cpe.phase(inner):
            await cpe.compute(30)
        await cpe.compute(40)
        assert not fails


def test_operations_are_nested_under_the_phases_that_a_program_names(tmp_path):
    file = tmp_path / "t.json"
    whole = [
        ("outer", 5, 25, ["compute", "compute"]),
        ("inner", 25, 55, ["compute"]),
        ("outer", 55, 95, ["compute"]),
    ]
    run_small(phased, trace=file)
    assert (Trace(file).phases("CPE 3"), Trace(file).phases("MPE")) == (whole, [])
    run_small(phased, trace=file, trace_window="20:30")
    assert [each[:3] for each in Trace(file).phases("CPE 3")] == [
        ("outer", 20, 25),
        ("inner", 25, 30),
    ]
    run_small(phased, trace=file, trace_limit="4KB")
    assert Trace(file).about["truncated"]
    assert Trace(file).phases("CPE 0")
    with pytest.raises(swsim.ProgramFault):
        run_small(phased, "inner", True, trace=file)
    assert Trace(file).phases("CPE 0") == whole


def test_the_viewer_is_the_same_without_the_phases_whatever_their_names(tmp_path):
    file = tmp_path / "t.json"
    run_small(phased, "thread_name", trace=file)
    page, content = swsim.view(file).to_html(), json.loads(file.read_text())
    content["traceEvents"] = [each for each in content["traceEvents"] if each.get("cat") != "phase"]
    file.write_text(json.dumps(content))
    assert swsim.view(file).to_html() == page


def test_an_empty_trace_says_so(traced, capsys):
    _, trace = traced(trace_window="1e9:")
    assert not trace.events
    assert "the trace is empty" in capsys.readouterr().err


def test_a_capped_trace_is_whole_up_to_its_cut_and_says_so(traced, capsys, tmp_path):
    _, trace = traced(trace_limit="50KB")
    [notice], (_, cut) = trace.about["notices"], trace.about["window"]
    assert trace.about["truncated"]
    assert f"stops at cycle {cut}" in notice
    assert notice in capsys.readouterr().err
    assert [each["ts"] for each in trace.events if each["ph"] == "i"] == [cut]
    _, windowed = traced(trace_window=(0, cut))
    for core in windowed.cores():
        times = [
            [(each["ts"], each["dur"]) for each in one.slices(core)] for one in (trace, windowed)
        ]
        assert times[0] == times[1]
    assert len(trace.slices(cat="packet")) == len(windowed.slices(cat="packet")) < 96


def test_an_exception_leaves_a_whole_file(tmp_path):
    async def failing(cpe):
        await cpe.compute(50 + 100 * cpe.id)
        raise KeyError("lost")

    with pytest.raises(swsim.ProgramFault, match="lost"):
        run_small(failing, trace=tmp_path / "t.json")
    trace = Trace(tmp_path / "t.json")
    assert trace.about["fault"]["cycle"] == 50
    assert [each["dur"] for each in trace.slices("CPE 7")] == [50]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"trace_cores": "8"}, "CPEs go from 0 to 7, not 8"),
        ({"trace_cores": "3-1"}, "not 3-1"),
        ({"trace_cores": "99:0"}, "core groups go from 0 to 7"),
        ({"trace_cores": "row1"}, "cannot read 'row1'"),
        ({"trace_window": "50"}, "START:END"),
        ({"trace_window": "9:3"}, "START before END"),
        ({"trace_window": (-1, 3)}, "START:END"),
        ({"trace_limit": "lots"}, "should be a size"),
        ({"trace_limit": 0}, "above 0"),
        ({"trace": True, "trace_limit": "1MB"}, "none is being written"),
        ({"trace": "."}, "is a folder"),
        ({"trace": 3}, "should be True"),
    ],
)
def test_bad_options_are_refused(options, message, tmp_path):
    with pytest.raises(swsim.InputError, match=message):
        run_small(kernel, **{"trace": tmp_path / "t.json"} | options)
    assert not any(tmp_path.iterdir())


@pytest.mark.thorough
def test_the_command_traces_a_deadlock_and_keeps_one_run_in_a_folder(tmp_path):
    (tmp_path / "swap.py").write_text(SWAP)
    out = tmp_path / "out"

    def run(*flags, status=0):
        return command("swsim", "run", "swap.py", "--out", out, *flags, status=status, cwd=tmp_path)

    fits = "--set", "program.packets=2"
    assert "Critical path" in run("--trace", *fits).stdout
    stored = swsim.load(out)
    assert stored.critical_path.length == stored.cycles.total

    assert "trace.json" in run("--trace", "--overwrite", status=3).stderr
    trace = Trace(out / "trace.json")
    fault = trace.about["fault"]
    assert (fault["kind"], fault["loop"]) == ("Deadlock", ["CPE 0", "CPE 1"])
    stuck = next(each for each in fault["cores"] if each["core"] == "CPE 0")
    assert stuck["waits_for"] == ["CPE 1"]
    assert trace.source_line(stuck["at"]).startswith("await cpe.put_row")
    assert len(fault["unsent"]) == 2 * 4
    assert [each["args"]["taken"] for each in trace.slices(cat="packet")] == [[None]] * 2 * 6

    assert "already holds trace.json" in run(*fits, status=2).stderr
    assert json.loads(run("--overwrite", "--json", *fits).stdout)["critical_path"] is None
    assert not (out / "trace.json").exists()
