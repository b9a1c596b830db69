import pytest

import hpga
from hpga.algorithms.cellular.plan import CellularPlan
from hpga.problems import cec2013
from hpga.problems.cec.suite import DIMENSIONS
from hpga.settings.resolving import resolve
from swsim import InputError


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
    assert [set(plan.resident) for plan in plans] == [set(), {0}, {0, 1}]
    assert [plan.tile_rows > 0 for plan in plans] == [True, True, False]
    assert planned(12, 30).sizes["resident matrices"] == 2 * 30 * 30 * 8
    assert planned(1, 100).sizes["neighbours"] == 8 * 1824  # 1,800 + 8, aligned to 32


def test_more_ldm_makes_a_rotated_function_cheaper():
    def evaluation_cycles(ldm):
        small = {"machine.mesh.rows": 2, "machine.cpe.ldm_bytes": ldm}
        result = hpga.run(problem="cec2013:2", islands=1, generations=1, set=small)
        return result.cycles.by_phase["evaluate"]

    assert evaluation_cycles("40KB") > evaluation_cycles("64KB") > evaluation_cycles("128KB")


@pytest.mark.parametrize("algorithm", ["cellular", "master-slave", "tlbo"])
def test_a_wider_vector_adds_no_bytes_to_transfers_or_messages(algorithm):
    small = {"machine.mesh.rows": 2, "machine.mesh.cols": 2, "algorithm": algorithm}
    vary = {"machine.cpe.vector_bytes": [8, 32, 256, 1024]}
    sweep = hpga.sweep(problem="cec2013:12", dim=10, islands=2, generations=1, set=small, vary=vary)
    first, *others = (point.result for point in sweep.points)
    assert all(each.counters == first.counters for each in others)
    assert all(each.population_sha256 == first.population_sha256 for each in others)
    cycles = [point.value for point in sweep.points]
    assert cycles == sorted(cycles, reverse=True)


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
