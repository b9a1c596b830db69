"""`Block`: a tile of points turned on its side, so that block[i] is coordinate i of them all.

Like the functions of `lanes`, these exist only in compiled code, and check no index.
"""

import operator
from collections.abc import Callable
from typing import Any, Protocol

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, register_model

from hpga.problems.objective import Floats
from hpga.problems.simd.lanes import LANES, VECTOR, WIDTH, Lanes, define


class Block(Protocol):
    """A sequence of `Lanes`, one for each coordinate of a tile of `WIDTH` points."""

    def __len__(self) -> int: ...
    def __getitem__(self, i: int) -> Lanes: ...
    def __setitem__(self, i: int, lanes: Lanes) -> None: ...


class BlockType(types.Type):  # type: ignore[misc]
    """Numba's type for `Block`."""


_BLOCK = BlockType("Block")
_VECTOR_BYTES = 8 * WIDTH
_FIELDS = {
    "owner": types.MemInfoPointer(types.voidptr),  # Numba frees the memory through this.
    "data": types.CPointer(LANES),
    "length": types.intp,
}
register_model(BlockType)(
    lambda manager, kind: models.StructModel(manager, kind, list(_FIELDS.items()))
)


def _field(builder: Any, block: Any, name: str) -> Any:
    return builder.extract_value(block, list(_FIELDS).index(name))


def _address(builder: Any, block: Any, i: Any) -> Any:
    return builder.gep(_field(builder, block, "data"), [i], inbounds=True)


def _store(builder: Any, block: Any, i: Any, lanes: Any) -> None:
    builder.store(lanes, _address(builder, block, i))


define(len, types.intp(_BLOCK), lambda builder, block: _field(builder, block, "length"))
define(
    operator.getitem,
    LANES(_BLOCK, types.intp),
    lambda builder, block, i: builder.load(_address(builder, block, i)),
)
define(operator.setitem, types.none(_BLOCK, types.intp, LANES), _store)


def _new_block(_typing: Any, _dim: Any) -> Any:
    """new_block(dim): an unfilled block, aligned so that no vector straddles two cache lines."""

    def emit(context: Any, builder: Any, _signature: Any, operands: Any) -> Any:
        (dim,) = operands
        size = builder.mul(dim, dim.type(_VECTOR_BYTES))
        owner = context.nrt.meminfo_alloc_aligned(builder, size, _VECTOR_BYTES)
        data = builder.bitcast(context.nrt.meminfo_data(builder, owner), VECTOR.as_pointer())
        return cgutils.make_anonymous_struct(builder, [owner, data, dim])

    return _BLOCK(types.intp), emit


def _lane_addresses(
    context: Any, builder: Any, kind: Any, array: Any, first: Any, *rest: Any
) -> Any:
    """Yield each lane with the address of array[first + lane, *rest].

    Lanes beyond the end repeat the last row, so a short tile needs no code of its own.
    """
    view = context.make_array(kind)(context, builder, array)
    last = builder.sub(builder.extract_value(view.shape, 0), first.type(1))
    for lane in range(WIDTH):
        row = builder.add(first, first.type(lane))
        row = builder.select(builder.icmp_signed("<", row, last), row, last)
        address = cgutils.get_item_pointer(context, builder, kind, view, [row, *rest])
        yield ir.IntType(32)(lane), address


def _gather(_typing: Any, rows: Any, _first: Any, _column: Any) -> Any:
    """gather(rows, first, column): one column of the tile that starts at row `first`."""

    def emit(context: Any, builder: Any, _signature: Any, operands: Any) -> Any:
        lanes = VECTOR(None)
        for lane, address in _lane_addresses(context, builder, rows, *operands):
            lanes = builder.insert_element(lanes, builder.load(address), lane)
        return lanes

    return LANES(rows, types.intp, types.intp), emit


def _scatter(_typing: Any, values: Any, _first: Any, _lanes: Any) -> Any:
    """scatter(values, first, lanes): write the results of the tile that starts at `first`."""

    def emit(context: Any, builder: Any, _signature: Any, operands: Any) -> Any:
        array, first, lanes = operands
        for lane, address in _lane_addresses(context, builder, values, array, first):
            builder.store(builder.extract_element(lanes, lane), address)
        return context.get_dummy_value()

    return types.none(values, types.intp, LANES), emit


new_block: Callable[[int], Block] = intrinsic(_new_block)
gather: Callable[[Floats, int, int], Lanes] = intrinsic(_gather)
scatter: Callable[[Floats, int, Lanes], None] = intrinsic(_scatter)
