"""Studies of a program. Under MPI every rank must make the call, and they share the points."""

from collections.abc import Mapping
from typing import Any

from swkit.inputs.grid import Vary
from swkit.inputs.units import whole_number
from swkit.limits import MAX_THREADS
from swkit.storage.files import StrPath, user_path
from swsim.api.study_driver import StudyDriver
from swsim.machine.loading import DEFAULT_MACHINE, MachineLike
from swsim.records.results import Result
from swsim.records.storage import load
from swsim.records.studies import Comparison, Sensitivity, Sweep
from swsim.running import c_program
from swsim.runtime.athread.program import CProgram
from swsim.runtime.python.programs import ProgramLike
from swsim.studies.c_programs import CWorkload
from swsim.studies.comparisons import compare_readings
from swsim.studies.programs import ProgramWorkload, read_result
from swsim.studies.workload import choose_metric


def sweep(
    program: ProgramLike | CProgram,
    *args: Any,
    vary: Vary,
    repeats: int | str = 1,
    metric: str = "cycles",
    **options: Any,
) -> Sweep:
    """Run a program at every point of a grid, and return the `Sweep`.

    `program` and `args` are as in `swsim.run`. `vary` gives each key its values, as a list or as
    text with ranges: ``{"regbus.send_slots": [1, 2, 4], "cpe.ldm_bytes": "16KB:64KB:x2"}``. A key
    is a machine parameter, `machine`, `core_groups` or ``program.NAME``, and keys joined by `+`
    move together. `repeats` runs each point with that many consecutive values of the program's
    `seed` argument, or in C, its macro `SEED`. `metric` is "cycles" or "seconds".

    The `options` are `machine`, `set`, `core_groups` and `max_cycles`, as in `swsim.run`, and
    these. `out` is a folder to save in, where an interrupted sweep continues. A finished sweep
    there is replaced with `overwrite`, or has its points reused with `resume`. `threads` limits the
    host's cores, and `progress` shows a bar.

    A point that cannot run has an `error`, and the others go on. Raises `InputError` for a bad
    argument or a folder that cannot be used, and `OSError` if saving fails.
    """
    return _driver(program, args, **options).sweep(vary, repeats, metric)


def sensitivity(
    program: ProgramLike | CProgram, *args: Any, metric: str = "cycles", **options: Any
) -> Sensitivity:
    """Halve and double each machine parameter in turn, and return the `Sensitivity`.

    The arguments and the errors are those of `sweep`. If the run fails on the unchanged machine,
    this raises its `InputError` or `ProgramFault`.
    """
    return _driver(program, args, **options).sensitivity(metric)


def compare(*results: Result | StrPath, metric: str = "cycles") -> Comparison:
    """Set results beside the first of them, and return the `Comparison`.

    Each of `results` is a `Result`, or the folder of one. `metric` is "cycles" or "seconds". Raises
    `InputError` for fewer than two, an unknown metric, or a folder that `load` refuses.
    """
    readings = [read_result(each if isinstance(each, Result) else load(each)) for each in results]
    return compare_readings(results, readings, choose_metric(metric))


def _driver(
    program: ProgramLike | CProgram,
    args: tuple[Any, ...],
    *,
    machine: MachineLike = DEFAULT_MACHINE,
    set: Mapping[str, Any] | None = None,
    core_groups: int | str = 1,
    max_cycles: float | str | None = None,
    out: StrPath | None = None,
    overwrite: bool = False,
    resume: bool = False,
    threads: int | str | None = None,
    progress: bool = False,
) -> StudyDriver:
    given = args, machine, set or {}, core_groups, max_cycles
    source = c_program(program)
    workload = CWorkload(source, *given) if source else ProgramWorkload(program, *given)
    threads = None if threads is None else whole_number("threads", threads, maximum=MAX_THREADS)
    return StudyDriver(
        workload, user_path(out) if out else None, overwrite, resume, threads, progress
    )
