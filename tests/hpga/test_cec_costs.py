"""What an evaluation costs, against bounds that follow from the formulas and the machine."""

from functools import cache

import pytest

import hpga
from helpers import FOUR_CPES
from hpga.problems import cec2013
from swsim import load_machine

DIM = 100
CHAINED_CYCLES = 7
MATRIX_BYTES = 8 * DIM**2


def code_of(number, dim):
    objective = cec2013(number, dim)
    return objective.code(objective.lower, objective.upper)


@cache
def generation(number, ldm_bytes="64KB"):
    """The cycles of one evaluation on each CPE, its flops on one, and the bytes that all fetch."""
    settings = {"problem": f"cec2013:{number}", "dim": DIM, "islands": 1, "machine": FOUR_CPES}
    changes = {"machine.cpe.ldm_bytes": ldm_bytes, "mutation.rate": 0}
    before, after = (hpga.run(generations=n, set=changes, **settings) for n in (0, 1))
    flops, fetched = (
        after.counters[k] - before.counters[k] for k in ("cpe_flops", "dma_get_bytes")
    )
    return after.cycles.by_phase["evaluate"], flops / 4, fetched


@pytest.mark.thorough
def test_sphere():
    # Decoding takes a step for each gene, and then the squares are one chain of multiply-adds.
    cycles, flops, fetched = generation(1)
    assert DIM + DIM * CHAINED_CYCLES <= cycles < 10 * DIM * CHAINED_CYCLES
    assert flops >= 3 * DIM
    assert fetched == 0


@pytest.mark.thorough
def test_rotated_rastrigin_streams_a_matrix_for_each_of_its_three_products():
    cycles, _, fetched = generation(12)
    assert fetched == 3 * MATRIX_BYTES
    streaming = fetched / load_machine(FOUR_CPES).dma.broadcast_bytes_per_cycle
    assert streaming <= cycles < 1.25 * streaming + generation(11)[0]


def test_a_rotation_adds_its_products_and_nothing_else():
    (plain_cycles, plain_flops, _), (cycles, flops, fetched) = (
        generation(number, "256KB") for number in (11, 12)
    )
    multiply_adds = 3 * DIM**2
    assert fetched == 0
    assert 2 * multiply_adds <= flops - plain_flops <= 1.25 * 2 * multiply_adds
    # At best, one vector of four is issued in a cycle. Left as one chain, each would take seven.
    assert multiply_adds / 4 <= cycles - plain_cycles < multiply_adds / 4 * CHAINED_CYCLES / 2


@pytest.mark.thorough
@pytest.mark.parametrize(
    ("number", "series", "products"),
    [
        (7, 2 * 100 + 3 * 99, 2),
        (8, 2 * 100 + 100, 2),
        (9, 2 * 100 + 3 * 100, 2),
        (22, 3 * 100, 0),
        (24, 100 + (2 * 100 + 100) + (2 * 100 + 3 * 100), 6),
    ],
)
def test_each_sine_logarithm_and_exponential_is_paid_for(number, series, products):
    """A power is two series. No series reaches a double's precision in under six terms."""
    _, flops, fetched = generation(number)
    assert flops - generation(1)[1] >= 2 * 6 * series + 2 * products * DIM**2
    assert fetched == products * MATRIX_BYTES


@pytest.mark.parametrize(
    ("number", "products"),
    [
        (2, (0,)),
        (3, (0, 1)),
        (19, ()),
        (21, (0, 1, 2, 3, 3)),
        (22, ()),
        (26, (0, 1, 2, 1, 2, 3, 4, 4)),
        (28, (1, 2, 2, 3, 4)),
    ],
)
def test_each_component_starts_at_its_own_matrix(number, products):
    assert code_of(number, dim=10).reads == products


def test_components_share_their_tables():
    centres, stretch = 3 * 100, 100
    added = len(code_of(23, dim=100).constants) - 8 * (centres + stretch)
    assert 0 < added < 8 * stretch / 2  # The components' own scalars, and no second array.
