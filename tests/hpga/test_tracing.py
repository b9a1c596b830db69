"""A traced run of HPGA is the same run, with a path through all its islands."""

from collections import Counter
from itertools import pairwise

import pytest

import hpga
import swsim
from commands import FAILURE, command
from traces import Trace

SMALL = {"problem": "cec2013:1", "dim": 5, "islands": 4, "generations": 3}
# Mutants are frequent, so that islands drift apart and wait for each other.
CHANGES = {"machine.mesh.rows": 2, "machine.mesh.cols": 3, "mutation.rate": 0.1}


def run(**options):
    return hpga.run(**SMALL | options, set=CHANGES)


@pytest.mark.thorough
@pytest.mark.parametrize(
    "settings",
    [{}, {"engine": "packet"}, {"core_groups": 2}, {"islands": 1}, {"generations": 0}],
    ids=str,
)
def test_the_path_covers_the_run_and_changes_nothing(settings, tmp_path):
    result = run(trace=tmp_path / "t.json", trace_cores="all:all", **settings)
    path = result.critical_path
    assert result == run(**settings)
    assert path.length == sum(each.cycles for each in path.by_line) == result.cycles.total
    # With no file, most steps are not observed, and take the path of one that was.
    assert run(trace=True, **settings).critical_path == path
    ends = [each["ts"] + each["dur"] for each in Trace(tmp_path / "t.json").slices()]
    assert max(ends) == result.cycles.total


@pytest.mark.thorough
def test_the_file_has_one_island_and_every_migration_on_the_runs_clock(tmp_path):
    result = run(trace=True, out=tmp_path)
    assert hpga.load(tmp_path).critical_path == result.critical_path
    trace = Trace(tmp_path / "trace.json")
    mpes = {"MPE", *(f"MPE of core group {n}" for n in (1, 2, 3))}
    assert trace.cores() == mpes | {f"CPE {n}" for n in range(6)}
    for mpe in mpes:
        slices = trace.slices(mpe)
        assert all(one["ts"] + one["dur"] == two["ts"] for one, two in pairwise(slices))
    named = [name for name, *_ in trace.phases("CPE 0")]
    assert named[:4] == ["setup", "exchange", "breed", "evaluate"]
    assert named.count("breed") == result.generations
    assert "migrate" in {name for name, *_ in trace.phases("MPE of core group 3")}
    phases = Counter(start["args"]["phase"] for start, _ in trace.arrows)
    assert phases["migrate"] == result.counts.migrants
    assert any("1" in each["args"]["data"][:48] for each in trace.slices(cat="packet"))
    with pytest.raises(swsim.InputError, match=r"trace\.json"):
        run(out=tmp_path)


def test_the_path_crosses_islands_by_the_messages_that_they_waited_for():
    def run_with(latency_ns):
        changes = CHANGES | {"machine.network.on_chip_latency_ns": latency_ns}
        return hpga.run(**SMALL, set=changes, trace=True)

    near, far = run_with(20_000), run_with(20_020)
    assert len({name.partition(" of ")[2] for name in near.critical_path.by_core}) > 1
    moved = {
        cause: far.critical_path.by_cause[cause] - cycles
        for cause, cycles in near.critical_path.by_cause.items()
    }
    # 20 ns is 29 cycles. The longest way is 0, 2, 3 to broadcast; 0, 1, 2 to migrate; 0 to gather.
    assert +Counter(moved) == {"network": 6 * 29}
    assert far.cycles.total - near.cycles.total == 6 * 29


def test_the_cap_holds_though_islands_are_simulated_one_after_another(tmp_path, capsys):
    file = tmp_path / "t.json"
    result = run(islands=8, generations=1, trace=file, trace_cores="all:all", trace_limit="300KB")
    trace = Trace(file)
    assert trace.about["truncated"]
    assert f"of {result.cycles.total:,}" in capsys.readouterr().err
    assert file.stat().st_size < 400 * 1024


@pytest.mark.thorough
def test_what_cannot_be_traced_is_refused_up_front(tmp_path):
    with pytest.raises(swsim.InputError, match="at most 1,024, and here it is 32,000"):
        hpga.run(trace=True, out=tmp_path / "out")
    with pytest.raises(swsim.InputError, match="cannot go with --resume"):
        run(trace=True, resume=True, out=tmp_path / "out")
    assert not any(tmp_path.iterdir())
    done = command("hpga", "run", "--trace", ranks=2, status=FAILURE)
    assert "needs a single process" in done.stderr
