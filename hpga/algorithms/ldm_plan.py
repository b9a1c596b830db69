"""The one planner of the LDM: for both engines, and for refusing a run before it starts."""

import math
from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Final

from hpga.problems.objective import Objective
from swsim import InputError, Machine
from swsim.hardware.ldm import aligned

FLOAT_BYTES: Final = 8

# A matrix may stay only if the others can still stream in about this many tiles. Each further
# tile costs a DMA start-up, which would soon eat the gain.
_MAX_TILES_BESIDE_RESIDENTS: Final = 8


@dataclass(frozen=True)
class LdmPlan:
    sizes: dict[str, int]
    """Bytes for each purpose, the same on every CPE."""
    constant_bytes: int
    """What is loaded once: the problem's constants, the maths tables and resident matrices."""
    resident: frozenset[int]
    """The matrices that stay in the LDM."""
    tile_rows: int
    """The others stream through two tiles of this many rows. Zero if there are none."""
    tile_bytes: int


NO_LDM: Final = LdmPlan({}, 0, frozenset(), 0, 0)


def plan_ldm(machine: Machine, objective: Objective, own_sizes: Mapping[str, int]) -> LdmPlan:
    """Fit an objective beside the algorithm's own buffers, whose sizes are already aligned."""
    cost, dim, padded = objective.cost, objective.dim, padding(machine)
    ops = cost.ops
    tables = sum(map(bool, (ops.exps + ops.pows, ops.logs + ops.pows, ops.sins)))
    constants = {
        "problem constants": padded(cost.constant_bytes),
        "maths tables": padded(tables * machine.cpe.math_table_bytes),
    }
    sizes = {**own_sizes, "work vectors": padded(cost.scratch_bytes), **constants}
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
    tile_bytes = padded(tile_rows * row_bytes)
    sizes |= {"resident matrices": residents * matrix_bytes, "matrix tiles": 2 * tile_bytes}
    sizes = {purpose: size for purpose, size in sizes.items() if size}
    if sum(sizes.values()) > machine.cpe.ldm_bytes:
        raise _too_large(machine, objective, sizes)
    constant_bytes = sum(constants.values()) + residents * matrix_bytes
    return LdmPlan(sizes, constant_bytes, frozenset(by_use[:residents]), tile_rows, tile_bytes)


def padding(machine: Machine) -> Callable[[int], int]:
    """Rounds a size up to one that both the LDM and the DMA engine take whole."""
    unit = math.lcm(machine.cpe.vector_bytes, machine.dma.alignment_bytes)
    return lambda size_bytes: aligned(size_bytes, unit)


def _too_large(machine: Machine, objective: Objective, sizes: Mapping[str, int]) -> InputError:
    lines = [
        f"{objective.name} at dim = {objective.dim} needs {sum(sizes.values()):,} bytes of LDM "
        f"on each CPE, and {machine.name} has {machine.cpe.ldm_bytes:,}:",
        *(f"  {size:>9,}  {purpose}" for purpose, size in sizes.items()),
        "Lower the dimension, raise machine.cpe.ldm_bytes, or shrink bit strings with wire=packed.",
    ]
    return InputError("\n".join(lines))
