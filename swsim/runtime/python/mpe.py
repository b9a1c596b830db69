"""A management core, as a main program sees it; and the simulation that such programs run in."""

import math
from collections.abc import Awaitable, Callable, Coroutine, Generator, Sequence
from functools import cached_property, lru_cache, partial
from types import coroutine
from typing import TYPE_CHECKING, Any, Protocol

import numpy as np
from numpy.typing import DTypeLike, NDArray

from swsim.hardware.core import Location, Operation, Wait
from swsim.machine.description import Machine
from swsim.machine.pricing import priced_work
from swsim.records.faults import BadCall, UnfinishedWork, quote
from swsim.runtime.python.arrays import MainArrays, array_size
from swsim.runtime.python.await_checks import call_program, check_program
from swsim.runtime.python.core import PythonCore
from swsim.runtime.python.cpe import Cpe
from swsim.runtime.python.packet import bytes_of
from swsim.runtime.python.processor import Processor, whole_number
from swsim.runtime.python.standstill import StandstillWatch
from swsim.runtime.python.tracebacks import interrupted_at
from swsim.runtime.simulation import Simulation

if TYPE_CHECKING:
    from swsim.runtime.athread.callees import Callees

Kernel = Callable[..., Coroutine[Any, Any, Any]]
"""An `async def` function, whose first argument is its `Cpe` or its `Mpe`."""


class Library(Protocol):
    """Code that spawns for a main program, as the offload does. Each check raises a fault."""

    def check_cpes_free(self) -> None:
        """Before the program's own spawn or join."""

    def check_all_collected(self) -> None:
        """As the main program ends."""


class Mpe(Processor):
    """The management core of a core group, which a main program gets as its first argument.

    `id` is the number of its core group: its MPI rank, on the real machine. Every method that
    takes time must be awaited at once, except `spawn`. A call that the chip could not carry out
    raises a `ProgramFault`, which names the line.
    """

    _signal_key = _wait_key = "mpe.flag_cycles"

    def __init__(self, simulation: "PythonSimulation", number: int) -> None:
        group = simulation.group(number)
        super().__init__(group, group.mpe, simulation.mpe_price)
        self.id, self._simulation = number, simulation
        self._library: Library | None = None
        self._allocated_bytes = 0
        self._spawned_at: Location = None
        self._results: dict[int, Any] = {}
        self._returned: Any = None

    def __repr__(self) -> str:
        return f"<{self._core.id}>"

    @property
    def core_groups(self) -> int:
        """How many core groups run this program."""
        return self._simulation.core_groups

    def alloc(self, shape: int | Sequence[int], dtype: DTypeLike = np.float64) -> NDArray[Any]:
        """An array of zeros that counts against main memory until the run ends.

        Any other NumPy array serves as main memory too, uncounted.
        """
        lengths, size_bytes = array_size(shape, dtype)
        free_bytes = self.machine.memory.bytes - self._allocated_bytes
        if size_bytes > free_bytes:
            problem = f"{size_bytes:,} bytes do not fit the {free_bytes:,} free in main memory"
            raise BadCall(problem, "spread the data over more core groups.")
        self._allocated_bytes += size_bytes
        return np.zeros(lengths, dtype)

    def spawn(self, kernel: Kernel, *args: Any) -> Awaitable[None]:
        """Start `kernel(cpe, *args)` on every CPE. The MPE may work on until it joins."""
        self._core.note_call(depth=1)
        if self._library:
            self._library.check_cpes_free()
        return self._spawn(kernel, args)

    def join(self) -> Awaitable[list[Any]]:
        """Wait until every CPE has finished. Gives what each returned, by CPE id."""
        if self._library:
            self._library.check_cpes_free()
        return self._core.issue(self._join())

    def send(self, data: bytes | NDArray[Any], to: int, tag: int = 0) -> Awaitable[None]:
        """Send a copy of `data` to core group `to`. This does not wait for the receiver."""
        to = whole_number("the core group", to, 0, self.core_groups - 1)
        content = data.copy() if isinstance(data, np.ndarray) else bytes_of(data)
        size_bytes = content.nbytes if isinstance(content, np.ndarray) else len(content)
        network = self._simulation.network
        return self._core.issue(network.send(self._core, to, tag, content, size_bytes))

    def receive(self, source: int | None = None, tag: int = 0) -> Awaitable[Any]:
        """The oldest array or bytes sent with `tag`, by core group `source` or by any."""
        if source is not None:
            source = whole_number("the core group", source, 0, self.core_groups - 1)
        return self._core.issue(self._receive(source, tag))

    @coroutine
    def _receive(self, source: int | None, tag: object) -> Operation[Any]:
        message = yield from self._simulation.network.receive(self._core, source, tag)
        return message.content

    def _start(self, main: Kernel, *args: Any) -> None:
        check_program(main, "mpe", args)
        self._core.start(call_program(main, self, args), self._end_main)

    def _end_main(self, result: Any) -> None:
        if self._library:
            self._library.check_all_collected()
        if self._spawned_at is not None:
            problem = "the main program ended without joining this kernel"
            site = self._core.resolve(self._spawned_at)
            raise UnfinishedWork(problem, "await mpe.join() before returning.", site)
        self._returned = result

    def _spawn(self, kernel: Kernel, args: tuple[Any, ...]) -> Awaitable[None]:
        check_program(kernel, "cpe", args)
        if self._spawned_at is not None:
            site = self._core.resolve(self._spawned_at)
            problem = f"the kernel spawned at {site} has not been joined"
            raise BadCall(problem, "await mpe.join() before spawning again.")
        # Counted now, all that spawn together are refused before any is built.
        self._group.footprint.add_meshes(self.id)
        self._spawned_at, self._results = self._core.location, {}
        self._core.deferred = partial(self._group.spawn, partial(self._start_kernel, kernel, args))
        return _Spawn(self._core)

    @cached_property
    def _main_arrays(self) -> MainArrays:
        return MainArrays(self._group.memory)

    def _start_kernel(self, kernel: Kernel, args: tuple[Any, ...], number: int) -> None:
        simulation = self._simulation
        cpe = Cpe(self._group, number, simulation.cpe_price, self._main_arrays, simulation.routines)
        cpe._core.start(call_program(kernel, cpe, args), partial(self._end_kernel, cpe))

    def _end_kernel(self, cpe: Cpe, result: Any) -> None:
        cpe._end_kernel()
        self._results[cpe.id] = result
        self._group.finish_cpe()

    @coroutine
    def _join(self) -> Operation[list[Any]]:
        if self._spawned_at is None:
            raise BadCall("there is no kernel to join", "call mpe.spawn(kernel) first.")
        yield from self._group.join()
        self._spawned_at = None
        if auditor := self._core.clock.auditor:
            auditor.join(self._core, self._group.cpes)
        return [result for _, result in sorted(self._results.items())]


