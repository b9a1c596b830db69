import numpy as np
import pytest

import hpga
from helpers import FOUR_CPES
from hpga.algorithms.catalog import make_plan
from hpga.algorithms.cellular.plan import CellularPlan
from hpga.problems import cec2013
from hpga.problems.cec.suite import DIMENSIONS
from hpga.settings.resolving import resolve
from swsim import InputError, Ops


def planned(function, dim, ldm_bytes="64KB", exchange="registers"):
    settings, _ = resolve(None, {"machine.cpe.ldm_bytes": ldm_bytes, "exchange": exchange})
    return CellularPlan(settings, cec2013(function, dim)).ldm


@pytest.mark.parametrize("exchange", ["registers", "memory"])
def test_every_function_fits_the_real_ldm_in_every_dimension(exchange):
    settings, _ = resolve(None, {"exchange": exchange})
    for function in range(1, 29):
        for dim in DIMENSIONS:
            plan = CellularPlan(settings, cec2013(function, dim)).ldm
            assert sum(plan.sizes.values()) <= 65_536


def test_matrices_are_resident_when_they_fit_and_stream_otherwise():
    # Rotated Rastrigin uses matrix 0 twice and matrix 1 once. Each is 80,000 bytes at D = 100.
    plans = [planned(12, 100, ldm) for ldm in ("64KB", "160KB", "256KB")]
    # Table 0 is the grid's, so those are tables 1 and 2.
    assert [set(plan.tile_rows) for plan in plans] == [{1, 2}, {2}, set()]
    assert [plan.sizes.get("resident matrices", 0) for plan in plans] == [0, 80_000, 160_000]
    assert planned(12, 30).sizes["resident matrices"] == 2 * 30 * 256  # 240, aligned to 32
    # Eight records of 1,800 + 8 bytes and a wheel of nine weights, each aligned to 32.
    assert planned(1, 100).sizes["neighbours"] == 8 * 1824 + 96


@pytest.mark.parametrize("algorithm", ["cellular", "master-slave", "tlbo", "jaya"])
@pytest.mark.parametrize(("function", "dim"), [(1, 2), (12, 30), (28, 100)])
def test_only_an_evaluation_and_the_passing_buffers_share_room(algorithm, function, dim):
    settings = {"algorithm": algorithm, "problem": f"cec2013:{function}", "dim": dim}
    plan = make_plan(resolve(None, settings)[0]).ldm
    passing = {buffer.name for buffer in plan.needs.passing}
    borrowing = {
        name for name in plan.places if name.startswith(("point", "pack", "work", "tiles"))
    }
    for absent in (passing, borrowing):
        uses = np.zeros(plan.arena_bytes, int)
        for name in plan.places.keys() - absent:
            assert plan.places[name].stop <= plan.arena_bytes
            uses[plan.places[name]] += 1
        assert uses.max() == 1
    beside = ("stack", "maths tables", "individuals and values")
    assert sum(size for purpose, size in plan.sizes.items() if purpose not in beside) == len(uses)


@pytest.mark.parametrize(
    ("ops", "tables"),
    [(Ops(sqrts=1), 0), (Ops(sins=9), 1), (Ops(pows=1, exps=1), 2), (Ops(pows=1, sins=1), 3)],
)
def test_stated_calls_of_the_maths_library_have_their_tables_loaded(ops, tables):
    plain, calling = (
        hpga.minimize(sum, [(0, 1)] * 2, cost=cost, islands=1, generations=0, machine=FOUR_CPES)
        for cost in (Ops(flops=1), ops)
    )
    assert calling.ldm_bytes["maths tables"] - plain.ldm_bytes["maths tables"] == tables * 4096
    assert calling.counters["dma_get_bytes"] - plain.counters["dma_get_bytes"] == tables * 4096


def test_more_ldm_makes_a_rotated_function_cheaper():
    def evaluation_cycles(ldm):
        small = {"machine.mesh.rows": 2, "machine.cpe.ldm_bytes": ldm}
        result = hpga.run(problem="cec2013:2", islands=1, generations=1, set=small)
        return result.cycles.by_phase["evaluate"]

    assert evaluation_cycles("40KB") > evaluation_cycles("64KB") > evaluation_cycles("128KB")


@pytest.mark.thorough
@pytest.mark.parametrize("algorithm", ["cellular", "master-slave", "tlbo"])
def test_a_wider_vector_adds_no_bytes_to_transfers_or_messages(algorithm):
    small = {"machine.mesh.rows": 2, "machine.mesh.cols": 2, "algorithm": algorithm}
    vary = {"machine.cpe.vector_bytes": [8, 32, 256, 1024]}
    sweep = hpga.sweep(problem="cec2013:12", dim=30, islands=2, generations=1, set=small, vary=vary)
    first, *others = (point.result for point in sweep.points)
    moved = first.counters.keys() - {"cpe_instructions", "cpe_flops", "ldm_accesses"}
    moved -= {"float_operations", "implied_instructions", "word_accesses"}
    assert all(each.counters[name] == first.counters[name] for each in others for name in moved)
    assert all(each.population_sha256 == first.population_sha256 for each in others)
    cycles = [point.value for point in sweep.points]
    assert cycles == sorted(cycles, reverse=True)


@pytest.mark.thorough
@pytest.mark.parametrize(("function", "dim"), [(1, 2), (3, 10), (28, 20)])
@pytest.mark.parametrize("exchange", ["registers", "memory"])
def test_the_least_ldm_that_the_planner_accepts_is_enough(function, dim, exchange):
    least = sum(planned_at_least(function, dim, exchange))
    with pytest.raises(InputError, match=f"needs {least:,} bytes of LDM"):
        planned(function, dim, least - 1, exchange)
    settings = {"problem": f"cec2013:{function}", "dim": dim, "machine.cpe.ldm_bytes": least}
    settings["exchange"] = exchange
    assert hpga.run(engine="packet", islands=2, generations=1, set=settings).nfev >= 256


def planned_at_least(function, dim, exchange):
    """The sizes that the refusal lists."""
    with pytest.raises(InputError) as refusal:
        planned(function, dim, 1, exchange)
    return [int(line.split()[0].replace(",", "")) for line in str(refusal.value).split("\n")[1:-1]]
