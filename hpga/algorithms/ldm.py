"""The plan of a CPE's LDM: where everything lies, and which constant data streams through.

One planner serves both engines, and refuses a run before it starts. From the lowest address up:

    settings, constants, resident tables     loaded by one broadcast
    the algorithm's kept buffers             such as the cell's own individual
    its passing buffers, such as neighbours  and in the same room, an evaluation's point and tiles
    any buffers of the offload, the stack, and the coefficients of the maths routines
"""

import math
from bisect import bisect_left
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Final, NamedTuple

import numpy as np

from hpga.problems.objective import ConstantTable, EvaluationCode, EvaluationCost, Objective
from hpga.routines import built_vector_bytes
from swsim import InputError, Machine
from swsim.internal import OpCosts, aligned

FLOAT_BYTES: Final = 8
# The sizes of hpga/routines: a Cell, a Table, and the coefficients with their alignment.
CELL_BYTES, TABLE_BYTES, _MATHS_BYTES = 304, 24, 272
_WAYS: Final = 5
# The deepest frames of any algorithm, up to its objective; and what a worker of the offload adds.
_STACK_BYTES, _STACK_VECTORS, _WORKER_STACK_BYTES = 352, 2, 128
# The same on every machine, so that a wider vector adds no bytes to a transfer or a message.
_STORED_UNIT_BYTES: Final = 32
_MAX_TILE_BYTES: Final = 2**23
"""A DMA descriptor's size has 24 bits."""

# A table may stay only if the others can still stream in about this many tiles. Each further
# tile costs a DMA start-up, which would soon eat the gain.
_MAX_TILES_BESIDE_RESIDENTS: Final = 8
_TILE_PURPOSES: Final = {"matrices": "matrix tiles"}


@dataclass(frozen=True)
class Evaluation:
    """What it takes to get from a record to its value."""

    dim: int
    code: EvaluationCode | None
    cost: EvaluationCost
    packed_bytes: int | None = None
    """For the bits of a chromosome that has a byte for each. None if the genes are the point."""
    grid: ConstantTable | None = None

    @property
    def tables(self) -> list[ConstantTable]:
        """By their numbers in `cell->tables`. The grid's is first, even if it is empty."""
        own = self.code.tables if self.code else filter(None, [self.cost.data])
        return [self.grid or ConstantTable("bounds", 0, 0, partial(np.zeros, 0)), *own]

    @property
    def reads(self) -> list[int]:
        """The numbers of the tables that the routines read, in turn."""
        own = [1 + number for number in self.code.reads] if self.code else []
        return [0, *own] if self.grid else own


class Buffer(NamedTuple):
    """A part of the LDM. Its name is that of the field of `Cell` that points to it, if one does."""

    name: str
    purpose: str
    size_bytes: int


@dataclass(frozen=True)
class Needs:
    """What an algorithm asks of the LDM."""

    evaluation: Evaluation
    slot_bytes: int = 0
    """From one record to the next, where several lie together."""
    rule_bytes: int = 0
    kept: Sequence[Buffer] = ()
    passing: Sequence[Buffer] = ()
    """These hold nothing of worth during an evaluation."""
    rule_purpose: str = "settings"
    outside: Mapping[str, int] = field(default_factory=dict)
    """Bytes by purpose, which someone else allocates."""


@dataclass(frozen=True)
class LdmPlan:
    """How every CPE divides its LDM between the algorithm and the objective."""

    sizes: dict[str, int]
    """Bytes for each purpose. What an evaluation borrows from a passing buffer counts there."""
    needs: Needs
    places: Mapping[str, slice]
    """Of each buffer, by name. A resident table is "table N"."""
    loaded_bytes: int
    arena_bytes: int
    """All but the stack, the maths routines' coefficients and what is outside."""
    tile_rows: Mapping[int, int]
    """For each table that streams, by its number."""


NO_LDM: Final = LdmPlan({}, Needs(Evaluation(0, None, EvaluationCost())), {}, 0, 0, {})


