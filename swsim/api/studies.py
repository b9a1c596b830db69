"""Studies of a program. Under MPI every rank must make the call, and they share the points."""

from collections.abc import Iterable, Mapping
from typing import Any

from swkit.inputs.grid import Vary
from swkit.inputs.units import whole_number
from swkit.limits import MAX_THREADS
from swkit.output.blocks import Listing
from swkit.output.commands import study_command
from swkit.storage.files import StrPath, user_path
from swsim.api.study_driver import StudyDriver, save_comparison
from swsim.machine.loading import DEFAULT_MACHINE, MachineLike
from swsim.records.results import Result
from swsim.records.storage import load
from swsim.records.studies import Comparison, DesignStudy, Sensitivity, Sweep
from swsim.running import c_program
from swsim.runtime.athread.program import CProgram
from swsim.runtime.python.programs import ProgramLike
from swsim.studies.c_programs import CWorkload
from swsim.studies.comparisons import compare_readings
from swsim.studies.metrics import choose_metric
from swsim.studies.programs import ProgramWorkload, mpe_time, read_result
from swsim.studies.workload import Workload


def sweep(
    program: ProgramLike | CProgram,
    *args: Any,
    vary: Vary,
    repeats: int | str = 1,
    metric: str | Iterable[str] = "cycles",
    limit: Mapping[str, float | str] | None = None,
    **options: Any,
) -> Sweep:
    """Run a program at every point of a grid, and return the `Sweep`.

    `program` and `args` are as in `swsim.run`. `vary` gives each key its values, as a list or as
    text with ranges: ``{"regbus.send_slots": [1, 2, 4], "cpe.ldm_bytes": "16KB:64KB:x2"}``. A key
    is a machine parameter, `machine`, `core_groups` or ``program.NAME``, and keys joined by `+`
    move together. `repeats` runs each point with that many consecutive values of the program's
    `seed` argument, or in C, its macro `SEED`.

    `metric` is "cycles", "seconds", "energy", "edp", "watts", "node_watts" or "area_mm2". With
    several, as a list or with commas, each point says whether it `is_pareto`. `limit` gives the
    most that any of them may be, as in ``{"area_mm2": 600}``.

    The `options` are `machine`, `set`, `core_groups` and `max_cycles`, as in `swsim.run`, and
    these. `out` is a folder to save in, where an interrupted sweep continues. A finished sweep
    there is replaced with `overwrite`, or has its points reused with `resume`. `threads` limits the
    host's cores, and `progress` shows a bar.

    A point that cannot run has an `error`, and the others go on. Raises `InputError` for a bad
    argument or a folder that cannot be used, and `OSError` if saving fails.
    """
    asked = {"vary": vary, "repeats": repeats, "metric": metric, "limit": limit}
    command = study_command("swsim.sweep", program, *args, **asked, **options)
    workload, driver = _prepared(program, args, command, **options)
    return driver.sweep(workload, vary, repeats, metric, limit)


def sensitivity(
    program: ProgramLike | CProgram, *args: Any, metric: str = "cycles", **options: Any
) -> Sensitivity:
    """Halve and double each machine parameter in turn, and return the `Sensitivity`.

    The arguments and the errors are those of `sweep`. If the run fails on the unchanged machine,
    this raises its `InputError` or `ProgramFault`.
    """
    command = study_command("swsim.sensitivity", program, *args, metric=metric, **options)
    workload, driver = _prepared(program, args, command, **options)
    return driver.sensitivity(workload, metric)


def study(file: StrPath, **options: Any) -> DesignStudy:
    """Run each workload of a study file on each of its designs, and return the `DesignStudy`.

    The `options` are `out`, `overwrite`, `resume`, `threads` and `progress`, as in `sweep`.

    A run that fails has an `error`, and the others go on. Raises `InputError` for a bad file or
    folder, the `InputError` or `ProgramFault` of a workload that fails on the baseline, and
    `OSError` if saving fails.
    """
    return _driver(study_command("swsim.study", file, **options), **options).study(user_path(file))


def compare(
    *results: Result | StrPath,
    metric: str = "cycles",
    out: StrPath | None = None,
    overwrite: bool = False,
) -> Comparison:
    """Set results beside the first of them, and return the `Comparison`.

    Each of `results` is a `Result`, or the folder of one. `metric`, `out` and `overwrite` are as in
    `sweep`. Raises `InputError` for fewer than two, an unknown metric, or a folder that cannot be
    used.
    """
    readings = [read_result(each if isinstance(each, Result) else load(each)) for each in results]
    comparison = compare_readings(results, readings, choose_metric(metric), mpe_time)
    command = study_command("swsim.compare", *results, metric=metric, out=out)
    return save_comparison(comparison, command, out, overwrite)


def _prepared(
    program: ProgramLike | CProgram,
    args: tuple[Any, ...],
    command: Listing,
    *,
    machine: MachineLike = DEFAULT_MACHINE,
    set: Mapping[str, Any] | None = None,
    core_groups: int | str = 1,
    max_cycles: float | str | None = None,
    **options: Any,
) -> tuple[Workload, StudyDriver]:
    driver = _driver(command, **options)
    given = args, machine, set or {}, core_groups, max_cycles
    source = c_program(program)
    return CWorkload(source, *given) if source else ProgramWorkload(program, *given), driver


def _driver(
    command: Listing,
    *,
    out: StrPath | None = None,
    overwrite: bool = False,
    resume: bool = False,
    threads: int | str | None = None,
    progress: bool = False,
) -> StudyDriver:
    threads = None if threads is None else whole_number("threads", threads, maximum=MAX_THREADS)
    return StudyDriver(
        command, user_path(out) if out else None, overwrite, resume, threads, progress
    )
