"""The objective's data in the LDM: what fits there, and how the rest streams through.

One planner serves both engines, and refuses a run before it starts. Constant problem data is the
one thing that does not really move: its LDM space and its transfers are simulated, on zeros, and
the value comes from the shared objective.
"""

import math
from collections import Counter
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass
from typing import Final

import numpy as np

from hpga.evolution.wire import Record
from hpga.problems.objective import Objective
from swsim import Cpe, InputError, Machine, Mpe, Ops
from swsim.internal import CoreKind, Cost, aligned, price, spend, whole_cycles

FLOAT_BYTES: Final = 8
# The same on every machine, so that a wider vector adds no bytes to a transfer or a message.
_STORED_UNIT_BYTES: Final = 32

# A matrix may stay only if the others can still stream in about this many tiles. Each further
# tile costs a DMA start-up, which would soon eat the gain.
_MAX_TILES_BESIDE_RESIDENTS: Final = 8


@dataclass(frozen=True)
class LdmPlan:
    """How every CPE divides its LDM between the algorithm and the objective."""

    sizes: dict[str, int]
    """Bytes for each purpose, the same on every CPE."""
    constant_bytes: int
    """What is loaded once: the problem's constants, the maths tables and resident matrices."""
    resident: frozenset[int]
    """The matrices that stay in the LDM."""
    tile_rows: int
    """The others stream through two tiles of this many rows. Zero if there are none."""
    tile_bytes: int
    """Of one tile. Like `constant_bytes`, it is without the LDM's padding."""


NO_LDM: Final = LdmPlan({}, 0, frozenset(), 0, 0)


