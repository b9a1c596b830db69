"""MPI's calls that start it and end it, and that ask where and when a rank is."""

from types import coroutine

from swsim.hardware.core import Operation
from swsim.records.faults import BadCall, ProgramCrash
from swsim.runtime.athread.library import Int
from swsim.runtime.athread.mpi.algorithms import MpiCollective
from swsim.runtime.athread.mpi.constants import NUMBERS
from swsim.runtime.athread.mpi.handles import MpiCommunicator
from swsim.runtime.athread.mpi.world import MpiCall, mpi_call


@mpi_call("MPI_Init", needs_init=False)
def _init(call: MpiCall) -> None:
    if call.rank.is_initialized:
        raise BadCall("MPI has been initialized already")
    call.rank.is_initialized = True


@mpi_call("MPI_Init_thread", needs_init=False)
def _init_thread(call: MpiCall, argc: int, argv: int, required: Int, provided: int) -> None:
    """A thread that waits holds its MPE, so threads that share one cannot all be in MPI at once."""
    _init(call)
    call.store(provided, min(required, NUMBERS["MPI_THREAD_SERIALIZED"]))


@mpi_call("MPI_Initialized", needs_init=False)
def _initialized(call: MpiCall, flag: int) -> None:
    call.store(flag, call.rank.is_initialized)


@mpi_call("MPI_Finalize", is_priced=False)
@coroutine
def _finalize(call: MpiCall) -> Operation[None]:
    """A barrier, so that a rank that exits with an error does not cut short the others' work."""
    yield from MpiCollective(call, call.rank.everyone).barrier()
    call.rank.is_finalized = True


@mpi_call("MPI_Finalized", needs_init=False)
def _finalized(call: MpiCall, flag: int) -> None:
    call.store(flag, call.rank.is_finalized)


@mpi_call("MPI_Abort", is_priced=False, needs_init=False)
def _abort(call: MpiCall, comm: Int, code: Int) -> None:
    raise ProgramCrash(f"rank {call.rank.everyone.rank} ended the run with error code {code}")


@mpi_call("MPI_Comm_rank")
def _rank(call: MpiCall, comm: MpiCommunicator, result: int) -> None:
    call.store(result, comm.rank)


@mpi_call("MPI_Comm_size")
def _size(call: MpiCall, comm: MpiCommunicator, result: int) -> None:
    call.store(result, comm.size)


@mpi_call("MPI_Barrier", is_priced=False)
def _barrier(call: MpiCall, comm: MpiCommunicator) -> Operation[None]:
    return MpiCollective(call, comm).barrier()


@mpi_call("MPI_Get_processor_name")
def _processor_name(call: MpiCall, name: int, length: int) -> None:
    group = call.thread.group
    text = b"chip%d" % (group.number // group.machine.network.core_groups_per_chip)
    call.thread.write(name, text + b"\0")
    call.store(length, len(text))


@mpi_call("MPI_Wtime", is_priced=False, needs_init=False)
def _time(call: MpiCall) -> float:
    return call.thread.core.clock.now / call.thread.group.machine.clock_hz


@mpi_call("MPI_Wtick", is_priced=False, needs_init=False)
def _tick(call: MpiCall) -> float:
    return 1 / call.thread.group.machine.clock_hz
