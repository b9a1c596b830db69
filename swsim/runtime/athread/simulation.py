"""A simulation of a whole C program: one process for each rank, until they have all exited."""

import math
from collections.abc import Callable, Mapping, Sequence
from types import coroutine
from typing import Any, Final

import psutil

from swkit.errors import InputError, ProgramFault
from swkit.inputs.units import format_bytes
from swsim.hardware.core import Core, Operation
from swsim.hardware.core_group import CoreGroup
from swsim.hardware.memory import SEGMENT_SPAN
from swsim.isa.linker import Linker
from swsim.isa.state import LAST_CYCLE
from swsim.machine.description import Machine
from swsim.machine.recording import plain
from swsim.records.faults import UnfinishedWork, quote
from swsim.runtime.athread.cluster import Cluster, KernelRun
from swsim.runtime.athread.code import Code, Warnings
from swsim.runtime.athread.engine import STRIDE_CYCLES, CompiledLoop
from swsim.runtime.athread.memory import FIRST_OFFSET
from swsim.runtime.athread.process import MpeThread, Process
from swsim.runtime.athread.profile import instruction_counters
from swsim.runtime.athread.thread import Environment, Thread
from swsim.runtime.athread.thread_memory import NULL_BYTES
from swsim.runtime.athread.watchdog import ProgressWatch
from swsim.runtime.holdups import Integers
from swsim.runtime.simulation import Simulation

_ALL_SPANS_BYTES: Final = 2**45
"""Of the host's addresses, for all the ranks together."""
_ALL_STACKS_BYTES: Final = 2**30
_LEAST_STACK_BYTES: Final = 2**23
_ADVICE: Final = {
    "full buffers": "a {line} holds {slots} packets on their way to one CPE. Get before you put "
    "more, or let neighbours put and get in opposite orders.",
    "held packet": "{holder} must get its packets first: a send buffer empties in order.",
    "no packet": "match every get on the {line} with a put. On a line of more than 8 CPEs, a "
    "broadcast goes to SWSIM_BROADCAST and not to 8.",
    "wrong bus": "a packet from putr needs getr, and one from putc needs getc.",
    "barrier": "every CPE of the mask must reach athread_syn, with the same scope and mask.",
    "unread packet": "match every put with a get.",
    "reply": "a reply word rises by 1 for each transfer that names it. Set it to 0 before they "
    "start, and wait for their number.",
    "polling": "some core must write what this loop waits for.",
    "threads": "unlock, signal or end the thread that is waited for.",
    "message": "match every receive with a send, by source and tag.",
    "collective": "match every receive with a send. All the ranks of a communicator must make the "
    "same collective calls, MPI_Finalize too, in the same order and with the same root.",
}


class CCore(Core):
    """A core that runs C or assembly. Its locations are sites already."""

    __slots__ = ()

    def advice(self, kind: str, terms: Mapping[str, object]) -> str:
        """The fix for this kind of obstacle, in terms of the athread calls."""
        return _ADVICE.get(kind, "").format_map(terms)


class _Ended(BaseException):
    """Not an `Exception`: it passes through the cores, which are not at fault."""