def plan_ldm(machine: Machine, objective: Objective, needs: Needs) -> LdmPlan:
    """Keep the tables that are read most, and stream the others in the largest tiles that fit.

    Raises InputError, with a table of the sizes, if even one row at a time cannot fit.
    """
    evaluation, ldm_bytes = needs.evaluation, machine.cpe.ldm_bytes
    tables, reads = evaluation.tables, Counter(evaluation.reads)
    read = sorted(reads.keys() | ({1} if evaluation.cost.data else set()))
    row_bytes = {number: stored_bytes(tables[number].row_bytes, machine) for number in read}

    def fits(streamed: Sequence[int], tile_bytes: int) -> bool:
        return sum(_laid_out(machine, needs, streamed, tile_bytes).sizes.values()) <= ldm_bytes

    def largest_of(streamed: Sequence[int], tiles: float) -> int:
        sizes = (math.ceil(tables[n].rows / tiles) * row_bytes[n] for n in streamed)
        return min(max(sizes, default=0), _MAX_TILE_BYTES)

    streamed = [] if fits([], 0) else read
    for number in sorted(streamed, key=lambda n: (-reads[n], tables[n].rows * row_bytes[n])):
        others = [other for other in streamed if other != number]
        if fits(others, largest_of(others, _MAX_TILES_BESIDE_RESIDENTS)):
            streamed = others
    least_bytes = max((row_bytes[number] for number in streamed), default=0)
    sizes = range(least_bytes, largest_of(streamed, 1) + 1, stored_bytes(1, machine))
    fitting = bisect_left(sizes, True, key=lambda size: not fits(streamed, size))
    plan = _laid_out(machine, needs, streamed, sizes[max(0, fitting - 1)] if sizes else least_bytes)
    if sum(plan.sizes.values()) > ldm_bytes:
        raise _too_large(machine, objective, plan)
    return plan


def block_bytes(length: int, core: OpCosts) -> int:
    """For an array of doubles that loops go through in blocks, and may read one vector past."""
    lanes = built_vector_bytes(core) // FLOAT_BYTES
    return max(aligned(length, _WAYS * lanes) + lanes, aligned(length, 8)) * FLOAT_BYTES


def stored_bytes(size_bytes: int, machine: Machine) -> int:
    """The size of an array in main memory, and so in a transfer or a message."""
    return aligned(size_bytes, math.lcm(_STORED_UNIT_BYTES, machine.dma.alignment_bytes))


def padding(machine: Machine) -> Callable[[int], int]:
    """A function that gives the room which an array takes in the LDM: whole vectors."""
    unit_bytes = math.lcm(stored_bytes(1, machine), built_vector_bytes(machine.cpe))
    return lambda size_bytes: aligned(size_bytes, unit_bytes)


def loaded_buffers(machine: Machine, needs: Needs, streamed: Sequence[int]) -> list[Buffer]:
    """The settings and the constant data that stay."""
    evaluation, tables = needs.evaluation, needs.evaluation.tables
    constants = evaluation.code.constants if evaluation.code else b""
    return [
        Buffer(
            "cell", "settings", CELL_BYTES + len(tables) * TABLE_BYTES + len(evaluation.reads) + 1
        ),
        Buffer("rule", needs.rule_purpose, needs.rule_bytes),
        Buffer("constants", "problem constants", len(constants)),
        *(
            Buffer(f"table {n}", f"resident {purpose}", rows * stored_bytes(row_bytes, machine))
            for n, (purpose, rows, row_bytes) in enumerate(map(_shape, tables))
            if n not in streamed and (n in evaluation.reads or not evaluation.code)
        ),
    ]


def scratch_buffers(
    evaluation: Evaluation, core: OpCosts, tile_bytes: int = 0, tile_purpose: str = ""
) -> list[Buffer]:
    """Those of an evaluation. Loops read past a tile, so a work vector follows each."""
    lengths = (*(evaluation.code.work_lengths if evaluation.code else ()), 0, 0, 0)
    work = [
        Buffer(f"work {n}", "work vectors", length and block_bytes(length, core))
        for n, length in enumerate(lengths[:3])
    ]
    tiles = [Buffer(f"tiles {n}", tile_purpose, tile_bytes) for n in range(2)]
    decoding = []
    if evaluation.packed_bytes is not None:
        decoding = [
            Buffer("point", "point", block_bytes(evaluation.dim, core)),
            Buffer("packed_bits", "point", evaluation.packed_bytes),
        ]
    return [*decoding, work[2], tiles[0], work[1], tiles[1], work[0]]


