"""One MPE with its CPEs, and the life of a kernel from spawn to join."""

from collections.abc import Awaitable, Callable, Coroutine, Generator
from functools import cached_property, partial
from types import coroutine
from typing import TYPE_CHECKING, Any

from swsim.hardware.blame import Call, locate
from swsim.hardware.core import Core, Obstacle, Operation, Wait, latest
from swsim.hardware.mesh import CpeMesh
from swsim.machine.pricing import Cost, fixed_cost
from swsim.records.events import CoreId
from swsim.records.faults import BadCall, UnfinishedWork
from swsim.records.ledger import COMPUTE, IDLE
from swsim.runtime.cpe import Cpe
from swsim.runtime.mpe import Mpe
from swsim.runtime.offload.station import Station
from swsim.runtime.slips import call_program, check_program

if TYPE_CHECKING:
    from swsim.runtime.simulation import Simulation

Kernel = Callable[..., Coroutine[Any, Any, Any]]

_SPAWNING = Wait(COMPUTE, "spawn")
_JOINING = Wait(COMPUTE, "join")


class CoreGroup:
    def __init__(self, simulation: "Simulation", number: int) -> None:
        self.simulation, self.number = simulation, number
        self.machine, self.price = simulation.machine, simulation.price
        self.mpe_core = Core(CoreId(number, None), simulation.clock)
        simulation.network.connect(self.mpe_core)
        self.mpe = Mpe(self, self.mpe_core)
        self.station = Station(self)
        self.returned: Any = None
        both = fixed_cost(self.machine, "mpe.spawn_join_cycles")
        self._spawn_cost = Cost(both.cycles // 2, both.assumed_cycles // 2)
        self._join_cost = Cost(
            *(all_ - part for all_, part in zip(both, self._spawn_cost, strict=True))
        )
        self._spawned_at: Call | None = None
        self._results: dict[int, Any] = {}
        self._waiting_for_cpes = Wait(IDLE, "join", self)

    @cached_property
    def mesh(self) -> CpeMesh:
        """Built on first use: a network study has hundreds of MPEs that never spawn."""
        return CpeMesh(
            self.machine, self.simulation.clock, self.mpe_core, self.simulation.footprint
        )

    @property
    def has_mesh(self) -> bool:
        return "mesh" in vars(self)

    @property
    def cores(self) -> list[Core]:
        return [self.mpe_core, *(self.mesh.cores if self.has_mesh else ())]

    def start(self, main: Kernel, *args: Any) -> None:
        check_program(main, "mpe", args)
        self.mpe_core.start(call_program(main, self.mpe, args), self._main_finished)

    def spawn(self, kernel: Kernel, args: tuple[Any, ...]) -> Awaitable[None]:
        check_program(kernel, "cpe", args)
        if self._spawned_at is not None:
            problem = f"the kernel spawned at {locate(self._spawned_at)} has not been joined"
            raise BadCall(problem, "await mpe.join() before spawning again.")
        # Counted now, all that spawn together are refused before any is built.
        self.simulation.footprint.add_meshes(self.number)
        self._spawned_at, self._results = self.mpe_core.call, {}
        self.mpe_core.owed = partial(self._spawn, kernel, args)
        return _Spawn(self.mpe_core)

    @coroutine
    def join(self) -> Operation[list[Any]]:
        if self._spawned_at is None:
            raise BadCall("there is no kernel to join", "call mpe.spawn(kernel) first.")
        mpe, cpes = self.mpe_core, self.mesh.cores
        if len(self._results) < len(cpes):
            yield self._waiting_for_cpes
        if any(cpe.since == mpe.since for cpe in cpes):
            mpe.assumed_cycles = latest(cpes).assumed_cycles
        yield from mpe.spend(self._join_cost, _JOINING)
        self._spawned_at = None
        return [self._results[number] for number in range(len(cpes))]

    def obstacle(self, core: Core) -> Obstacle:
        running = [cpe for cpe in self.mesh.cores if cpe.program is not None]
        return Obstacle(f"{len(running)} of {len(self.mesh.cores)} CPEs still run", running)

    @coroutine
    def _spawn(self, kernel: Kernel, args: tuple[Any, ...]) -> Operation[None]:
        yield from self.mpe_core.spend(self._spawn_cost, _SPAWNING)
        for number, core in enumerate(self.mesh.cores):
            core.assumed_cycles = self.mpe_core.assumed_cycles
            core.note_waker(self.mpe_core)
            cpe = Cpe(self, number)
            core.start(call_program(kernel, cpe, args), partial(self._cpe_finished, cpe))

    def _cpe_finished(self, cpe: Cpe, result: Any) -> None:
        core, channel = cpe._core, self.mesh.dma.channels[cpe.id]
        if senders := [sender for (sender, _), parked in cpe._parked.items() if parked]:
            problem = f"the kernel ended with an array from CPE {senders[0]} unread"
            fault = UnfinishedWork(problem, "match every send_array with a receive_array.")
            raise fault.at(core.id, core.since, self.mesh.cores[senders[0]].site)
        if channel.unconfirmed:
            state = "still pending" if channel.queue else "never awaited"
            problem = f"the kernel ended with this DMA {state}"
            fault = UnfinishedWork(problem, "await the transfer that the call returns.")
            raise fault.at(core.id, core.since, locate(channel.unconfirmed[0]._call))
        cpe.ldm.clear()
        self._results[cpe.id] = result
        all_done = len(self._results) == len(self.mesh.cores)
        if all_done and self.mpe_core.wait is self._waiting_for_cpes:
            self.mpe_core.note_waker(latest(self.mesh.cores))
            self.mpe_core.wake(core.since)

    def _main_finished(self, result: Any) -> None:
        self.station.check_all_collected()
        if self._spawned_at is not None:
            problem = "the main program ended without joining this kernel"
            fault = UnfinishedWork(problem, "await mpe.join() before returning.")
            raise fault.at(self.mpe_core.id, self.mpe_core.since, locate(self._spawned_at))
        self.returned = result


class _Spawn:
    """Awaiting a spawn is optional: the MPE pays for it now, or else at its next operation."""

    def __init__(self, mpe: Core) -> None:
        self._mpe = mpe

    def __await__(self) -> Generator[Wait, None, None]:
        self._mpe.check_awaited()
        owed, self._mpe.owed = self._mpe.owed, None
        if owed is not None:
            yield from owed()
