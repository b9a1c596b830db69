"""`swsim.run`: a program in, a result out."""

import math
import os
from collections.abc import Mapping, Sequence
from typing import Any

from swsim.hardware.footprint import refusing_what_does_not_fit
from swsim.machine.description import Machine
from swsim.machine.loading import DEFAULT_MACHINE, MachineLike, load_machine
from swsim.records.events import Observer
from swsim.records.results import ProgramSettings, Result
from swsim.runtime.programs import Program, ProgramLike
from swsim.runtime.simulation import Simulation
from swsim.runtime.slips import catching_dropped_calls
from swsim.runtime.tallies import core_ledgers, cycles_of, ldm_peak
from swsim.support.errors import InputError
from swsim.support.host import memory_share_bytes
from swsim.support.limits import MAX_CORE_GROUPS
from swsim.support.ranks import Ranks
from swsim.support.settings import flatten
from swsim.support.units import whole_number
from swsim.tracing.critical_path import summarise
from swsim.tracing.options import trace_request
from swsim.tracing.tracer import tracing


@refusing_what_does_not_fit()
def run(
    program: ProgramLike,
    *args: Any,
    machine: MachineLike = DEFAULT_MACHINE,
    set: Mapping[str, Any] | None = None,
    core_groups: int | str = 1,
    max_cycles: float | str | None = None,
    observer: Observer | None = None,
    trace: bool | str | os.PathLike[str] = False,
    trace_cores: str | Sequence[int | str] | None = None,
    trace_window: str | Sequence[int | None] | None = None,
    trace_limit: int | str | None = None,
) -> Result:
    """Simulate a program to its end, or raise the `ProgramFault` that stops it.

    `program` is ``async def main(mpe)``, or ``async def kernel(cpe)`` to spawn on every CPE, or
    a file that defines either. It is given `args` too, and runs on each of `core_groups`.
    `max_cycles` stops a program that runs longer, or under which simulated time stands still.
    `set` changes machine parameters, and as ``program.NAME`` the program's own that have
    defaults. `observer` is called with every event. With `trace` the result has its critical
    path; if that is a file's name, the events that pass the filters are written there too.
    """
    loaded, changes = Program.of(program, len(args)), flatten(set or {})
    arguments = Program.take_arguments(loaded.defaults, changes)
    machine = load_machine(changes.pop("machine", machine), set=changes)
    core_groups = _checked_core_groups(core_groups, machine)
    budget_cycles = cycle_budget(max_cycles)
    # An offload may reach core groups that run no program, so a filter may name any.
    filters = trace_cores, trace_window, trace_limit
    request = trace_request(trace, *filters, machine.core_groups, machine.mesh.size)
    simulation = Simulation(
        machine,
        core_groups=core_groups,
        max_cycles=budget_cycles,
        free_host_bytes=memory_share_bytes(Ranks()),
    )
    if not loaded.is_main:
        simulation.footprint.add_meshes(*range(core_groups))
    with tracing(request, machine, loaded.name, observer) as tracer:
        simulation.clock.observer = tracer.observe if tracer else observer
        for number in range(core_groups):
            simulation.group(number).start(loaded.as_main(arguments), *args)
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
        cores=core_ledgers(simulation),
        ldm_peak=ldm_peak(simulation),
        critical_path=critical_path,
        value=simulation.groups[0].returned,
    )


def cycle_budget(max_cycles: float | str | None) -> float:
    if max_cycles is None:
        return math.inf
    if isinstance(max_cycles, float) and max_cycles >= 1:  # It may be infinite, or computed.
        return max_cycles
    return whole_number("max_cycles", max_cycles)


def _checked_core_groups(given: object, machine: Machine) -> int:
    count = whole_number("core_groups", given, most=MAX_CORE_GROUPS)
    if count > machine.core_groups:
        raise InputError(
            f"core_groups = {count}: {machine.name} has from 1 to {machine.core_groups:,}"
        )
    return count