class CSimulation(Simulation[CCore]):
    """`most_joins` ends the run early. The `limits` are those of `Simulation`."""

    def __init__(
        self, machine: Machine, linker: Linker, most_joins: float = math.inf, **limits: Any
    ) -> None:
        super().__init__(machine, CCore, **limits)
        self.max_cycles = min(self.max_cycles, LAST_CYCLE)
        self._free_host_bytes = limits.get("free_host_bytes", math.inf)
        self.code = Code(linker.image(SEGMENT_SPAN + FIRST_OFFSET, NULL_BYTES), self.parts_machine)
        self.engine, self.warnings = CompiledLoop(self.clock, int(self.max_cycles)), Warnings()
        self.processes: list[Process] = []
        self.launches: list[KernelRun] = []
        self.shared: dict[object, Any] = {}
        """What the library keeps for all the ranks."""
        self.at_success: list[Callable[[], None]] = []
        """Each is called once all the ranks have exited with status 0."""
        self._clusters: list[Cluster] = []
        self._joins_left = most_joins
        self._by_kernel: dict[str, Integers] = {}

    @property
    def exit_status(self) -> int | None:
        """The first of the ranks' that is not 0. None while none has failed, and one runs."""
        statuses = [process.exit_status for process in self.processes]
        return next(filter(None, statuses), None if None in statuses else 0)

    def start(self, arguments: Sequence[str], ranks_per_chip: int | None = None) -> None:
        """Begin `main` on each rank. Its threads may use its chip's spare core groups."""
        per_chip = self.machine.network.core_groups_per_chip
        packed = min(ranks_per_chip or per_chip, per_chip)
        for rank in range(self.core_groups):
            chip, place = divmod(rank, packed)
            sharing = min(packed, self.core_groups - chip * packed)
            numbers = range(chip * per_chip + place, (chip + 1) * per_chip, sharing)
            if numbers[0] >= self.machine.core_groups:
                raise InputError(f"{self.machine.name} has too few chips for so many ranks")
            self.processes.append(Process(self, rank, numbers))
        stack_bytes = max(_ALL_STACKS_BYTES // self.core_groups, _LEAST_STACK_BYTES)
        for process in self.processes:
            process.start_thread(lambda thread: _main(thread, arguments), None, stack_bytes)

    def span_bytes(self, capacity_bytes: int) -> int:
        """The addresses of a process that may use so much memory. Freed blocks leave gaps."""
        return min(2 * capacity_bytes + 2**26, _ALL_SPANS_BYTES // self.core_groups, SEGMENT_SPAN)

    def add_cluster(self, environment: Environment, group: CoreGroup[CCore]) -> Cluster:
        """Build the CPEs of a core group."""
        self._clusters.append(Cluster(environment, group))
        return self._clusters[-1]

    def note_spawn(self, launch: KernelRun) -> None:
        """A kernel is about to start. If it is a new one, what ran so far is booked to the last."""
        if self.launches and self.launches[-1].function != launch.function:
            self.instructions_by_phase()
        self.launches.append(launch)

    def instructions_by_phase(self) -> dict[str, Integers]:
        """The counters of all instructions. The CPEs' go to the kernel that was spawned last."""
        if self.launches:
            totals = instruction_counters(self.code, "cpe")
            function, more = self.launches[-1].function, totals - sum(self._by_kernel.values())
            self._by_kernel[function] = self._by_kernel.get(function, 0) + more
        of_main = self._by_kernel.get("main", 0) + instruction_counters(self.code, "mpe")
        return self._by_kernel | {"main": of_main}

    def note_join(self) -> None:
        """A kernel has been joined, which may be the last that is wanted."""
        self._joins_left -= 1
        if self._joins_left <= 0:
            raise _Ended

    def exit(self, process: Process, status: int) -> None:
        """The run ends with the last rank or, as under mpirun, with one that fails."""
        process.exit_status = status
        if self.exit_status is not None:
            for cluster in self._clusters:
                if cluster.busy_mask and cluster.unjoined and not status:
                    mpe, message = (
                        cluster.group.mpe,
                        "the program ended while this kernel still ran",
                    )
                    self.warnings.add(
                        "unjoined", message, cluster.unjoined.site, mpe.id, self.clock.now
                    )
            raise _Ended

    def advance(self) -> None:
        """Run to the end. Main memory is then given back: the garbage collector would be late."""
        try:
            super().advance()
        finally:
            for process in self.processes:
                space = process.environment.space
                space.discard(space.start, len(space.bytes))

    def close(self) -> None:
        """Abandon the programs that have not finished, and close their files."""
        super().close()
        for process in self.processes:
            process.environment.cleanup.close()

    @property
    def _threads(self) -> list[Thread]:
        """Those of the running cores. Of an MPE's, the one that has it comes first."""
        hosts = (host for process in self.processes for host in process.hosts.values())
        mpes = [thread for host in hosts for thread in host.active]
        cpes = (thread for cluster in self._clusters for thread in cluster.threads)
        return [*mpes, *(thread for thread in cpes if thread.core.program is not None)]

    def _run_clock(self, last_cycle: float) -> bool:
        try:
            return self._run_watched(last_cycle)
        except _Ended:
            self._stop_all()
            return True
        except KeyboardInterrupt as interrupt:
            self._locate_all()
            for thread in [each for each in self._threads if each.core.wait is each.running][-1:]:
                place = f"{thread.core.id} at cycle {self.clock.now:,}\n  {quote(thread.core.site)}"
                interrupt.add_note(f"Interrupted on {place}")
            raise
        except ProgramFault:
            self._locate_all()
            raise
        finally:
            for cluster in self._clusters:
                if cluster.parts:
                    cluster.parts.hand_back()

    def _run_watched(self, last_cycle: float) -> bool:
        clock, watchdog, machine = self.clock, ProgressWatch(), plain(self.machine)
        # Longer than anything that a core may wait for without the watchdog seeing it.
        delays = machine.regbus.model_dump().values(), machine.barrier.cycles * machine.mesh.size
        interval = 2 * STRIDE_CYCLES + sum(delays[0]) * machine.mesh.size + delays[1]
        host = psutil.Process()
        most_bytes = host.memory_info().rss + self._free_host_bytes
        while not clock.run(min(last_cycle, max(clock.now + interval, clock.next_cycle))):
            if clock.next_cycle > last_cycle:
                self._locate_all()
                return False
            if host.memory_info().rss > most_bytes:
                free = format_bytes(int(self._free_host_bytes))
                raise InputError(f"the program writes more memory than the {free} free on the host")
            is_held = clock.auditor and clock.now <= clock.auditor.held_until
            is_quiet = not (is_held or self.network.under_way or any(self._transfers_under_way()))
            if watchdog.is_stuck(self._threads if is_quiet else ()):
                break
        self._locate_all()
        return True

    def _transfers_under_way(self) -> list[bool]:
        return [bool(thread.pending) for cluster in self._clusters for thread in cluster.threads]

    def _locate_all(self) -> None:
        """A core that is within the interpreter has told nobody its line."""
        for thread in self._threads:
            if thread.core.wait is thread.running:
                thread.core.location = thread.site_at(thread.context.pc)

    def _stop_all(self) -> None:
        last = self.clock.running
        for thread in self._threads:
            thread.core.settle()
            thread.settle()
        for cluster in self._clusters:
            if cluster.busy_mask and cluster.unjoined:
                cluster.unjoined.end = self.clock.now
        self.close()
        for core in self.cores:
            core.program = None
            core.basis = core.basis if core is last else 0

    def _check_nothing_left(self) -> None:
        try:
            if self.exit_status == 0:
                for check in self.at_success:
                    check()
                super()._check_nothing_left()
        except UnfinishedWork as left:
            message = left.problem.replace("the kernel", "the program")
            self.warnings.add("left", message, left.site, left.core or self.cores[0].id, left.cycle)


@coroutine
def _main(thread: MpeThread, arguments: Sequence[str]) -> Operation[int]:
    texts = [argument.encode(errors="surrogateescape") + b"\0" for argument in arguments]
    table_bytes = 8 * (len(texts) + 1)
    table = thread.space.allocate(table_bytes + sum(map(len, texts)), "the arguments")
    place = table + table_bytes
    for number, text in enumerate(texts):
        thread.pack("q", table + 8 * number, place)
        thread.write(place, text)
        place += len(text)
    entry = thread.code.entry("mpe", thread.code.image.functions["mpe", "__start"]) or 0
    return (
        yield from thread.call(
            entry, [len(texts), table, table + table_bytes - 8], thread.stack_top
        )
    )