def _shape(table: ConstantTable) -> tuple[str, int, int]:
    return table.purpose, table.rows, table.row_bytes


def _library_bytes(machine: Machine, cost: EvaluationCost) -> int:
    """Stated operations are priced as calls of the maths library, whose tables stay in the LDM."""
    ops = cost.ops
    tables = sum(map(bool, (ops.exps + ops.pows, ops.logs + ops.pows, ops.sins)))
    return tables * machine.cpe.math_table_bytes if tables else 0


def _laid_out(machine: Machine, needs: Needs, streamed: Sequence[int], room_bytes: int) -> LdmPlan:
    """With tiles of at most `room_bytes`, each table being cut as evenly as it can be."""
    evaluation, padded, tables = needs.evaluation, padding(machine), needs.evaluation.tables
    tile_rows, tile_bytes = {}, 0
    for number in streamed:
        rows, row_bytes = tables[number].rows, stored_bytes(tables[number].row_bytes, machine)
        tile_rows[number] = math.ceil(rows / math.ceil(rows / max(1, room_bytes // row_bytes)))
        tile_bytes = max(tile_bytes, tile_rows[number] * row_bytes)
    purpose = tables[max(streamed, default=0)].purpose
    scratch = scratch_buffers(
        evaluation, machine.cpe, tile_bytes, _TILE_PURPOSES.get(purpose, f"tiles of {purpose}")
    )
    places: dict[str, slice] = {}
    sizes: dict[str, int] = dict(needs.outside)

    def place(
        buffers: Sequence[Buffer], start: int, paid_to: int, pad: Callable[[int], int]
    ) -> int:
        for name, purpose, size_bytes in buffers:
            places[name], end = slice(start, start + size_bytes), start + pad(size_bytes)
            if size_bytes:
                sizes[purpose] = sizes.get(purpose, 0) + max(0, end - max(start, paid_to))
            start = end
        return start

    stored = partial(stored_bytes, machine=machine)
    library = Buffer("library", "maths tables", _library_bytes(machine, evaluation.cost))
    loaded_bytes = place([*loaded_buffers(machine, needs, streamed), library], 0, 0, stored)
    shared = place(needs.kept, loaded_bytes, 0, padded)
    passing_end = place(needs.passing, shared, 0, padded)
    end = max(passing_end, place(scratch, shared, passing_end, padded))
    spills = _STACK_VECTORS + (evaluation.code.stack_vectors if evaluation.code else 0)
    stack_bytes = _STACK_BYTES + spills * max(32, built_vector_bytes(machine.cpe))
    stack_bytes += _WORKER_STACK_BYTES if needs.outside else 0
    # The LDM's allocator pads to the machine's own width, however little of that is used.
    sizes["stack"] = stack_bytes + -end % machine.cpe.vector_bytes
    sizes["maths tables"] = sizes.get("maths tables", 0) + _MATHS_BYTES
    if evaluation.cost.working_bytes:
        sizes["objective's stack and variables"] = evaluation.cost.working_bytes
    return LdmPlan(sizes, needs, places, loaded_bytes, end, tile_rows)


def _too_large(machine: Machine, objective: Objective, plan: LdmPlan) -> InputError:
    lines = [
        f"{objective.name} at dim = {objective.dim} needs {sum(plan.sizes.values()):,} bytes "
        f"of LDM on each CPE, and {machine.name} has {machine.cpe.ldm_bytes:,}:",
        *(f"  {size:>9,}  {purpose}" for purpose, size in plan.sizes.items() if size),
        "Lower the dimension, raise machine.cpe.ldm_bytes, or shrink bit strings with wire=packed.",
    ]
    return InputError("\n".join(lines))
