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
from swsim.api.study_driver import StudyDriver
from swsim.records.studies import Comparison, Sensitivity, Sweep
from swsim.studies.comparisons import compare_readings


def sweep(
    file: StrPath | None = None,
    *,
    vary: Vary,
    repeats: int | str = 1,
    metric: str = "cycles",
    **settings: Any,
) -> Sweep:
    """Run every point of a grid, such as ``{"machine.cpe.ldm_bytes": "64KB:256KB:x2"}``.

    The other keywords are those of `hpga.run`. ``seconds-to-target`` needs a `target`.
    """
    return _driver(file, **settings).sweep(vary, repeats, metric)


def sensitivity(
    file: StrPath | None = None, *, metric: str = "cycles", **settings: Any
) -> Sensitivity:
    """Halve and double each machine parameter in turn. The keywords are those of `sweep`."""
    return _driver(file, **settings).sensitivity(metric)


def compare(
    *results: Result | StrPath, metric: str = "cycles", target: float | str | None = None
) -> Comparison:
    """Set results, or the folders that hold them, beside the first."""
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
