"""What MPI keeps for each rank and for them all, and how a Python function becomes an MPI call.

Such a function takes an `MpiCall`, and then the C arguments, each read by its annotation: `int`
is a long or a pointer, `Int` an int, `Count` one that is not negative, and `MpiCommunicator` a
handle to one.
"""

import inspect
from collections import deque
from collections.abc import Callable, Sequence
from types import GeneratorType, coroutine
from typing import TYPE_CHECKING, Annotated, Any, Final, NamedTuple

from swsim.hardware.core import Core, Operation
from swsim.records.events import Site
from swsim.records.faults import BadCall, CoreFault
from swsim.runtime.athread.library import Function, Int, Rest, as_int, served
from swsim.runtime.athread.mpi.constants import COMM_SELF, COMM_WORLD, IN_PLACE
from swsim.runtime.athread.mpi.datatypes import PREDEFINED_TYPES, MpiBuffer, MpiDatatype
from swsim.runtime.athread.mpi.handles import MpiCommunicator, MpiGroup, MpiHandles
from swsim.runtime.athread.mpi.matching import CollectiveTag, MpiEnvelope, MpiMatcher, MpiRequest
from swsim.runtime.athread.mpi.operators import PREDEFINED_OPERATORS
from swsim.runtime.athread.process import MpeThread

if TYPE_CHECKING:
    from swsim.runtime.athread.simulation import CSimulation

Count = Annotated[int, "of 32 bits, and not negative"]


class MpiRank:
    """One process's state."""

    def __init__(self, world: "MpiWorld", number: int) -> None:
        self.matcher = MpiMatcher(world.network)
        self.is_initialized = self.is_finalized = False
        self.everyone = MpiCommunicator(world.group, number)
        alone = MpiCommunicator(MpiGroup([number], [world.group.mpes[number]]), 0)
        predefined = {COMM_WORLD: self.everyone, COMM_SELF: alone}
        self.communicators: MpiHandles[MpiCommunicator]
        self.communicators = MpiHandles("communicator", "MPI_COMM_NULL", predefined)
        self.datatypes = MpiHandles("datatype", "MPI_DATATYPE_NULL", PREDEFINED_TYPES)
        self.operators = MpiHandles("operator", "MPI_OP_NULL", PREDEFINED_OPERATORS)
        self.requests = MpiHandles[MpiRequest]("request", "MPI_REQUEST_NULL", {})
        self.freed_receives: deque[MpiRequest] = deque()
        """Those that have their messages, and that nobody will wait for."""
        self.attached = 0, 0
        """The address and size of the buffer for MPI_Bsend."""


class MpiWorld:
    """All the ranks of a run."""

    def __init__(self, simulation: "CSimulation") -> None:
        self._warnings, self.network = simulation.warnings, simulation.network
        mpes = [process.host(0).group.mpe for process in simulation.processes]
        self.group = MpiGroup(range(len(mpes)), mpes)
        self.ranks = [MpiRank(self, number) for number in self.group.members]
        self.unreceived: dict[MpiEnvelope, tuple[int, Core, int, Site | None]] = {}
        """The target's rank in the world, and who sent each, when and where."""
        self.network.on_arrival = lambda message: message.content.receiver.arrive(message)
        simulation.at_success.append(self._warn_of_leftovers)

    def _warn_of_leftovers(self) -> None:
        for envelope, (target, core, cycle, site) in self.unreceived.items():
            tag = envelope.pattern.tag
            which = f"of {tag.name}" if isinstance(tag, CollectiveTag) else f"with tag {tag}"
            message = f"rank {target} never received the message {which} that was sent here"
            self._warnings.add("unreceived", message, site, core.id, cycle)


class MpiCall(NamedTuple):
    """A call that a thread is making. Its methods raise `BadCall` and `BadAccess`."""

    name: str
    thread: MpeThread
    world: MpiWorld
    rank: MpiRank

    def datatype(self, handle: int) -> MpiDatatype:
        """One that is fit to communicate with."""
        datatype = self.rank.datatypes[handle]
        if not datatype.is_committed:
            raise BadCall("the datatype is not committed", "call MPI_Type_commit first.")
        return datatype

    def buffer(self, address: int, count: int, datatype: int) -> MpiBuffer:
        """From the usual three arguments."""
        if address == IN_PLACE:
            raise BadCall("MPI_IN_PLACE cannot stand for this buffer on this rank")
        return MpiBuffer(address, checked_count(count), self.datatype(datatype))

    def ints(self, address: int, count: int) -> Sequence[int]:
        """An array of them."""
        return self.thread.unpack(f"{count}i", address)

    def store(self, address: int, *values: int) -> None:
        """The reverse of `ints`."""
        self.thread.pack(f"{len(values)}i", address, *values)


def checked_count(count: int) -> int:
    """Raises `BadCall` if it is negative."""
    if count < 0:
        raise BadCall(f"a count of {count:,} is negative")
    return count


_READERS: Final[dict[object, Callable[[MpiRank, int], object]]] = {
    int: lambda rank, bits: bits,
    Int: lambda rank, bits: as_int(bits),
    Count: lambda rank, bits: checked_count(as_int(bits)),
    MpiCommunicator: lambda rank, bits: rank.communicators[as_int(bits)],
}


def mpi_call(
    *names: str, is_priced: bool = True, needs_init: bool = True
) -> Callable[[Function], Function]:
    """Serve a function on the MPE, as `served` does. Its faults name the call."""

    def register(function: Function) -> Function:
        for name in names:
            served(name, only="mpe", is_priced=is_priced)(adapted(name, function, needs_init))
        return function

    return register


def adapted(
    name: str, function: Callable[..., Any], needs_init: bool = True
) -> Callable[[MpeThread, Rest], Operation[Any]]:
    """An MPI call in the form that `served` takes."""
    _, *parameters = inspect.signature(function).parameters.values()
    readers = [_READERS[each.annotation] for each in parameters]

    @coroutine
    def make(thread: MpeThread, rest: Rest) -> Operation[Any]:
        simulation = thread.process.simulation
        if MpiWorld not in simulation.shared:
            simulation.shared[MpiWorld] = MpiWorld(simulation)
        world = simulation.shared[MpiWorld]
        rank = world.ranks[thread.process.rank]
        if needs_init and not rank.is_initialized:
            raise BadCall(f"{name} is called before MPI_Init")
        if needs_init and rank.is_finalized:
            raise BadCall(f"{name} is called after MPI_Finalize")
        try:
            arguments = [read(rank, next(rest)) for read in readers]
            result = function(MpiCall(name, thread, world, rank), *arguments)
            return (yield from result) if isinstance(result, GeneratorType) else result
        except CoreFault as fault:
            fault.problem = f"in {name}, {fault.problem}"
            raise

    return make
