"""What the MPE's caches add to Algorithm 1, by hand."""

import math

import pytest

import hpga

CELLS, DIM, GENERATIONS = 10, 20, 3
RECORD_BYTES = 18 * DIM + 8
ROUND = {
    "clock_hz": 1e9,
    "mpe.l1_bytes": 2**26,
    "mpe.l2_bytes": 2**26,
    "mpe.l2_cycles": 32,  # 1/4 of a cycle a byte
    "mpe.fetch_gb_per_s": 2,  # 1/2
    "mpe.vector_access_cycles": 4,  # 1/8
    "memory.load_cycles": 100,
}


def run(changes, problem="sphere", algorithm="mpe-only", **options):
    machine = {f"machine.{key}": value for key, value in (ROUND | changes).items()}
    shape = {"dim": DIM, "population": CELLS, "islands": 2, "generations": GENERATIONS}
    return hpga.run(problem=problem, algorithm=algorithm, set=machine, **shape, **options)


def added(changes, phase, **options):
    """In each generation."""
    small, large = (run(each, **options).cycles.by_phase[phase] for each in (changes, {}))
    return (small - large) / GENERATIONS


def test_a_population_that_outgrows_a_cache_pays_for_the_part_that_does_not_fit():
    half = (2 * CELLS * RECORD_BYTES + 8 * DIM) // 2
    missed_bytes = CELLS * RECORD_BYTES / 2
    assert added({"mpe.l1_bytes": 2 * half}, "evaluate") == 0
    past_l1 = {"mpe.l1_bytes": half}
    assert added(past_l1, "evaluate") == missed_bytes / 4
    assert added(past_l1, "breed") == 2 * missed_bytes * (1 / 4 - 1 / 8)
    past_l2 = past_l1 | {"mpe.l2_bytes": half}
    assert added(past_l2, "evaluate") == missed_bytes * 3 / 4 + 100 / 2
    assert added(past_l2, "breed") == 2 * missed_bytes * (3 / 4 - 1 / 8) + (CELLS + 1) * 100 / 2


def test_the_mpe_breeds_at_one_price_whoever_evaluates():
    none = {"mpe.l1_bytes": 1, "mpe.l2_bytes": 1}
    alone, helped = (added(none, "breed", algorithm=x) for x in ("mpe-only", "master-slave"))
    assert alone == pytest.approx(helped, abs=1)
    assert added(none, "evaluate", algorithm="master-slave") == 0


def test_each_product_fetches_its_matrix():
    """F2 has two constant vectors, one product and two work vectors."""
    vector_bytes, matrix_bytes = 8 * DIM, 8 * DIM**2
    evaluation_bytes = 5 * vector_bytes + matrix_bytes
    l1_bytes = evaluation_bytes // 2
    share = 1 - l1_bytes / (2 * CELLS * RECORD_BYTES + evaluation_bytes)
    decoding = math.ceil(CELLS * RECORD_BYTES * share / 4)
    each = (2 * vector_bytes / 4 + matrix_bytes * (1 / 4 - 1 / 8)) / 2
    cycles = added({"mpe.l1_bytes": l1_bytes}, "evaluate", problem="cec2013:2")
    assert cycles == decoding + CELLS * each


@pytest.mark.parametrize("algorithm", ["mpe-only", "master-slave"])
def test_the_engines_agree_and_the_caches_change_no_gene(algorithm):
    tiny, options = {"mpe.l1_bytes": 999, "mpe.l2_bytes": 3001}, ("cec2013:12", algorithm)
    fast, packet = (run(tiny, *options, engine=engine) for engine in ("fast", "packet"))
    large = run({}, *options)
    assert fast.cycles == packet.cycles
    assert fast.cycles.total > large.cycles.total
    assert fast.cycles.assumed_share > large.cycles.assumed_share
    assert fast.best == packet.best == large.best


def test_the_cpes_vectors_do_not_matter_to_the_mpe_alone():
    assert run({"cpe.vector_bytes": 256}).cycles == run({}).cycles
