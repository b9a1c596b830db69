"""Carrying out a study of any workload: check it, run it with a journal, and save it."""

import sys
from collections.abc import Iterable, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager, redirect_stdout
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from swkit.errors import InputError
from swkit.host.agreement import check_ranks_agree
from swkit.host.ranks import world
from swkit.inputs.grid import Vary, axes_of
from swkit.inputs.units import counted, whole_number
from swkit.output.blocks import Listing
from swkit.output.progress import progress_bar
from swkit.storage.files import StrPath, user_path
from swkit.storage.folders import holding_folder, replacing_result
from swsim.records.studies import Comparison, DesignStudy, Sensitivity, Study, Sweep
from swsim.studies.designs import designs_to_run, run_designs
from swsim.studies.journal import Journal
from swsim.studies.quality import QUALITY_METRICS
from swsim.studies.runner import Runner
from swsim.studies.sensitivities import SENSITIVITY_POINTS, run_sensitivity
from swsim.studies.study_files import read_study_file
from swsim.studies.suites import Suite
from swsim.studies.sweeps import plan_sweep, run_sweep
from swsim.studies.tradeoffs import Goals
from swsim.studies.workload import Runnable, Workload


@dataclass(frozen=True)
class StudyDriver:
    """Runs a study. `command` is for its page, and the rest are the options of `swsim.sweep`.

    Under MPI every rank must make the same call.
    """

    command: Listing
    out: Path | None
    overwrite: bool
    resume: bool
    threads: int | None
    progress: bool

    def sweep(
        self,
        workload: Workload,
        vary: Vary,
        repeats: int | str,
        metrics: str | Iterable[str],
        limits: Mapping[str, Any] | None,
    ) -> Sweep:
        """Run the grid, and save it if there is an `out` folder. See `swsim.sweep`."""
        goals = Goals.named(metrics, {} if limits is None else limits, workload.metric)
        axes, repeats = axes_of(vary, workload.is_text), whole_number("repeats", repeats)
        points = len(plan_sweep(workload, axes, repeats))
        asked = {"vary": str(axes), "repeats": repeats, "limit": str(list(goals.limits.values()))}
        check_ranks_agree(world(), asked)
        with self._holding("sweep", workload) as folder:
            with self._runner("sweep", workload, points, folder) as runner:
                sweep = run_sweep(workload, runner, axes, repeats, goals)
            has_run = not all(point.error for point in sweep.points)
            if folder and not has_run and (folder / "sweep.json").exists():
                world().notify(f"No point ran, so {folder} keeps its earlier sweep.")
            else:
                _save(folder, "sweep", sweep, self.command)
        return sweep

    def sensitivity(self, workload: Workload, metric_name: str) -> Sensitivity:
        """Try every parameter, and save in any `out` folder. See `swsim.sensitivity`."""
        if (metric := workload.metric(metric_name)) in QUALITY_METRICS:
            raise InputError(f"the machine's costs do not move {metric.name}: use a sweep")
        check_ranks_agree(world(), {"metric": metric.name})
        with self._holding("sensitivity", workload) as folder:
            with self._runner("sensitivity", workload, SENSITIVITY_POINTS, folder) as runner:
                study = run_sensitivity(workload, runner, metric)
            _save(folder, "sensitivity", study, self.command)
        return study

    def study(self, path: Path) -> DesignStudy:
        """Run a study file, and save in any `out` folder. See `swsim.study`."""
        with world().sharing_errors(), redirect_stdout(sys.stderr):
            file = read_study_file(path)
        suite, chosen = Suite(file.workloads), designs_to_run(file)
        machines = [
            file.designs[name].machine.model_dump(exclude={"provenance"}) for name in chosen
        ]
        check_ranks_agree(world(), {"designs": str(machines), "workloads": str([*file.workloads])})
        with self._holding("study", suite) as folder:
            with self._runner("study", suite, len(chosen) * len(file.workloads), folder) as runner:
                study = run_designs(runner, file)
            _save(folder, "study", study, self.command)
        return study

    def _holding(self, kind: str, workload: Runnable) -> AbstractContextManager[Path | None]:
        if self.resume and not self.out:
            raise InputError("--resume needs a folder: add --out DIR")
        workload.check_same_on(world())
        may_replace = self.overwrite or self.resume
        return holding_folder(self.out, _files(kind), overwrite=may_replace, ranks=world())

    @contextmanager
    def _runner(
        self, kind: str, workload: Runnable, points: int, folder: Path | None
    ) -> Iterator[Runner]:
        ranks, name = world(), f"{kind}.points.jsonl"
        replaced = (*_files(kind), name) if self.overwrite and not self.resume else ()
        journal = Journal(path := folder and folder / name, replaced)
        with progress_bar("Point", points, visible=self.progress and ranks.is_root) as bar:
            yield Runner(workload, ranks, journal, self.threads, bar)
        if journal.recalled and self.progress:
            ranks.notify(f"Continued from {counted(journal.recalled, 'point')} in {path}.")
        if journal.outdated and self.progress:
            ranks.notify(
                f"Ran {counted(len(journal.outdated), 'point')} of {path} again, since the timing "
                "model or your code has changed."
            )


def save_comparison(
    comparison: Comparison, command: Listing, out: StrPath | None, overwrite: bool
) -> Comparison:
    """Save it if there is an `out` folder, and return it."""
    if out:
        names = _files("compare")
        with holding_folder(user_path(out), names, overwrite=overwrite, ranks=world()) as folder:
            _save(folder, "compare", comparison, command)
    return comparison


def _files(kind: str) -> list[str]:
    for_papers = ("pdf", "svg") if kind == "study" else ()
    return [f"{kind}.{suffix}" for suffix in ("json", "csv", "png", "html", *for_papers)]


def _save(folder: Path | None, kind: str, study: Study, command: Listing) -> None:
    if folder:
        from swsim.reports.studies.saving import save_study  # Slow to load.

        with replacing_result(folder, _files(kind), study) as stage:
            save_study(study, stage / kind, command)
