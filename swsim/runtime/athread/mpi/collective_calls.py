"""MPI's collectives that only move data."""

from collections.abc import Callable, Sequence
from functools import partial
from types import coroutine

from swsim.hardware.core import Operation
from swsim.runtime.athread.library import Int
from swsim.runtime.athread.mpi.algorithms import MpiCollective
from swsim.runtime.athread.mpi.constants import IN_PLACE
from swsim.runtime.athread.mpi.datatypes import MpiBuffer
from swsim.runtime.athread.mpi.handles import MpiCommunicator
from swsim.runtime.athread.mpi.world import MpiCall, checked_count, mpi_call

_Own = tuple[int, int, int]
"""The address, count and datatype of a rank's own part, which may be MPI_IN_PLACE."""
_Blocks = Callable[[MpiCall, int], list[MpiBuffer]]
"""Gives a buffer for each of so many ranks. Where MPI ignores the arguments, it is not called."""


@mpi_call("MPI_Bcast", is_priced=False)
@coroutine
def _broadcast(
    call: MpiCall, address: int, count: Int, datatype: Int, root: Int, comm: MpiCommunicator
) -> Operation[None]:
    buffer, collective = call.buffer(address, count, datatype), MpiCollective(call, comm, root)
    data = yield from collective.broadcast(buffer.read(call.thread) if comm.rank == root else b"")
    if comm.rank != root:
        buffer.write(call.thread, data, f" from {comm.name_of(root)}")


# fmt: off


@mpi_call("MPI_Gather", is_priced=False)
def _gather_even(
    call: MpiCall, out: int, out_count: Int, out_type: Int, into: int, in_count: Int, in_type: Int,
    root: Int, comm: MpiCommunicator,
) -> Operation[None]:
    blocks = partial(_even, into, in_count, in_type)
    return _gather(call, (out, out_count, out_type), blocks, root, comm)


@mpi_call("MPI_Gatherv", is_priced=False)
def _gather_varied(
    call: MpiCall, out: int, out_count: Int, out_type: Int,
    into: int, counts: int, places: int, in_type: Int, root: Int, comm: MpiCommunicator,
) -> Operation[None]:
    blocks = partial(_varied, into, counts, places, in_type)
    return _gather(call, (out, out_count, out_type), blocks, root, comm)


@mpi_call("MPI_Allgather", is_priced=False)
def _all_gather_even(
    call: MpiCall, out: int, out_count: Int, out_type: Int, into: int, in_count: Int, in_type: Int,
    comm: MpiCommunicator,
) -> Operation[None]:
    blocks = partial(_even, into, in_count, in_type)
    return _gather(call, (out, out_count, out_type), blocks, None, comm)


@mpi_call("MPI_Allgatherv", is_priced=False)
def _all_gather_varied(
    call: MpiCall, out: int, out_count: Int, out_type: Int,
    into: int, counts: int, places: int, in_type: Int, comm: MpiCommunicator,
) -> Operation[None]:
    blocks = partial(_varied, into, counts, places, in_type)
    return _gather(call, (out, out_count, out_type), blocks, None, comm)


@mpi_call("MPI_Scatter", is_priced=False)
def _scatter_even(
    call: MpiCall, out: int, out_count: Int, out_type: Int, into: int, in_count: Int, in_type: Int,
    root: Int, comm: MpiCommunicator,
) -> Operation[None]:
    blocks = partial(_even, out, out_count, out_type)
    return _scatter(call, blocks, (into, in_count, in_type), root, comm)


@mpi_call("MPI_Scatterv", is_priced=False)
def _scatter_varied(
    call: MpiCall, out: int, counts: int, places: int, out_type: Int,
    into: int, in_count: Int, in_type: Int, root: Int, comm: MpiCommunicator,
) -> Operation[None]:
    blocks = partial(_varied, out, counts, places, out_type)
    return _scatter(call, blocks, (into, in_count, in_type), root, comm)


@mpi_call("MPI_Alltoall", is_priced=False)
def _all_to_all_even(
    call: MpiCall, out: int, out_count: Int, out_type: Int, into: int, in_count: Int, in_type: Int,
    comm: MpiCommunicator,
) -> Operation[None]:
    targets = _even(into, in_count, in_type, call, comm.size)
    sources = targets if out == IN_PLACE else _even(out, out_count, out_type, call, comm.size)
    return _all_to_all(call, sources, targets, comm)


@mpi_call("MPI_Alltoallv", is_priced=False)
def _all_to_all_varied(
    call: MpiCall, out: int, out_counts: int, out_places: int, out_type: Int,
    into: int, in_counts: int, in_places: int, in_type: Int, comm: MpiCommunicator,
) -> Operation[None]:
    sources = targets = _varied(into, in_counts, in_places, in_type, call, comm.size)
    if out != IN_PLACE:
        sources = _varied(out, out_counts, out_places, out_type, call, comm.size)
    return _all_to_all(call, sources, targets, comm)


# fmt: on


@coroutine
def _gather(
    call: MpiCall, own: _Own, blocks: _Blocks, root: int | None, comm: MpiCommunicator
) -> Operation[None]:
    """To every rank, if there is no root."""
    collective = MpiCollective(call, comm, root)
    targets = blocks(call, comm.size) if root in (None, comm.rank) else []
    source = targets[comm.rank] if targets and own[0] == IN_PLACE else call.buffer(*own)
    gather = collective.all_gather if root is None else collective.gather
    parts = yield from gather(source.read(call.thread))
    if targets:
        _fill(call, targets, parts, comm)


@coroutine
def _scatter(
    call: MpiCall, blocks: _Blocks, own: _Own, root: int, comm: MpiCommunicator
) -> Operation[None]:
    collective = MpiCollective(call, comm, root)
    sources = blocks(call, comm.size) if comm.rank == root else []
    target = None if sources and own[0] == IN_PLACE else call.buffer(*own)
    part = yield from collective.scatter([each.read(call.thread) for each in sources], len)
    if target:
        target.write(call.thread, part, f" from {comm.name_of(root)}")


@coroutine
def _all_to_all(
    call: MpiCall, sources: Sequence[MpiBuffer], targets: Sequence[MpiBuffer], comm: MpiCommunicator
) -> Operation[None]:
    parts = [source.read(call.thread) for source in sources]
    _fill(call, targets, (yield from MpiCollective(call, comm).all_to_all(parts)), comm)


def _fill(
    call: MpiCall, targets: Sequence[MpiBuffer], parts: Sequence[bytes], comm: MpiCommunicator
) -> None:
    for rank, (target, part) in enumerate(zip(targets, parts, strict=True)):
        target.write(call.thread, part, f" from {comm.name_of(rank)}")


def _even(address: int, count: int, datatype: int, call: MpiCall, ranks: int) -> list[MpiBuffer]:
    kind = call.buffer(address, count, datatype).datatype
    step_bytes = count * kind.extent_bytes
    return [MpiBuffer(address + rank * step_bytes, count, kind) for rank in range(ranks)]


def _varied(
    address: int, counts: int, places: int, datatype: int, call: MpiCall, ranks: int
) -> list[MpiBuffer]:
    kind = call.buffer(address, 0, datatype).datatype
    return [
        MpiBuffer(address + place * kind.extent_bytes, checked_count(count), kind)
        for count, place in zip(call.ints(counts, ranks), call.ints(places, ranks), strict=True)
    ]
