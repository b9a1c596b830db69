"""MPI's reductions and scans, and the operators that a program makes."""

from collections.abc import Sequence
from itertools import accumulate, pairwise
from types import coroutine

from swsim.hardware.core import Operation
from swsim.records.faults import BadCall
from swsim.runtime.athread.library import Int
from swsim.runtime.athread.mpi.algorithms import MpiCollective
from swsim.runtime.athread.mpi.combining import MpiCombiner, mpi_reduction
from swsim.runtime.athread.mpi.constants import IN_PLACE, OP_NULL
from swsim.runtime.athread.mpi.handles import MpiCommunicator
from swsim.runtime.athread.mpi.operators import MpiOperator
from swsim.runtime.athread.mpi.world import MpiCall, checked_count, mpi_call

# fmt: off


@mpi_reduction("MPI_Reduce")
@coroutine
def _reduce(
    call: MpiCall, out: int, into: int, count: Int, datatype: Int, operator: Int,
    root: Int, comm: MpiCommunicator,
) -> Operation[None]:
    collective, combine = MpiCollective(call, comm, root), MpiCombiner(call, operator, datatype)
    data = _own_data(call, out, into if comm.rank == root else out, count, datatype)
    data = yield from collective.reduce(data, combine, combine.operator.commutes)
    if comm.rank == root:
        call.buffer(into, count, datatype).write(call.thread, data)


# fmt: on


@mpi_reduction("MPI_Allreduce")
@coroutine
def _all_reduce(
    call: MpiCall, out: int, into: int, count: Int, kind: Int, operator: Int, comm: MpiCommunicator
) -> Operation[None]:
    combine, data = MpiCombiner(call, operator, kind), _own_data(call, out, into, count, kind)
    data = yield from MpiCollective(call, comm).all_reduce(data, combine)
    call.buffer(into, count, kind).write(call.thread, data)


@mpi_reduction("MPI_Scan", "MPI_Exscan")
@coroutine
def _scan(
    call: MpiCall, out: int, into: int, count: Int, kind: Int, operator: Int, comm: MpiCommunicator
) -> Operation[None]:
    combine, data = MpiCombiner(call, operator, kind), _own_data(call, out, into, count, kind)
    result = yield from MpiCollective(call, comm).scan(data, combine, call.name == "MPI_Exscan")
    if result is not None:
        call.buffer(into, count, kind).write(call.thread, result)


@mpi_reduction("MPI_Reduce_scatter")
def _reduce_scatter_varied(
    call: MpiCall, out: int, into: int, counts: int, kind: Int, operator: Int, comm: MpiCommunicator
) -> Operation[None]:
    return _reduce_scatter(call, out, into, call.ints(counts, comm.size), kind, operator, comm)


@mpi_reduction("MPI_Reduce_scatter_block")
def _reduce_scatter_even(
    call: MpiCall, out: int, into: int, count: Int, kind: Int, operator: Int, comm: MpiCommunicator
) -> Operation[None]:
    return _reduce_scatter(call, out, into, [count] * comm.size, kind, operator, comm)


@mpi_call("MPI_Op_create")
def _create(call: MpiCall, function: int, commutes: Int, result: int) -> None:
    if call.thread.code.entry("mpe", function) is None:
        raise BadCall(f"{function % 2**64:#x} is not the address of a function of the MPE")
    operator = MpiOperator("the program's operator", function, bool(commutes))
    call.store(result, call.rank.operators.add(operator))


@mpi_call("MPI_Op_free")
def _free(call: MpiCall, address: int) -> None:
    call.rank.operators.remove(*call.ints(address, 1))
    call.store(address, OP_NULL)


@coroutine
def _reduce_scatter(
    call: MpiCall,
    out: int,
    into: int,
    counts: Sequence[int],
    datatype: int,
    operator: int,
    comm: MpiCommunicator,
) -> Operation[None]:
    """A reduction to rank 0, and then a scatter from it."""
    collective, combine = MpiCollective(call, comm), MpiCombiner(call, operator, datatype)
    data = _own_data(call, out, into, sum(map(checked_count, counts)), datatype)
    data = yield from collective.reduce(data, combine, combine.operator.commutes)
    target = call.buffer(into, counts[comm.rank], datatype)
    sizes = (count * target.datatype.size_bytes for count in counts if comm.rank == 0)
    parts = [data[start:end] for start, end in pairwise(accumulate(sizes, initial=0))]
    target.write(call.thread, (yield from collective.scatter(parts, len)))


def _own_data(call: MpiCall, out: int, in_place: int, count: int, datatype: int) -> bytes:
    return call.buffer(in_place if out == IN_PLACE else out, count, datatype).read(call.thread)
