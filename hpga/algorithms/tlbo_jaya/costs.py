"""The operations that a plain C version of each equation would execute."""

from dataclasses import dataclass

from hpga.algorithms.costs import COMPARE_VALUES, DRAW, OPEN_STREAM
from hpga.algorithms.ldm_plan import FLOAT_BYTES
from swsim import Ops


@dataclass(frozen=True)
class EquationCosts:
    initialise: Ops
    copy_point: Ops
    share_of_mean: Ops
    teach: Ops
    learn: Ops
    jaya: Ops


def equation_costs(dim: int) -> EquationCosts:
    # Each variable has its own draws, so the loops are scalar. A turn has its control, loads two
    # bounds and compares with each, and stores the result.
    turn = Ops(int_ops=3, accesses=3)
    copy_point = Ops(vector_bytes=2 * dim * FLOAT_BYTES)

    def loop(draws: int, loads: int, flops: int) -> Ops:
        return OPEN_STREAM + (turn + DRAW * draws + Ops(accesses=loads, flops=flops)) * dim

    return EquationCosts(
        initialise=loop(draws=1, loads=0, flops=2),
        copy_point=copy_point,
        share_of_mean=copy_point + Ops(vector_flops=dim),
        # The teaching factor is rounded; two fused multiply-adds.
        teach=loop(draws=2, loads=3, flops=3),
        learn=COMPARE_VALUES + loop(draws=1, loads=2, flops=2),
        # abs, two differences and two fused multiply-adds.
        jaya=loop(draws=2, loads=3, flops=5),
    )
