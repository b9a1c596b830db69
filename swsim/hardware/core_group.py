"""One MPE with its CPEs and their memories, and the life of a kernel from spawn to join."""

from collections.abc import Callable
from functools import cached_property
from types import coroutine
from typing import Final, Generic, TypeVar

from swsim.hardware.barriers import Barriers
from swsim.hardware.clock import TICKS_PER_CYCLE, Clock
from swsim.hardware.controller import MemoryController
from swsim.hardware.core import Core, Obstacle, Operation, Wait, latest
from swsim.hardware.dma import DmaEngine
from swsim.hardware.flags import Flags
from swsim.hardware.footprint import Footprint
from swsim.hardware.ldm import Ldm
from swsim.hardware.memory import MainMemory
from swsim.hardware.regbus import RegisterBuses
from swsim.hardware.wiring import wired_buses
from swsim.machine.description import Machine
from swsim.machine.pricing import Cost, fixed_cost
from swsim.records.events import CoreId
from swsim.records.ledger import COMPUTE, IDLE

AnyCore = TypeVar("AnyCore", bound=Core)

_SPAWNING: Final = Wait(COMPUTE, "spawn")
_JOINING: Final = Wait(COMPUTE, "join")


class CoreGroup(Generic[AnyCore]):
    """Its cores are of the front end's `core_type`.

    Each part is built on first use. So an MPE that never spawns costs the host little, and a
    program reads no parameter of a part that it leaves alone.
    """

    def __init__(
        self,
        machine: Machine,
        clock: Clock,
        number: int,
        core_type: type[AnyCore],
        footprint: Footprint,
    ) -> None:
        self.machine, self.number, self.footprint = machine, number, footprint
        self._clock, self._core_type = clock, core_type
        self.mpe = core_type(CoreId(number, None), clock)
        self._sharers: list[CoreGroup[AnyCore]] = []
        """The others with the same memory."""
        self._running_cpes = 0
        self._awaited: list[AnyCore] = []
        """The CPEs that the MPE waits to join."""
        self._waiting_for_cpes = Wait(IDLE, "join", self)

    @cached_property
    def cpes(self) -> list[AnyCore]:
        """By id, which counts row by row."""
        self.footprint.add_meshes(self.number)
        ids = (CoreId(self.number, cpe) for cpe in range(self.machine.mesh.size))
        return [self._core_type(core_id, self._clock) for core_id in ids]

    @cached_property
    def ldms(self) -> list[Ldm]:
        """By CPE id."""
        return [Ldm(cpe, self.machine.cpe, self.footprint.add_ldm) for cpe in self.cpes]

    @cached_property
    def buses(self) -> RegisterBuses:
        """The register buses, and any diagonal links."""
        return wired_buses(self.machine, self._clock, self.cpes)

    @cached_property
    def barriers(self) -> Barriers:
        """Of every scope and mask."""
        return Barriers(self.machine, self.cpes)

    @cached_property
    def flags(self) -> Flags:
        """Those that the MPE and the CPEs share."""
        return Flags([self.mpe, *self.cpes])

    @cached_property
    def memory(self) -> MainMemory:
        """The contents of main memory."""
        return MainMemory()

    @cached_property
    def controller(self) -> MemoryController:
        """The timing of main memory."""
        return MemoryController(self.machine, self._clock)

    @cached_property
    def dma(self) -> DmaEngine:
        """The engine that all the CPEs share."""
        return DmaEngine(self.machine, self._clock, self.ldms, self.memory, self.controller)

    def share_memory_with(self, other: "CoreGroup[AnyCore]") -> None:
        """While both run kernels, each slows the other's DMA."""
        self._sharers.append(other)
        other._sharers.append(self)

    def has(self, part: str) -> bool:
        """Whether the part of this name has been built."""
        return part in vars(self)

    @property
    def cores(self) -> list[AnyCore]:
        """The MPE, and then the CPEs if they have been built."""
        return [self.mpe, *(self.cpes if self.has("cpes") else ())]

    @coroutine
    def spawn(self, start_cpe: Callable[[int], None], mask: int = -1) -> Operation[None]:
        """The MPE's half of a spawn. `start_cpe` then starts a program on each CPE of the mask."""
        yield from self.mpe.spend(self._spawn_and_join_costs()[0], _SPAWNING)
        for number, cpe in enumerate(self.cpes):
            if mask >> number & 1:
                self._running_cpes += 1
                cpe.follow(self.mpe.origin())
                start_cpe(number)
        self._tell_sharers()
        yield from self.mpe.be_late("after_spawn")

    def finish_cpe(self) -> None:
        """To be called as each of those programs ends."""
        self._running_cpes -= 1
        if not self._running_cpes:
            self._tell_sharers()
        if self._awaited and not self._any_runs(self._awaited):
            self.mpe.follow(latest(self._awaited).origin())
            self._awaited = []
            self.mpe.wake(self._clock.now)

    @coroutine
    def join(self, mask: int = -1) -> Operation[None]:
        """The MPE waits until every CPE of the mask has finished, and pays the other half."""
        cpes = [cpe for number, cpe in enumerate(self.cpes) if mask >> number & 1]
        if self._any_runs(cpes):
            self._awaited = cpes
            yield self._waiting_for_cpes
        elif cpes and (last := latest(cpes)).since == self.mpe.since:
            self.mpe.follow(last.origin())  # As if the MPE had run first in this cycle.
        yield from self.mpe.spend(self._spawn_and_join_costs()[1], _JOINING)

    def obstacle(self, core: Core) -> Obstacle:
        """The CPEs that keep the MPE from joining."""
        running = [cpe for cpe in self.cpes if cpe.program is not None]
        return Obstacle("join", f"{len(running)} of {len(self.cpes)} CPEs still run", running)

    def busy_cycles(self) -> dict[str, float]:
        """Since any reset, of the busiest of each kind of shared resource that has been built."""
        ticks: dict[str, int] = {}
        for part in ("dma", "buses"):
            ticks |= getattr(self, part).busy_ticks() if self.has(part) else {}
        busy = {name: count / TICKS_PER_CYCLE for name, count in ticks.items()}
        if self.has("controller"):
            busy["memory_controller"] = sum(self.controller.busy_by_key.values())
        return busy

    def reset_arbiters(self) -> None:
        """From here on, timing owes nothing to what went before."""
        if self.has("buses"):
            self.buses.reset()
        if self.has("controller"):
            self.controller.reset()
        if self.has("dma"):
            self.dma.reset()

    def _tell_sharers(self) -> None:
        """From the next cycle on, so that it does not matter which core ran first in this one."""

        def count_rivals() -> None:
            for group in (self, *self._sharers):
                if group._running_cpes:
                    running = sum(each._running_cpes > 0 for each in group._sharers)
                    group.controller.occupancy.rivals = running

        if self._sharers:
            self._clock[self._clock.now + 1].arrivals.append(count_rivals)

    def _any_runs(self, cpes: list[AnyCore]) -> bool:
        if len(cpes) == len(self.cpes):
            return self._running_cpes > 0
        return any(cpe.program is not None for cpe in cpes)

    def _spawn_and_join_costs(self) -> tuple[Cost, Cost]:
        both = fixed_cost(self.machine, "mpe.spawn_join_cycles")
        return Cost(*(part // 2 for part in both)), Cost(*(part - part // 2 for part in both))
