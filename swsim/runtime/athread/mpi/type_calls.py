"""MPI's calls that build datatypes from others."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Final, NamedTuple

import numpy as np

from swsim.hardware.message_costs import Integers
from swsim.records.faults import BadCall
from swsim.runtime.athread.library import Int
from swsim.runtime.athread.mpi.constants import DATATYPE_NULL, UNDEFINED
from swsim.runtime.athread.mpi.datatypes import MpiDatatype, check_runs, joined
from swsim.runtime.athread.mpi.world import Count, MpiCall, checked_count, mpi_call

_NAME: Final = "a derived datatype"
_MOST_BYTES: Final = 2**56
"""Past any address, and far enough from 64 bits that NumPy's sums cannot wrap round."""


class _TypedBlocks(NamedTuple):
    """Some blocks of one older type: how many items each has, and its offset in bytes."""

    datatype: MpiDatatype
    counts: Integers
    offsets: Integers


@mpi_call("MPI_Type_contiguous")
def _contiguous(call: MpiCall, count: Count, old: Int, result: int) -> None:
    _add(call, result, [_blocks(call, old, [count], [0])])


@mpi_call("MPI_Type_vector")
def _vector(call: MpiCall, count: Count, length: Count, stride: Int, old: Int, result: int) -> None:
    stride_bytes = stride * call.rank.datatypes[old].extent_bytes
    _vector_in_bytes(call, count, length, stride_bytes, old, result)


@mpi_call("MPI_Type_create_hvector")
def _vector_in_bytes(
    call: MpiCall, count: Count, length: Count, stride_bytes: int, old: Int, result: int
) -> None:
    datatype = call.rank.datatypes[old]
    check_runs(count)
    _check_reach(max(count, 1) * stride_bytes, count * length * _reach_bytes(datatype))
    blocks = _TypedBlocks(datatype, np.full(count, length), np.arange(count) * stride_bytes)
    _add(call, result, [blocks])


@mpi_call("MPI_Type_indexed")
def _indexed(call: MpiCall, count: Count, lengths: int, places: int, old: Int, result: int) -> None:
    extent_bytes = call.rank.datatypes[old].extent_bytes
    offsets = [place * extent_bytes for place in call.ints(places, count)]
    _add(call, result, [_blocks(call, old, call.ints(lengths, count), offsets)])


@mpi_call("MPI_Type_create_struct")
def _struct(
    call: MpiCall, count: Count, lengths: int, offsets: int, types: int, result: int
) -> None:
    columns = call.ints(types, count), call.ints(lengths, count)
    members = zip(*columns, call.thread.unpack(f"{count}q", offsets), strict=True)
    parts = [_blocks(call, old, [length], [offset]) for old, length, offset in members]
    _add(call, result, parts, is_padded=True)


@mpi_call("MPI_Type_create_resized")
def _resized(call: MpiCall, old: Int, lower_bound: int, extent_bytes: int, result: int) -> None:
    _check_reach(lower_bound, extent_bytes)
    new = replace(call.rank.datatypes[old], name=_NAME, is_committed=False, is_resized=True)
    new.lower_bound, new.extent_bytes = lower_bound, extent_bytes
    call.store(result, call.rank.datatypes.add(new))


@mpi_call("MPI_Type_commit")
def _commit(call: MpiCall, address: int) -> None:
    call.rank.datatypes[call.ints(address, 1)[0]].is_committed = True


@mpi_call("MPI_Type_free")
def _free(call: MpiCall, address: int) -> None:
    call.rank.datatypes.remove(*call.ints(address, 1))
    call.store(address, DATATYPE_NULL)


@mpi_call("MPI_Type_size")
def _size(call: MpiCall, datatype: Int, result: int) -> None:
    size_bytes = call.rank.datatypes[datatype].size_bytes
    call.store(result, size_bytes if size_bytes < 2**31 else UNDEFINED)


@mpi_call("MPI_Type_get_extent")
def _extent(call: MpiCall, handle: Int, lower_bound: int, extent: int) -> None:
    datatype = call.rank.datatypes[handle]
    call.thread.pack("q", lower_bound, datatype.lower_bound)
    call.thread.pack("q", extent, datatype.extent_bytes)


@mpi_call("MPI_Get_address", needs_init=False)
def _address(call: MpiCall, address: int, result: int) -> None:
    call.thread.pack("q", result, address)


def _blocks(call: MpiCall, old: int, counts: Sequence[int], offsets: Sequence[int]) -> _TypedBlocks:
    datatype = call.rank.datatypes[old]
    _check_reach(sum(map(checked_count, counts)) * _reach_bytes(datatype), *offsets)
    return _TypedBlocks(datatype, np.array(counts, np.int64), np.array(offsets, np.int64))


def _reach_bytes(datatype: MpiDatatype) -> int:
    return max(abs(datatype.extent_bytes), datatype.size_bytes)


def _check_reach(*distances: int) -> None:
    if (farthest := max(map(abs, distances))) > _MOST_BYTES:
        raise BadCall(f"the datatype reaches over {farthest:,} bytes, which is past any memory")


def _add(
    call: MpiCall, result: int, parts: Sequence[_TypedBlocks], is_padded: bool = False
) -> None:
    parts = [part for part in parts if part.counts.any()]
    empty = np.zeros(0, np.int64)
    runs, total = [(empty, empty)], 0
    for datatype, counts, offsets in parts:
        runs.append(datatype.runs(offsets, counts))
        check_runs(total := total + len(runs[-1][0]))
    starts, lengths = joined(*map(np.concatenate, zip(*runs, strict=True)))
    # Bounds that the program has set override those of any other part.
    resized = [part for part in parts if part.datatype.is_resized]
    bounds = [bound for part in resized or parts for bound in _bounds(part)] or [0]
    low, extent_bytes = min(bounds), max(bounds) - min(bounds)
    alignment_bytes = max((part.datatype.alignment_bytes for part in parts), default=1)
    if is_padded and not resized:
        extent_bytes += -extent_bytes % alignment_bytes
    elements = {part.datatype.element for part in parts}
    element = elements.pop() if len(elements) == 1 else None
    new = MpiDatatype(_NAME, starts, lengths, low, extent_bytes, alignment_bytes, element)
    new.is_resized = bool(resized)
    call.store(result, call.rank.datatypes.add(new))


def _bounds(blocks: _TypedBlocks) -> tuple[int, int]:
    datatype, counts, offsets = blocks
    firsts = offsets[counts > 0] + datatype.lower_bound
    ends = np.r_[firsts, firsts + counts[counts > 0] * datatype.extent_bytes]
    return int(ends.min()), int(ends.max())
