"""What the first release accepted and evolved, now that the CPEs run C."""

import json
from pathlib import Path

import numpy as np
import pytest

import hpga
from hpga.algorithms.catalog import make_plan
from hpga.algorithms.generational import rehearsing
from hpga.settings.resolving import resolve

# Settings drawn at random, with the digests that commit cc92481 gave them.
POPULATIONS = Path(__file__).parents[1] / "data" / "first_release_populations.jsonl"
RUNS = [json.loads(line) for line in POPULATIONS.read_text().splitlines()]
_QUICK_RUNS = 40


@pytest.mark.thorough
@pytest.mark.parametrize(
    "number",
    [n if n < _QUICK_RUNS else pytest.param(n, marks=pytest.mark.slow) for n in range(len(RUNS))],
)
def test_both_engines_give_the_released_population_and_one_result(number):
    run = RUNS[number]
    fast, packet = (hpga.run(engine=engine, **run["settings"]) for engine in ("fast", "packet"))
    assert fast.population_sha256.startswith(run["population_sha256"])
    assert packet.model_copy(update={"settings": fast.settings}) == fast


def own(x):
    return 0.0


# The largest dimension that commit cc92481 took on the default machine.
@pytest.mark.parametrize(
    ("dim", "settings"),
    [
        (808, {"algorithm": "tlbo"}),
        (1156, {"algorithm": "jaya"}),
        (1405, {"algorithm": "cellular"}),
        (3496, {"algorithm": "cellular", "wire": "packed", "bits_per_gene": 2}),
        (1906, {"algorithm": "cellular", "neighborhood": "von-neumann"}),
        (
            3696,
            {
                "algorithm": "cellular",
                "wire": "packed",
                "bits_per_gene": 2,
                "neighborhood": "von-neumann",
            },
        ),
        (924, {"algorithm": "cellular", "exchange": "memory"}),
        (
            3156,
            {"algorithm": "cellular", "wire": "packed", "bits_per_gene": 2, "exchange": "memory"},
        ),
        (4672, {"algorithm": "master-slave"}),
        (7696, {"algorithm": "master-slave", "wire": "packed", "bits_per_gene": 2}),
    ],
)
def test_what_fitted_the_ldm_still_does_with_bounds_of_its_own_for_each_variable(dim, settings):
    bounds = [(-1 - n, 1) for n in range(dim)]
    plan = make_plan(resolve(None, {"problem": own, "bounds": bounds, **settings})[0])
    assert sum(plan.ldm.sizes.values()) <= 65536


@pytest.mark.parametrize("algorithm", ["cellular", "master-slave"])
def test_bounds_that_do_not_fit_stream_and_decode_alike(algorithm):
    bounds = [(-1 - n, 1 + n % 7) for n in range(1600)]
    changes = {"machine.mesh.rows": 2, "machine.mesh.cols": 2, "bits_per_gene": 18}
    changes |= {"machine.cpe.ldm_bytes": 61000 if algorithm == "cellular" else 32768}
    given = {"problem": hpga.Problem(np.sum, bounds), "algorithm": algorithm, "set": changes}
    fast, packet = (
        hpga.run(engine=engine, islands=1, generations=2, **given) for engine in ("fast", "packet")
    )
    assert "tiles of bounds" in fast.ldm_bytes
    assert packet.model_copy(update={"settings": fast.settings}) == fast


@pytest.mark.parametrize("wire", ["packed", "byte-per-bit"])
def test_the_mpes_rehearsal_breeds_and_evaluates_a_real_population(wire, monkeypatch):
    """Its stand-ins end as individuals whose values are those of the host's objective."""
    blocks, allocate = [], rehearsing.Rehearsal.allocate
    seen = {}

    def keep(rehearsal, size_bytes):
        blocks.append(allocate(rehearsal, size_bytes))
        return blocks[-1]

    def watch(rehearsal, routine, arguments, measure=rehearsing.Rehearsal.measure):
        measured = measure(rehearsal, routine, arguments)
        if routine.name == "evaluate_records":
            (start, memory), (_, count, records, step, values, _) = blocks[0], arguments
            seen["records"] = memory[records - start :][: count * step].reshape(count, -1).copy()
            seen["values"] = memory[values - start :].view(np.float64)[:count].copy()
        return measured

    monkeypatch.setattr(rehearsing.Rehearsal, "allocate", keep)
    monkeypatch.setattr(rehearsing.Rehearsal, "measure", watch)
    settings = {"algorithm": "mpe-only", "problem": "cec2013:12", "dim": 10, "wire": wire}
    plan = make_plan(resolve(None, settings)[0])
    rehearsing._rehearse(plan)
    genes = np.array([plan.wire.read_genes(record) for record in seen["records"]])
    assert len(np.unique(genes, axis=0)) > 32
    np.testing.assert_array_equal(seen["values"], plan.objective(plan.points_of(genes)))


def test_a_population_past_the_mpes_caches_costs_more_for_each_individual():
    def cycles(population):
        result = hpga.run(algorithm="mpe-only", population=population, islands=1, generations=1)
        return result.cycles.by_phase["breed"] / population

    assert cycles(4000) > 1.5 * cycles(8)
    assert cycles(4000) == pytest.approx(cycles(8000), rel=0.01)


def test_a_cec_function_still_sums_up_its_cost():
    rotated, plain = (hpga.problems.cec2013(number, 30).cost for number in (12, 11))
    assert (rotated.matrix_products, plain.matrix_products) == ((0, 1, 0), ())
    assert rotated.ops == plain.ops  # F12 is F11 with its three products.
    assert rotated.constant_bytes >= 3 * 30 * 8 == rotated.scratch_bytes
    # The sphere is mostly one chain of 100 sums, of 7 cycles each.
    assert 700 < hpga.problems.cec2013(1, 100).cost.ops.int_ops < 1100