def plan_ldm(machine: Machine, objective: Objective, own_sizes: Mapping[str, int]) -> LdmPlan:
    """Fit an objective beside the algorithm's own buffers.

    `own_sizes` gives their bytes by purpose, already padded. The matrices that are used most stay
    resident. Raises InputError, with a table of the sizes, if even one row at a time cannot fit.
    """
    cost, dim, padded = objective.cost, objective.dim, padding(machine)
    ops = cost.ops
    tables = sum(map(bool, (ops.exps + ops.pows, ops.logs + ops.pows, ops.sins)))
    constants = {
        "problem constants": cost.constant_bytes,
        "maths tables": tables * machine.cpe.math_table_bytes if tables else 0,
    }
    sizes = {**own_sizes, "work vectors": padded(cost.scratch_bytes)}
    sizes |= {purpose: padded(size) for purpose, size in constants.items()}
    room = machine.cpe.ldm_bytes - sum(sizes.values())
    by_use = [matrix for matrix, _ in Counter(cost.matrix_products).most_common()]
    row_bytes, matrix_bytes = dim * FLOAT_BYTES, padded(dim * dim * FLOAT_BYTES)

    residents, tile_rows = len(by_use), 0
    if residents and residents * matrix_bytes > room:
        wanted_rows = math.ceil(dim / _MAX_TILES_BESIDE_RESIDENTS)
        residents = max(0, (room - 2 * padded(wanted_rows * row_bytes)) // matrix_bytes)
        half = (room - residents * matrix_bytes) // 2
        fitting = (rows for rows in range(dim, 0, -1) if padded(rows * row_bytes) <= half)
        tile_rows = next(fitting, 1)
    tile_bytes = stored_bytes(tile_rows * row_bytes, machine)
    sizes |= {"resident matrices": residents * matrix_bytes, "matrix tiles": 2 * padded(tile_bytes)}
    sizes = {purpose: size for purpose, size in sizes.items() if size}
    if sum(sizes.values()) > machine.cpe.ldm_bytes:
        raise _too_large(machine, objective, sizes)
    loaded = *constants.values(), *[dim * row_bytes] * residents
    constant_bytes = sum(stored_bytes(size, machine) for size in loaded)
    return LdmPlan(sizes, constant_bytes, frozenset(by_use[:residents]), tile_rows, tile_bytes)


def stored_bytes(size_bytes: int, machine: Machine) -> int:
    """The size of an array in main memory, and so in a transfer or a message."""
    return aligned(size_bytes, math.lcm(_STORED_UNIT_BYTES, machine.dma.alignment_bytes))


def padding(machine: Machine) -> Callable[[int], int]:
    """A function that gives the room which an array takes in the LDM: whole vectors."""
    return lambda size_bytes: aligned(stored_bytes(size_bytes, machine), machine.cpe.vector_bytes)


def _too_large(machine: Machine, objective: Objective, sizes: Mapping[str, int]) -> InputError:
    lines = [
        f"{objective.name} at dim = {objective.dim} needs {sum(sizes.values()):,} bytes of LDM "
        f"on each CPE, and {machine.name} has {machine.cpe.ldm_bytes:,}:",
        *(f"  {size:>9,}  {purpose}" for purpose, size in sizes.items()),
        "Lower the dimension, raise machine.cpe.ldm_bytes, or shrink bit strings with wire=packed.",
    ]
    return InputError("\n".join(lines))


def evaluation_ops(objective: Objective, products: int) -> Ops:
    """One evaluation's arithmetic, with `products` of its matrix-vector products."""
    return objective.cost.ops + _product_ops(objective.dim, objective.dim) * products


def computing_cost(objective: Objective, ops: Ops, machine: Machine, core: CoreKind) -> Cost:
    """The price of `evaluation_ops`, plus any cycles that the objective declares outright."""
    priced = price(ops, machine, core)
    cycles = priced.cycles + whole_cycles(objective.cost.cycles)
    return Cost(cycles, cycles if objective.cost.is_assumed else priced.assumed_cycles, cycles)


def _product_ops(rows: int, dim: int) -> Ops:
    """Rows of a matrix times a vector: a load and a vector FMA, with the sums kept in registers."""
    return Ops(vector_flops=rows * dim, vector_bytes=rows * dim * FLOAT_BYTES, accesses=rows)


class ProblemData:
    """The problem's constants in main memory, and the order in which CPEs fetch them."""

    def __init__(self, mpe: Mpe, objective: Objective, plan: LdmPlan) -> None:
        dim, products, machine = objective.dim, objective.cost.matrix_products, mpe.machine
        self.objective, self.plan = objective, plan
        self.constants = mpe.alloc(plan.constant_bytes, np.uint8)
        resident_products = sum(matrix in plan.resident for matrix in products)
        self.resident_ops = evaluation_ops(objective, resident_products)
        """The part of an evaluation that needs no tile."""
        self.tiles: list[tuple[Record, Ops]] = []
        """Each tile that one evaluation streams, with the work on it."""
        if plan.tile_rows:
            tile_rows = [min(plan.tile_rows, dim - row) for row in range(0, dim, plan.tile_rows)]
            matrix = mpe.alloc((len(tile_rows), plan.tile_bytes), np.uint8)
            one_product = [
                (tile[: stored_bytes(rows * dim * FLOAT_BYTES, machine)], _product_ops(rows, dim))
                for tile, rows in zip(matrix, tile_rows, strict=True)
            ]
            self.tiles = one_product * (len(products) - resident_products)


class Evaluator:
    """One CPE's buffers for the problem's data. All CPEs need it at once, so it is broadcast."""

    def __init__(self, cpe: Cpe, data: ProblemData) -> None:
        self._cpe, self._data = cpe, data
        self._constants = cpe.ldm.alloc(data.plan.constant_bytes, np.uint8)
        self._tiles = [cpe.ldm.alloc(data.plan.tile_bytes, np.uint8) for _ in range(2)]
        cpe.ldm.alloc(data.plan.sizes.get("work vectors", 0), np.uint8)

    async def load_constants(self) -> None:
        """Fetch all that stays resident. Every CPE must call this, once after each spawn."""
        if self._constants.size:
            await self._cpe.dma_get(self._data.constants, self._constants, mode="broadcast")

    async def spend_evaluation(self, computes: bool = True) -> None:
        """Spend the time of one evaluation. The caller computes the value.

        Matrices that are not resident stream through two tiles: one is used while the other fills.
        A CPE with nothing to compute passes False, since it must still join the broadcasts.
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
            await spend(cpe, self.resident_cost())

    def resident_cost(self) -> Cost:
        """The price of the part of an evaluation that needs no tile."""
        data = self._data
        return computing_cost(data.objective, data.resident_ops, self._cpe.machine, "cpe")

    def _fetch(self, number: int) -> Awaitable[None]:
        source, _ = self._data.tiles[number]
        return self._cpe.dma_get(source, self._tiles[number % 2][: source.size], mode="broadcast")
