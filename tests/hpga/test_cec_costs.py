"""Operation counts, against calculations by hand."""

import pytest

from hpga.problems import cec2013
from hpga.problems.objective import EvaluationCost
from swsim.machine.ops import Ops


def test_sphere():
    # A vector subtraction (two loads and a store), a running sum of squares, and f*.
    ops = Ops(
        vector_flops=100, vector_bytes=2400, int_ops=100, accesses=100, chained_flops=100, flops=1
    )
    assert cec2013(1, dim=100).cost == EvaluationCost(ops, (), 800, 800)


def test_rotated_rastrigin():
    shift = Ops(vector_flops=20, vector_bytes=240)
    ripple = Ops(int_ops=4, accesses=4, flops=12, logs=2, sins=4, exps=2)
    skew = Ops(int_ops=20, accesses=30, flops=10, sqrts=10, pows=10)
    stretch = Ops(vector_flops=10, vector_bytes=240)
    total = Ops(int_ops=10, accesses=10, flops=30 + 2, chained_flops=10, sins=10)
    assert cec2013(12, dim=10).cost == EvaluationCost(
        ops=shift + ripple + skew + stretch + total,
        matrix_products=(0, 1, 0),
        constant_bytes=3 * 80,  # The centre, the skew's slopes and the stretch.
        scratch_bytes=2 * 80,
    )


def test_matrix_products_are_not_among_the_ops():
    plain, rotated = cec2013(11, dim=30).cost, cec2013(12, dim=30).cost
    assert plain.ops == rotated.ops
    assert plain.matrix_products == ()


@pytest.mark.parametrize(
    ("number", "sins", "pows", "sqrts", "exps"),
    [
        (7, 29, 30 + 29, 30 + 2 * 29, 0),
        (8, 30, 30, 30 + 1, 2),
        (9, 21 * 30, 30, 30, 0),
        (16, 0, 30, 0, 0),
        (22, 3 * 30, 0, 3 * 30 + 3, 3),
        (24, 30 + (30 + 4) + 21 * 30, 2 * 30, 3 * 30 + 3, 2 + 3),
    ],
)
def test_library_calls(number, sins, pows, sqrts, exps):
    ops = cec2013(number, dim=30).cost.ops
    assert (ops.sins, ops.pows, ops.sqrts, ops.exps) == (sins, pows, sqrts, exps)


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
    assert cec2013(number, dim=10).cost.matrix_products == products


def test_components_share_their_tables():
    centres, stretch, blending = 3 * 100, 100, 3 * 3
    assert cec2013(23, dim=100).cost.constant_bytes == 8 * (centres + stretch + blending)
