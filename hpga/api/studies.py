"""What-if studies of HPGA. Under MPI every rank must make the call, and they share the points."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from hpga.runs.result import Result
from hpga.runs.storage import load
from hpga.settings.resolving import as_given, check_study_options, resolve
from hpga.studies.workload import HpgaWorkload, checked_target, find_metric, read_result
from swkit.host.ranks import world
from swkit.inputs.grid import Vary
from swkit.storage.files import StrPath
from swsim.internal import Comparison, Sensitivity, StudyDriver, Sweep, compare_readings


def sweep(
    file: StrPath | None = None,
    *,
    vary: Vary,
    repeats: int | str = 1,
    metric: str = "cycles",
    **settings: Any,
) -> Sweep:
    """Run HPGA at every point of a grid, and return the `Sweep`.

    `vary` gives each setting its values, as a list or as text with ranges: ``{"islands": [2, 4],
    "machine.cpe.ldm_bytes": "64KB:256KB:x2"}``. Keys joined by `+` move together. `repeats` runs
    each point with that many consecutive seeds. `metric` is "cycles", "seconds",
    "evaluations-per-second", or "seconds-to-target", which needs a `target`.

    `file` and the other keywords are those of `hpga.run`. An interrupted sweep continues from its
    `out` folder. A finished one there is replaced with `overwrite`, or has its points reused with
    `resume`.

    A point that cannot run has an `error`, and the others go on. Raises `InputError` for a bad
    argument or a folder that cannot be used, and `OSError` if saving fails.
    """
    return _driver(file, **settings).sweep(vary, repeats, metric)


def sensitivity(
    file: StrPath | None = None, *, metric: str = "cycles", **settings: Any
) -> Sensitivity:
    """Halve and double each machine parameter in turn, and return the `Sensitivity`.

    The arguments and the errors are those of `sweep`. It also raises `InputError` if the run fails,
    or misses its target, on the unchanged machine.
    """
    return _driver(file, **settings).sensitivity(metric)


def compare(
    *results: Result | StrPath, metric: str = "cycles", target: float | str | None = None
) -> Comparison:
    """Set results beside the first of them, and return the `Comparison`.

    Each of `results` is a `Result`, or the folder of one. `metric` is as in `sweep`, and `target`
    is the value for "seconds-to-target". Raises `InputError` for fewer than two results, a bad
    metric or target, or a folder that `load` refuses.
    """
    target = checked_target(target)
    opened = (each if isinstance(each, Result) else load(each) for each in results)
    readings = [read_result(each, target) for each in opened]
    return compare_readings(results, readings, find_metric(metric, target))


def _driver(
    file: StrPath | None,
    *,
    set: Mapping[str, Any] | None = None,
    progress: bool = False,
    **settings: Any,
) -> StudyDriver:
    given = None if file is None else Path(file), settings, set or {}
    with world().sharing_errors():
        base, options = resolve(*given)
        check_study_options(options, "resume")
        workload = HpgaWorkload(base, as_given(*given))
    return StudyDriver(
        workload, options.out, options.overwrite, options.resume, options.threads, progress
    )
