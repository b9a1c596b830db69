"""The time and the DMA traffic of one evaluation on every CPE at once.

Constant problem data is the one thing that does not really move: its LDM space and its transfers
are simulated, on zeros, and the value comes from the shared objective.
"""

from functools import cached_property

import numpy as np

from hpga.algorithms.ldm_plan import FLOAT_BYTES, LdmPlan, padding
from hpga.evolution.wire import Record
from hpga.problems.objective import Objective
from swsim import Cpe, Mpe, Ops
from swsim.machine.description import Machine
from swsim.machine.pricing import CoreKind, Cost, price, whole_cycles
from swsim.runtime.python.dma import Transfer
from swsim.runtime.python.processor import spend


def product_ops(rows: int, dim: int) -> Ops:
    """Rows of a matrix times a vector: a load and a vector FMA, with the sums kept in registers."""
    return Ops(vector_flops=rows * dim, vector_bytes=rows * dim * FLOAT_BYTES, accesses=rows)


def computing_cost(objective: Objective, products: int, machine: Machine, core: CoreKind) -> Cost:
    """One evaluation's arithmetic, with so many of its matrix products."""
    cost = objective.cost
    priced = price(cost.ops + product_ops(objective.dim, objective.dim) * products, machine, core)
    cycles = priced.cycles + whole_cycles(cost.cycles)
    return Cost(cycles, cycles if cost.is_assumed else priced.assumed_cycles, cycles)


class ProblemData:
    """The problem's constants in main memory, and the order in which CPEs fetch them."""

    def __init__(self, mpe: Mpe, objective: Objective, plan: LdmPlan) -> None:
        dim, products, padded = objective.dim, objective.cost.matrix_products, padding(mpe.machine)
        self.plan = plan
        self.constants = mpe.alloc(plan.constant_bytes, np.uint8)
        resident_products = sum(matrix in plan.resident for matrix in products)
        self._resident_work = objective, resident_products, mpe.machine
        self.tiles: list[tuple[Record, Ops]] = []
        if plan.tile_rows:
            tile_rows = [min(plan.tile_rows, dim - row) for row in range(0, dim, plan.tile_rows)]
            matrix = mpe.alloc((len(tile_rows), plan.tile_bytes), np.uint8)
            one_product = [
                (tile[: padded(rows * dim * FLOAT_BYTES)], product_ops(rows, dim))
                for tile, rows in zip(matrix, tile_rows, strict=True)
            ]
            self.tiles = one_product * (len(products) - resident_products)

    @cached_property
    def resident_cost(self) -> Cost:
        """Priced when first paid, so that only the steps that evaluate depend on those prices."""
        return computing_cost(*self._resident_work, "cpe")


class Evaluator:
    """One CPE's side. All CPEs need the same data at the same time, so it is broadcast."""

    def __init__(self, cpe: Cpe, data: ProblemData) -> None:
        self._cpe, self._data = cpe, data
        self._constants = cpe.ldm.alloc(data.plan.constant_bytes, np.uint8)
        self._tiles = cpe.ldm.alloc((2, data.plan.tile_bytes), np.uint8)
        cpe.ldm.alloc(data.plan.sizes.get("work vectors", 0), np.uint8)

    async def load_constants(self) -> None:
        if self._constants.size:
            await self._cpe.dma_get(self._data.constants, self._constants, mode="broadcast")

    async def spend_evaluation(self, computes: bool = True) -> None:
        """Stream the matrices that are not resident, using one tile while the other fills.

        A CPE with nothing to compute must still take part in the broadcasts.
        """
        cpe, tiles = self._cpe, self._data.tiles
        if tiles:
            arriving = self._fetch(0)
        for number, (_, ops) in enumerate(tiles):
            await arriving
            if number + 1 < len(tiles):
                await cpe.sync()  # A broadcast overwrites every CPE's copy of the other tile.
                arriving = self._fetch(number + 1)
            if computes:
                await cpe.compute(ops=ops)
        if computes:
            await spend(cpe, self._data.resident_cost)

    def _fetch(self, number: int) -> Transfer:
        source, _ = self._data.tiles[number]
        return self._cpe.dma_get(source, self._tiles[number % 2, : source.size], mode="broadcast")
