"""`swsim.run`: a program in, a result out."""

import math
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import reduce
from operator import add
from pathlib import Path
from typing import Any

from swkit.errors import InputError, did_you_mean
from swkit.host.ranks import Ranks
from swkit.host.resources import memory_share_bytes
from swkit.inputs.settings import flatten
from swkit.inputs.units import whole_number
from swsim.analysis.critical_path import summarise
from swsim.analysis.options import trace_request
from swsim.analysis.tracer import tracing
from swsim.compiler.building import is_source
from swsim.compiler.objects import is_stored
from swsim.hardware.audit import Auditor
from swsim.hardware.footprint import refusing_what_does_not_fit
from swsim.machine.description import Machine
from swsim.machine.limits import MAX_CORE_GROUPS
from swsim.machine.loading import DEFAULT_MACHINE, MachineLike, load_machine
from swsim.machine.recording import plain
from swsim.records.events import Observer
from swsim.records.results import ProgramSettings, Result
from swsim.runtime.athread.code import Code, Warnings
from swsim.runtime.athread.profile import instruction_counters, profile_of
from swsim.runtime.athread.program import CProgram, build, c_settings, macros
from swsim.runtime.athread.uses import idle_instruction_keys, idle_vector_keys
from swsim.runtime.python.await_checks import catching_dropped_calls
from swsim.runtime.python.mpe import PythonSimulation
from swsim.runtime.python.programs import ARGUMENT_PREFIX, Program, ProgramLike
from swsim.runtime.simulation import Simulation
from swsim.runtime.totals import (
    core_ledgers,
    counts_of,
    cycles_of,
    ldm_peak,
    limits_of,
    shared_by_computing,
)
from swsim.runtime.uses import confirm_uses


@refusing_what_does_not_fit()
def run(
    program: ProgramLike | CProgram,
    *args: Any,
    machine: MachineLike = DEFAULT_MACHINE,
    set: Mapping[str, Any] | None = None,
    core_groups: int | str = 1,
    max_cycles: float | str | None = None,
    observer: Observer | Sequence[Observer] | None = None,
    trace: bool | str | os.PathLike[str] = False,
    trace_cores: str | Sequence[int | str] | None = None,
    trace_window: str | Sequence[int | None] | None = None,
    trace_limit: int | str | None = None,
    trace_pipeline: int | str | Sequence[int] | None = None,
) -> Result:
    """Simulate a program to its end, and give its cycles, ledgers, counters and return value.

    `program` is ``async def main(mpe)``, or ``async def kernel(cpe)`` to spawn on every CPE, or
    a file that defines either; or else a `CProgram`, or the file that `swsim cc` linked. It is
    given `args` too, and runs on each of `core_groups`.
    `machine` is a name, a file or a `Machine`. `set` changes its parameters, and as
    ``program.NAME`` the program's own that have defaults. `max_cycles` stops a program that runs
    longer, or under which simulated time stands still.

    `observer`, or each of a list of them, is called with every event. With `trace` the result has
    its critical path. If that is a file's name, the events of `trace_cores` within the cycles of
    `trace_window` are written there too, up to `trace_limit` of them. So are 1,000 instructions
    of a CPE, which `trace_pipeline` may choose, as in 9 or "9@20000".

    Raises `InputError` for a bad argument or a run too large for the host, and `ProgramFault` if
    the program does what would hang or corrupt the chip.
    """
    changes = flatten(set or {})
    job = (
        _CJob(source, args, changes)
        if (source := c_program(program))
        else _PythonJob(program, args, changes)
    )
    machine = load_machine(changes.pop("machine", machine), set=changes)
    core_groups = _checked_core_groups(core_groups, machine)
    budget_cycles = cycle_budget(max_cycles)
    # An offload or a thread may reach core groups that run no program, so a filter may name any.
    filters = trace_cores, trace_window, trace_limit
    sizes = machine.core_groups, machine.mesh.size
    request = trace_request(trace, *filters, *sizes, pipeline=trace_pipeline)
    simulation = job.prepare(
        machine,
        core_groups=core_groups,
        max_cycles=budget_cycles,
        free_host_bytes=memory_share_bytes(Ranks()),
    )
    auditor = simulation.clock.auditor = observer if isinstance(observer, Auditor) else None
    if not auditor or auditor.needs_events:
        simulation.clock.observers += [observer] if callable(observer) else observer or []
    with tracing(request, machine, job.name) as tracer:
        if tracer:
            simulation.clock.observers[:0] = tracer.observers
        job.run()
        critical_path = summarise(tracer.path_to(simulation.last_stop)) if tracer else None
    confirm_uses(simulation, job.idle_keys())
    cycles = cycles_of(simulation)
    return Result(
        settings=ProgramSettings(
            program=job.name, core_groups=core_groups, machine=plain(machine), **job.settings
        ),
        cycles=cycles,
        simulated_seconds=simulation.clock.now / machine.clock_hz,
        cores=core_ledgers(simulation),
        ldm_peak=ldm_peak(simulation),
        critical_path=critical_path,
        **limits_of(simulation, cycles),
        **job.outcome(),
    )


def c_program(program: object) -> CProgram | None:
    """A C program, whether it is given as one, as one file of C, or as what `swsim cc` linked."""
    if isinstance(program, str | os.PathLike):
        path = Path(program)
        return (
            CProgram(program)
            if is_source(path) or (path.suffix != ".py" and is_stored(path))
            else None
        )
    return program if isinstance(program, CProgram) else None