class _Spawn:
    """Awaiting a spawn is optional: the MPE pays for it now, or else at its next operation."""

    def __init__(self, mpe: PythonCore) -> None:
        self._mpe = mpe

    def __await__(self) -> Generator[Wait, None, None]:
        self._mpe.check_awaited()
        spawn, self._mpe.deferred = self._mpe.deferred, None
        if spawn is not None:
            yield from spawn()


class PythonSimulation(Simulation[PythonCore]):
    """A simulation of Python programs. The `limits` are those of `Simulation`."""

    def __init__(self, machine: Machine, **limits: Any) -> None:
        super().__init__(machine, PythonCore, **limits)
        self.mpe_price = lru_cache(maxsize=4096)(partial(priced_work, machine=machine, core="mpe"))
        self.cpe_price = lru_cache(maxsize=4096)(partial(priced_work, machine=machine, core="cpe"))
        self._mpes: dict[int, Mpe] = {}
        self.callees: Callees | None = None
        """None until a kernel calls C or assembly."""

    def routines(self) -> "Callees":
        """What runs the routines that kernels call."""
        from swsim.runtime.athread.callees import Callees  # Numba is slow to load.

        self.callees = self.callees or Callees(self)
        return self.callees

    def mpe(self, core_group: int) -> Mpe:
        """The MPE of a core group, which is built on first use."""
        if core_group not in self._mpes:
            self._mpes[core_group] = Mpe(self, core_group)
        return self._mpes[core_group]

    def start(self, core_group: int, main: Kernel, *args: Any) -> None:
        """Begin `main(mpe, *args)` in the present cycle. Raises `BadCall` if it is no program."""
        self.mpe(core_group)._start(main, *args)

    def returned(self, core_group: int) -> Any:
        """What the main program there returned."""
        return self.mpe(core_group)._returned

    def close(self) -> None:
        """Abandon the programs that have not finished, and close the files of their routines."""
        super().close()
        for environment in self.callees.environments.values() if self.callees else ():
            environment.cleanup.close()

    def _run_clock(self, last_cycle: float) -> bool:
        try:
            if self.max_cycles == math.inf:
                return self.clock.run(last_cycle)
            return StandstillWatch(self.clock).run(last_cycle)
        except KeyboardInterrupt as interrupt:
            if isinstance(core := self.clock.running, PythonCore):
                place = quote(interrupted_at(interrupt) or core.site)
                interrupt.add_note(
                    f"Interrupted on {core.id} at cycle {self.clock.now:,}\n  {place}"
                )
            raise
        finally:
            if self.callees:
                self.callees.hand_back()
