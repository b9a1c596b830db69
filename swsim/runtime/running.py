"""`swsim.run`: a program in, a result out."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from numbers import Integral
from typing import Any

from swsim.hardware.core import Core
from swsim.machine.loading import DEFAULT_MACHINE, MachineLike, load_machine
from swsim.records.events import Observer
from swsim.records.ledger import CAUSES
from swsim.records.results import CoreLedger, Cycles, ProgramSettings, Result
from swsim.runtime.programs import Program, ProgramLike
from swsim.runtime.simulation import Simulation
from swsim.runtime.slips import catching_dropped_calls
from swsim.support.errors import InputError
from swsim.support.settings import flatten


def run(
    program: ProgramLike,
    *args: Any,
    machine: MachineLike = DEFAULT_MACHINE,
    set: Mapping[str, Any] | None = None,
    core_groups: int = 1,
    max_cycles: float | None = None,
    observer: Observer | None = None,
) -> Result:
    """Simulate a program to its end, or raise the `ProgramFault` that stops it.

    `program` is ``async def main(mpe)``, or ``async def kernel(cpe)`` to spawn on every CPE, or
    a file that defines either. It is given `args` too, and runs on each of `core_groups`.
    `set` changes machine parameters, and as ``program.NAME`` the program's own that have
    defaults. `observer` is called with every event.
    """
    loaded, changes = Program.of(program, len(args)), flatten(set or {})
    arguments = Program.take_arguments(loaded.defaults, changes)
    machine = load_machine(changes.pop("machine", machine), set=changes)
    if not (isinstance(core_groups, Integral) and 1 <= core_groups <= machine.core_groups):
        raise InputError(
            f"core_groups = {core_groups}: {machine.name} has from 1 to {machine.core_groups:,}"
        )
    if max_cycles is not None and not max_cycles >= 1:
        raise InputError(f"max_cycles = {max_cycles}: should be at least 1")
    simulation = Simulation(
        machine, core_groups=core_groups, observer=observer, max_cycles=max_cycles or math.inf
    )
    for number in range(core_groups):
        simulation.group(number).start(loaded.as_main(arguments), *args)
    with catching_dropped_calls(simulation.clock):
        simulation.advance()
    total = simulation.clock.now
    return Result(
        settings=ProgramSettings(
            program=loaded.name, arguments=arguments, core_groups=core_groups, machine=machine
        ),
        cycles=_cycles(simulation.cores, total, simulation.assumed_cycles),
        simulated_seconds=total / machine.clock_hz,
        cores=[_core_ledger(simulation, core) for core in simulation.cores],
        value=simulation.groups[0].returned,
    )


def _cycles(cores: Sequence[Core], total: int, assumed_cycles: int) -> Cycles:
    workers = [core for core in cores if core.id.cpe is not None] or cores
    by_phase: Counter[str] = Counter()
    by_cause: Counter[str] = Counter()
    for core in workers:
        by_phase.update(core.ledger.by_phase())
        by_cause.update(dict(zip(CAUSES, core.ledger.by_cause(), strict=True)))
    return Cycles(
        total=total,
        by_phase={phase: cycles / len(workers) for phase, cycles in by_phase.items()},
        by_cause={cause: cycles / len(workers) for cause, cycles in by_cause.items()},
        assumed_share=assumed_cycles / max(total, 1),
    )


def _core_ledger(simulation: Simulation, core: Core) -> CoreLedger:
    group, cpe = simulation.groups[core.id.core_group], core.id.cpe
    return CoreLedger(
        core_group=group.number,
        cpe=cpe,
        ledger=dict(zip(CAUSES, core.ledger.by_cause(), strict=True)),
        phases=core.ledger.by_phase(),
        ldm_peak_bytes=None if cpe is None else group.mesh.ldms[cpe].peak_bytes,
    )