def take_macros(program: CProgram, changes: dict[str, Any]) -> dict[str, str]:
    """Remove the `program.` keys from `changes`, and give all the macros. Raises `InputError`."""
    check_macro_keys(program, changes)
    keys = [key for key in changes if key.startswith(ARGUMENT_PREFIX)]
    given = {key.removeprefix(ARGUMENT_PREFIX): changes.pop(key) for key in keys}
    return macros({**program.define, **given})


def check_macro_keys(program: CProgram, keys: Iterable[str]) -> None:
    """Raise `InputError` for a `program.` key that names none of its macros."""
    for key in keys:
        name = key.removeprefix(ARGUMENT_PREFIX)
        if name != key and name not in program.define:
            known = [ARGUMENT_PREFIX + macro for macro in program.define]
            hint = did_you_mean(key, known) or f" Define the macro first, as in -D {name}=1."
            raise InputError(f"unknown key {key!r}.{hint}")


class _PythonJob:
    """Takes the program's own settings out of `changes`."""

    def __init__(self, program: Any, args: Sequence[Any], changes: dict[str, Any]) -> None:
        self._loaded, self._args = Program.of(program, len(args)), args
        self._arguments = Program.take_arguments(self._loaded.defaults, changes)
        self.name = self._loaded.name
        self.settings: dict[str, Any] = {
            "is_file": isinstance(program, str | os.PathLike),
            "positional_arguments": len(args),
            "arguments": self._arguments,
        }

    def prepare(self, machine: Machine, **limits: Any) -> Simulation[Any]:
        simulation = self._simulation = PythonSimulation(machine, **limits)
        if not self._loaded.is_main:
            simulation.footprint.add_meshes(*range(simulation.core_groups))
        return simulation

    def run(self) -> None:
        simulation = self._simulation
        for number in range(simulation.core_groups):
            simulation.start(number, self._loaded.as_main(self._arguments), *self._args)
        with catching_dropped_calls(simulation.clock):
            simulation.advance()
        simulation.close()

    def idle_keys(self) -> Iterator[str]:
        if callees := self._simulation.callees:
            yield from idle_instruction_keys(callees.codes)
        elif not (fullest := ldm_peak(self._simulation)) or not fullest.regions:
            yield "cpe.vector_bytes"  # No array was aligned to it.

    def outcome(self) -> dict[str, Any]:
        simulation = self._simulation
        outcome, by_phase = {"value": simulation.returned(0)}, {}
        if (callees := simulation.callees) and callees.codes:
            counts = reduce(add, (instruction_counters(code, "cpe") for code in callees.codes))
            by_phase = shared_by_computing(simulation, counts)
            outcome |= _of_instructions(simulation, callees.codes, callees.warnings)
        return outcome | counts_of(simulation, by_phase)


class _CJob:
    """Takes the program's macros out of `changes`. Further arguments go to its `main`."""

    def __init__(self, program: CProgram, args: Sequence[Any], changes: dict[str, Any]) -> None:
        self._program, self.name = program, program.name
        self._macros = take_macros(program, changes)
        made_of = self._made_of = c_settings(program, args)
        self.settings: dict[str, Any] = {"is_file": True, "arguments": self._macros, "c": made_of}

    def prepare(self, machine: Machine, **limits: Any) -> Simulation[Any]:
        from swsim.runtime.athread.simulation import CSimulation  # Numba is slow to load.

        # Every build is given the machine's macros. Only its sources tell whether it uses them.
        linker = build(self._program, plain(machine), self._macros)
        most_joins = self._program.spawns
        self._simulation = CSimulation(machine, linker, float(most_joins or math.inf), **limits)
        return self._simulation

    def run(self) -> None:
        made_of = self._made_of
        self._simulation.start([made_of.host[0], *made_of.arguments], made_of.ranks_per_chip)
        self._simulation.advance()

    def idle_keys(self) -> Iterator[str]:
        yield from idle_instruction_keys([self._simulation.code])
        yield from idle_vector_keys(self._simulation.code)

    def outcome(self) -> dict[str, Any]:
        simulation = self._simulation
        return _of_instructions(simulation, [simulation.code], simulation.warnings) | {
            **counts_of(simulation, simulation.instructions_by_phase()),
            "exit_status": simulation.exit_status,
            "spawns": [launch.record() for launch in simulation.launches],
        }


def _of_instructions(
    simulation: Simulation[Any], codes: Sequence[Code], warnings: Warnings
) -> dict[str, Any]:
    return {
        "profile": profile_of(codes, plain(simulation.machine)),
        "warnings": warnings.records(),
    }


def cycle_budget(max_cycles: float | str | None) -> float:
    """`max_cycles` as a number, which is infinite for None. Raises `InputError`."""
    if max_cycles is None:
        return math.inf
    if isinstance(max_cycles, float) and max_cycles >= 1:  # It may be infinite, or computed.
        return max_cycles
    return whole_number("max_cycles", max_cycles)


def _checked_core_groups(given: object, machine: Machine) -> int:
    count = whole_number("core_groups", given, maximum=MAX_CORE_GROUPS)
    if count > machine.core_groups:
        raise InputError(
            f"core_groups = {count}: {machine.name} has from 1 to {machine.core_groups:,}"
        )
    return count
