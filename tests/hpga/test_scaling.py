import csv

import pytest

import hpga
from commands import command, json_of
from swsim import InputError

SMALL = {"dim": 5, "generations": 6, "set": {"machine.mesh.rows": 2, "machine.mesh.cols": 2}}


@pytest.mark.thorough
@pytest.mark.parametrize("mode", ["weak", "strong"])
def test_each_point_is_the_run_that_it_stands_for(mode):
    study = hpga.scaling(mode, [7, 2, 3], **SMALL)
    assert [point.core_groups for point in study.points] == [2, 3, 7]
    for point in study.points:
        islands = point.core_groups if mode == "weak" else 7
        run = hpga.run(islands=islands, core_groups=point.core_groups, engine="packet", **SMALL)
        assert (point.cycles, point.best_value) == (run.cycles.total, run.fun)
        ratio = study.points[0].cycles / point.cycles
        assert point.efficiency == pytest.approx(
            ratio * (1 if mode == "weak" else 2 / point.core_groups)
        )
        phases = run.cycles.by_phase
        assert point.communication_share * point.cycles == pytest.approx(
            phases["migrate"] + phases["migration_wait"]
        )


def test_taking_turns_costs_swaps_and_leaves_the_evolution_alone():
    quiet = SMALL | {"islands": 6, "mutation": {"rate": 0}}
    apart, in_threes, in_one = (hpga.run(core_groups=n, **quiet) for n in (6, 2, 1))
    assert apart.population_sha256 == in_threes.population_sha256 == in_one.population_sha256
    assert apart.counts == in_threes.counts
    assert "swap" not in apart.cycles.by_phase
    for phase in ("exchange", "breed", "evaluate"):
        assert in_threes.cycles.by_phase[phase] == 3 * apart.cycles.by_phase[phase]
    assert in_one.cycles.by_phase["swap"] == 2 * in_threes.cycles.by_phase["swap"] > 0
    assert in_one.cycles.by_cause["network"] == 0
    # One spawn, however many islands follow it.
    assert in_one.ledgers.mpe["compute"] < 1.2 * in_one.settings.machine.mpe.spawn_join_cycles
    assert {sum(cpe.values()) for cpe in in_threes.ledgers.cpes} == {2 * in_threes.cycles.total}


def test_crossing_a_chip_and_a_supernode_shows():
    slow = {"chips_per_supernode": 2, "latency_ns": 20_000, "supernode_hop_ns": 100_000}
    points = hpga.scaling(
        "weak", [4, 5, 8, 9], **SMALL | {"set": SMALL["set"] | {"machine.network": slow}}
    ).points
    assert [(point.chips, point.supernodes) for point in points] == [(1, 1), (2, 1), (2, 1), (3, 2)]
    assert points[1].cycles > 1.3 * points[0].cycles
    assert points[3].cycles > 1.3 * points[2].cycles


@pytest.mark.slow
def test_the_command_saves_a_table_and_a_plot_whatever_the_ranks(tmp_path):
    arguments = (
        "scaling",
        "--mode",
        "strong",
        "--core-groups",
        "1,2,5",
        "--dim",
        2,
        "--generations",
        3,
    )
    assert (
        "MPI ranks and threads change only" in command("hpga", *arguments, "--out", tmp_path).stdout
    )
    rows = list(csv.DictReader((tmp_path / "scaling.csv").read_text().splitlines()))
    points = json_of("hpga", *arguments, ranks=2)["points"]
    assert rows == [{key: str(value) for key, value in point.items()} for point in points]
    assert (tmp_path / "scaling.png").read_bytes().startswith(b"\x89PNG")
    command("hpga", *arguments, "--out", tmp_path, status=2)


@pytest.mark.parametrize(
    ("mode", "core_groups", "settings", "message"),
    [
        ("strong", [2, 8], {"islands": 4}, "4 islands cannot use that many"),
        ("weak", [0, 2], {}, "at least 1"),
        ("weak", [2], {"islands": 4}, "takes no islands"),
        ("weak", [2, 200_000], {"dim": 2}, "sw26010 has 163,840"),
    ],
)
def test_a_bad_study_is_refused(mode, core_groups, settings, message):
    with pytest.raises(InputError, match=message):
        hpga.scaling(mode, core_groups, **settings)


def test_weak_scaling_refuses_a_target_since_the_work_would_differ():
    with pytest.raises(InputError, match="takes no target"):
        hpga.scaling("weak", [1, 2], target=0, **SMALL)
