"""`swsim.check`."""

from collections.abc import Mapping
from typing import Any, Final

from swkit.errors import InputError
from swkit.inputs.settings import flatten
from swkit.inputs.units import whole_number
from swkit.output.progress import progress_bar
from swkit.storage.files import StrPath, user_path
from swkit.storage.folders import holding_folder, replacing_result
from swkit.storage.results import VIEW, write_record
from swsim.analysis.options import TRACE
from swsim.api.viewing import view
from swsim.checking.checker import Checker
from swsim.machine.loading import DEFAULT_MACHINE, MachineLike, load_machine
from swsim.records.checks import Check
from swsim.running import c_program
from swsim.runtime.athread.program import CProgram
from swsim.runtime.python.programs import ARGUMENT_PREFIX, ProgramLike

MAX_CHECKED_CPES: Final = 1024
"""The memory of the vector clocks grows as the square of this."""
MAX_TRIES: Final = 100_000
_CHECK: Final = "check.json"
_FILES: Final = _CHECK, TRACE, VIEW


def check(
    program: ProgramLike | CProgram,
    *args: Any,
    machine: MachineLike = DEFAULT_MACHINE,
    set: Mapping[str, Any] | None = None,
    core_groups: int | str = 1,
    max_cycles: float | str | None = None,
    tries: int | str = 40,
    out: StrPath | None = None,
    overwrite: bool = False,
    progress: bool = False,
) -> Check:
    """Find whether any timing can make a program deadlock or change its result, as a `Check`.

    The program and its options are as in `swsim.run`. It is run several times, on copies of `args`.
    Where there is no proof, up to `tries` other timings are searched for one that fails. `out` is
    a folder for check.json, and for the trace and the viewer's page of a counter-example.

    Raises `InputError` for a bad argument or folder, or for more than 1,024 CPEs; and the
    `ProgramFault` of an ordinary run, unless that is a deadlock.
    """
    tries = whole_number("tries", tries, minimum=0, maximum=MAX_TRIES)
    changes = {x: y for x, y in flatten(set or {}).items() if not x.startswith(ARGUMENT_PREFIX)}
    loaded = load_machine(changes.pop("machine", machine), set=changes)
    if (cpes := whole_number("core_groups", core_groups) * loaded.mesh.size) > MAX_CHECKED_CPES:
        raise InputError(f"this run has {cpes:,} CPEs, and check's limit is {MAX_CHECKED_CPES:,}")
    options = {"machine": machine, "set": set, "core_groups": core_groups, "max_cycles": max_cycles}
    checker = Checker(program, args, options)
    name = getattr(program, "__name__", None) or getattr(c_program(program), "name", str(program))
    with holding_folder(user_path(out) if out else None, _FILES, overwrite=overwrite) as folder:
        with progress_bar("Timing", tries, visible=progress) as bar:
            found = checker.check(name, loaded, tries, bar)
        if folder:
            with replacing_result(folder, _FILES, found) as stage:
                write_record(stage / _CHECK, found)
                if example := found.counter_example:
                    checker.trace(example.holds, stage / TRACE)
                    group = example.holds[0].core_group if example.holds else 0
                    view(stage / TRACE, core_group=group).save(stage / VIEW)
    return found
