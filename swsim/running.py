"""`swsim.run`: a program in, a result out."""

import math
import os
from collections.abc import Mapping, Sequence
from typing import Any

from swkit.errors import InputError
from swkit.host.ranks import Ranks
from swkit.host.resources import memory_share_bytes
from swkit.inputs.settings import flatten
from swkit.inputs.units import whole_number
from swsim.analysis.critical_path import summarise
from swsim.analysis.options import trace_request
from swsim.analysis.tracer import tracing
from swsim.hardware.footprint import refusing_what_does_not_fit
from swsim.machine.description import Machine
from swsim.machine.limits import MAX_CORE_GROUPS
from swsim.machine.loading import DEFAULT_MACHINE, MachineLike, load_machine
from swsim.records.events import Observer
from swsim.records.results import ProgramSettings, Result
from swsim.runtime.python.await_checks import catching_dropped_calls
from swsim.runtime.python.mpe import PythonSimulation
from swsim.runtime.python.programs import Program, ProgramLike
from swsim.runtime.totals import core_ledgers, counters_of, cycles_of, ldm_peak


@refusing_what_does_not_fit()
def run(
    program: ProgramLike,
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
) -> Result:
    """Simulate a program to its end, and give its cycles, ledgers, counters and return value.

    `program` is ``async def main(mpe)``, or ``async def kernel(cpe)`` to spawn on every CPE, or
    a file that defines either. It is given `args` too, and runs on each of `core_groups`.
    `machine` is a name, a file or a `Machine`. `set` changes its parameters, and as
    ``program.NAME`` the program's own that have defaults. `max_cycles` stops a program that runs
    longer, or under which simulated time stands still.

    `observer`, or each of a list of them, is called with every event. With `trace` the result has
    its critical path. If that is a file's name, the events of `trace_cores` within the cycles of
    `trace_window` are written there too, up to `trace_limit` of them.

    Raises `InputError` for a bad argument or a run too large for the host, and `ProgramFault` if
    the program does what would hang or corrupt the chip.
    """
    loaded, changes = Program.of(program, len(args)), flatten(set or {})
    arguments = Program.take_arguments(loaded.defaults, changes)
    machine = load_machine(changes.pop("machine", machine), set=changes)
    core_groups = _checked_core_groups(core_groups, machine)
    budget_cycles = cycle_budget(max_cycles)
    # An offload may reach core groups that run no program, so a filter may name any.
    filters = trace_cores, trace_window, trace_limit
    request = trace_request(trace, *filters, machine.core_groups, machine.mesh.size)
    simulation = PythonSimulation(
        machine,
        core_groups=core_groups,
        max_cycles=budget_cycles,
        free_host_bytes=memory_share_bytes(Ranks()),
    )
    if not loaded.is_main:
        simulation.footprint.add_meshes(*range(core_groups))
    simulation.clock.observers += [observer] if callable(observer) else observer or []
    with tracing(request, machine, loaded.name) as tracer:
        if tracer:
            simulation.clock.observers.insert(0, tracer.observe)
        for number in range(core_groups):
            simulation.start(number, loaded.as_main(arguments), *args)
        with catching_dropped_calls(simulation.clock):
            simulation.advance()
        critical_path = summarise(tracer.path_to(simulation.last_stop)) if tracer else None
    return Result(
        settings=ProgramSettings(
            program=loaded.name,
            is_file=isinstance(program, str | os.PathLike),
            positional_arguments=len(args),
            arguments=arguments,
            core_groups=core_groups,
            machine=machine,
        ),
        cycles=cycles_of(simulation),
        simulated_seconds=simulation.clock.now / machine.clock_hz,
        counters=counters_of(simulation),
        cores=core_ledgers(simulation),
        ldm_peak=ldm_peak(simulation),
        critical_path=critical_path,
        value=simulation.returned(0),
    )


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
