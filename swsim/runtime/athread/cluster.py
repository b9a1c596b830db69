"""The CPEs of one core group in a C program, from spawn to join."""

from dataclasses import dataclass
from functools import partial
from types import coroutine
from typing import Any

from swsim.hardware.core import Operation
from swsim.hardware.core_group import CoreGroup
from swsim.records.events import Site
from swsim.records.faults import CoreFault
from swsim.records.results import Spawn
from swsim.runtime.athread.compiled_parts import CompiledParts
from swsim.runtime.athread.cpe_thread import CpeThread
from swsim.runtime.athread.thread import Environment


@dataclass
class KernelRun:
    """A spawn, as it goes on."""

    function: str
    core_group: int
    site: Site | None
    start: int = 0
    end: int = 0

    def record(self) -> Spawn:
        """For the result."""
        return Spawn(
            function=self.function,
            core_group=self.core_group,
            start=self.start,
            cycles=self.end - self.start,
        )


class Cluster:
    """Unless the run is observed, their buses, barriers, direct accesses and DMA are compiled."""

    def __init__(self, environment: Environment, group: CoreGroup[Any]) -> None:
        self.group = group
        self.threads = [CpeThread(environment, group, cpe, 0) for cpe in range(len(group.cpes))]
        peers = {thread.cpe: [thread] for thread in self.threads}
        for thread in self.threads:
            thread.peers = peers
            try:
                thread.place_variables()
            except CoreFault as fault:
                raise fault.at(thread.core.id, thread.core.clock.now) from None
        is_observed = bool(group.mpe.clock.observers)
        self.parts = None if is_observed else CompiledParts(group, self.threads, environment.engine)
        self.unjoined: KernelRun | None = None
        self._function: str | None = None
        self.default_mask = (1 << len(self.threads)) - 1
        """The CPEs that a plain spawn uses."""

    @property
    def busy_mask(self) -> int:
        """A bit for each CPE that runs a kernel."""
        return sum(1 << each.cpe for each in self.threads if each.core.program is not None)

    @coroutine
    def spawn(self, launch: KernelRun, entry: int, argument: int, mask: int) -> Operation[None]:
        """Start the function at instruction `entry` on the CPEs of a mask, which are idle."""
        if self.parts and not self.busy_mask and self._function not in (None, launch.function):
            self.parts.hand_back()  # So that the last kernel's packets and DMA count in its phase.
        self.unjoined, self._function = launch, launch.function
        yield from self.group.spawn(partial(self._start, launch, entry, argument), mask)

    def _start(self, launch: KernelRun, entry: int, argument: int, cpe: int) -> None:
        thread = self.threads[cpe]
        launch.start = launch.end = thread.core.clock.now
        program = thread.call(entry, [argument], thread.context.ldm_end & -32)
        thread.core.start(program, partial(self._finish, launch, thread))
        thread.core.enter_phase(launch.function)

    def _finish(self, launch: KernelRun, thread: CpeThread, result: int) -> None:
        launch.end = thread.core.clock.now
        for transfer in thread.pending:
            message = (
                f"the kernel ended with this {'put' if transfer.is_put else 'get'} still pending"
            )
            thread.warn("pending", message, transfer.site)
        self.group.finish_cpe()
