"""What-if studies of HPGA. Under MPI every rank must make the call, and they share the points."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from hpga.runs.result import Result
from hpga.runs.storage import load
from hpga.settings.resolving import as_given, check_study_options, resolve
from hpga.studies.workload import (
    TIME_TO_TARGET,
    HpgaWorkload,
    checked_target,
    find_metric,
    mpe_time,
    read_result,
)
from swkit.host.ranks import world
from swkit.inputs.grid import Vary
from swkit.output.blocks import Listing
from swkit.output.commands import study_command
from swkit.storage.files import StrPath
from swsim.internal import (
    Comparison,
    Sensitivity,
    StudyDriver,
    Sweep,
    compare_readings,
    save_comparison,
)


def sweep(
    file: StrPath | None = None,
    *,
    vary: Vary,
    repeats: int | str = 1,
    metric: str | Iterable[str] = "cycles",
    limit: Mapping[str, float | str] | None = None,
    **settings: Any,
) -> Sweep:
    """Run HPGA at every point of a grid, and return the `Sweep`.

    `vary` gives each setting its values, as a list or as text with ranges: ``{"islands": [2, 4],
    "machine.cpe.ldm_bytes": "64KB:256KB:x2"}``. Keys joined by `+` move together. `repeats` runs
    each point with that many consecutive seeds. `metric` and `limit` are as in `swsim.sweep`, with
    more metrics: "evaluations-per-second"; "seconds-to-target", which needs a `target`; and "error"
    and "best-value", with which the sweep has `quality`.

    `file` and the other keywords are those of `hpga.run`. An interrupted sweep continues from its
    `out` folder. A finished one there is replaced with `overwrite`, or has its points reused with
    `resume`.

    A point that cannot run has an `error`, and the others go on. Raises `InputError` for a bad
    argument or a folder that cannot be used, and `OSError` if saving fails.
    """
    asked = {"vary": vary, "repeats": repeats, "metric": metric, "limit": limit}
    command = study_command("hpga.sweep", file=file, **asked, **settings)
    workload, driver = _prepared(file, command, **settings)
    return driver.sweep(workload, vary, repeats, metric, limit)


def sensitivity(
    file: StrPath | None = None, *, metric: str = "cycles", **settings: Any
) -> Sensitivity:
    """Halve and double each machine parameter in turn, and return the `Sensitivity`.

    The arguments and the errors are those of `sweep`. It also raises `InputError` if the run fails,
    or misses its target, on the unchanged machine.
    """
    command = study_command("hpga.sensitivity", file=file, metric=metric, **settings)
    workload, driver = _prepared(file, command, **settings)
    return driver.sensitivity(workload, metric)


def compare(
    *results: Result | StrPath,
    metric: str = "cycles",
    target: float | str | None = None,
    out: StrPath | None = None,
    overwrite: bool = False,
) -> Comparison:
    """Set results beside the first of them, and return the `Comparison`.

    Each of `results` is a `Result`, or the folder of one. `metric`, `out` and `overwrite` are as in
    `sweep`, and `target` is the value for "seconds-to-target". Raises `InputError` for fewer than
    two results, a bad metric or target, or a folder that cannot be used.
    """
    target = checked_target(target)
    chosen = find_metric(metric, target)
    opened = (each if isinstance(each, Result) else load(each) for each in results)
    # By any other metric, runs that went on past the target did different work.
    readings = [read_result(each, target if chosen == TIME_TO_TARGET else None) for each in opened]
    comparison = compare_readings(results, readings, chosen, mpe_time)
    command = study_command("hpga.compare", *results, metric=metric, target=target, out=out)
    return save_comparison(comparison, command, out, overwrite)


def _prepared(
    file: StrPath | None,
    command: Listing,
    *,
    set: Mapping[str, Any] | None = None,
    progress: bool = False,
    **settings: Any,
) -> tuple[HpgaWorkload, StudyDriver]:
    given = None if file is None else Path(file), settings, set or {}
    with world().sharing_errors():
        base, options = resolve(*given)
        check_study_options(options, "resume")
        workload = HpgaWorkload(base, as_given(*given))
    return workload, StudyDriver(
        command, options.out, options.overwrite, options.resume, options.threads, progress
    )
