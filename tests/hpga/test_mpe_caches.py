"""What the MPE's caches add to Algorithm 1, within bounds that are worked out by hand."""

import pytest

import hpga

CELLS, DIM, GENERATIONS = 10, 20, 3
RECORD_LINES = 3
"""Of 128 bytes, for 18 * DIM + 8."""
L2_CYCLES, FETCH_CYCLES, LOAD_CYCLES = 32, 64, 100
ROUND = {
    "clock_hz": 1e9,
    "mpe.l1_bytes": 2**20,
    "mpe.l2_bytes": 2**20,
    "mpe.l2_cycles": L2_CYCLES,
    "mpe.fetch_gb_per_s": 128 / FETCH_CYCLES,
    "mpe.ownership_cycles": 0,
    "mpe.window_instructions": 1,  # so that no miss hides behind other work
    "memory.load_cycles": LOAD_CYCLES,
}


def run(changes, problem="sphere", algorithm="mpe-only", **options):
    machine = {f"machine.{key}": value for key, value in (ROUND | changes).items()}
    shape = {"dim": DIM, "population": CELLS, "islands": 2, "generations": GENERATIONS}
    return hpga.run(problem=problem, algorithm=algorithm, set=machine, **shape | options)


def added(changes, phase, **options):
    """In each generation."""
    small, large = (run(each, **options).cycles.by_phase[phase] for each in (changes, {}))
    return (small - large) / GENERATIONS


def misses(changes, **options):
    """Of the L1 and of the L2, in each generation of an island."""
    after, before = (run(changes, generations=n, **options).counters for n in (GENERATIONS, 0))
    return [(after[k] - before[k]) / GENERATIONS / 2 for k in ("mpe_l1_misses", "mpe_l2_misses")]


def test_a_population_that_outgrows_a_cache_pays_for_the_part_that_does_not_fit():
    assert misses({"mpe.l1_bytes": 2**14}) == [0, 0]
    assert added({"mpe.l1_bytes": 2**14}, "evaluate") == 0
    # The cache has 16 lines. Breeding writes the 30 of the children, and evaluating reads them.
    past_l1, lines = {"mpe.l1_bytes": 16 * 128}, CELLS * RECORD_LINES
    past_l2 = past_l1 | {"mpe.l2_bytes": 16 * 128}
    l1_misses, l2_misses = misses(past_l1)
    assert l2_misses == 0
    assert l1_misses >= misses(past_l2)[1] >= 2 * (lines - 16)
    for changes, cycles in (
        (past_l1, L2_CYCLES),
        (past_l2, L2_CYCLES + FETCH_CYCLES + LOAD_CYCLES),
    ):
        extra = [added(changes, phase) for phase in ("breed", "evaluate")]
        assert min(extra) >= (lines - 16) * cycles / 2
        assert sum(extra) <= l1_misses * cycles


def test_the_mpe_breeds_at_one_price_whoever_evaluates():
    none = {"mpe.l1_bytes": 1, "mpe.l2_bytes": 1}
    alone, helped = (added(none, "breed", algorithm=x) for x in ("mpe-only", "master-slave"))
    assert alone == pytest.approx(helped, abs=1)
    assert alone > 0
    assert added(none, "evaluate", algorithm="master-slave") == 0


def test_each_product_fetches_its_matrix():
    """F2 has one product, and its matrix is larger than this cache."""
    small, matrix_lines = {"mpe.l1_bytes": 16 * 128}, 8 * DIM**2 // 128
    more = misses(small, problem="cec2013:2")[0] - misses(small, problem="cec2013:1")[0]
    assert more >= CELLS * (matrix_lines - 16)
    cycles = added(small, "evaluate", problem="cec2013:2")
    assert CELLS * (matrix_lines - 16) * L2_CYCLES / 2 <= cycles
    assert cycles <= misses(small, problem="cec2013:2")[0] * L2_CYCLES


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
