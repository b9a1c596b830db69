"""Carrying out a study of any workload: check it, run it with a journal, and save it."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from swkit.errors import InputError
from swkit.host.agreement import check_ranks_agree
from swkit.host.ranks import world
from swkit.inputs.grid import Vary, axes_of
from swkit.inputs.units import counted, whole_number
from swkit.output.progress import progress_bar
from swkit.output.tables import Table
from swkit.storage.files import write_text
from swkit.storage.folders import holding_folder, replacing_result
from swkit.storage.results import write_record
from swsim.records.studies import Sensitivity, Study, Sweep
from swsim.reports.studies import sensitivity_table, sweep_runs_table
from swsim.studies.journal import Journal
from swsim.studies.runner import Runner
from swsim.studies.sensitivities import SENSITIVITY_POINTS, run_sensitivity
from swsim.studies.sweeps import plan_sweep, run_sweep
from swsim.studies.workload import Workload

Saved = TypeVar("Saved", bound=Study)


@dataclass(frozen=True)
class StudyDriver:
    """Runs studies of `workload`. The other fields are the options of `swsim.sweep`.

    Under MPI every rank must make the same call.
    """

    workload: Workload
    out: Path | None
    overwrite: bool
    resume: bool
    threads: int | None
    progress: bool

    def sweep(self, vary: Vary, repeats: int | str, metric_name: str) -> Sweep:
        """Run the grid, and save it if there is an `out` folder. See `swsim.sweep`."""
        metric = self.workload.metric(metric_name)
        axes, repeats = axes_of(vary, self.workload.is_text), whole_number("repeats", repeats)
        points = len(plan_sweep(self.workload, axes, repeats))
        check_ranks_agree(world(), {"vary": str(axes), "repeats": repeats})
        with self._holding("sweep") as folder:
            with self._runner("sweep", points, folder) as runner:
                sweep = run_sweep(runner, axes, repeats, metric)
            has_run = not all(point.error for point in sweep.points)
            if folder and not has_run and (folder / "sweep.json").exists():
                world().notify(f"No point ran, so {folder} keeps its earlier sweep.")
            elif folder:
                from swsim.reports.study_plots import save_sweep_plot  # Slow to load.

                _save(folder, "sweep", sweep, sweep_runs_table(sweep), save_sweep_plot)
        return sweep

    def sensitivity(self, metric_name: str) -> Sensitivity:
        """Try every parameter, and save in any `out` folder. See `swsim.sensitivity`."""
        metric = self.workload.metric(metric_name)
        check_ranks_agree(world(), {"metric": metric.name})
        with self._holding("sensitivity") as folder:
            with self._runner("sensitivity", SENSITIVITY_POINTS, folder) as runner:
                study = run_sensitivity(runner, metric)
            if folder:
                from swsim.reports.study_plots import save_sensitivity_plot

                table = sensitivity_table(study, study.parameters)
                _save(folder, "sensitivity", study, table, save_sensitivity_plot)
        return study

    def _holding(self, kind: str) -> AbstractContextManager[Path | None]:
        if self.resume and not self.out:
            raise InputError("--resume needs a folder: add --out DIR")
        self.workload.check_same_on(world())
        may_replace = self.overwrite or self.resume
        return holding_folder(self.out, _files(kind), overwrite=may_replace, ranks=world())

    @contextmanager
    def _runner(self, kind: str, points: int, folder: Path | None) -> Iterator[Runner]:
        ranks, name = world(), f"{kind}.points.jsonl"
        replaced = (*_files(kind), name) if self.overwrite and not self.resume else ()
        journal = Journal(path := folder and folder / name, replaced)
        with progress_bar("Point", points, visible=self.progress and ranks.is_root) as bar:
            yield Runner(self.workload, ranks, journal, self.threads, bar)
        if journal.recalled and self.progress:
            ranks.notify(f"Continued from {counted(journal.recalled, 'point')} in {path}.")
        if journal.outdated and self.progress:
            ranks.notify(
                f"Ran {counted(len(journal.outdated), 'point')} of {path} again, since the timing "
                "model or your code has changed."
            )


def _files(kind: str) -> tuple[str, str, str]:
    return f"{kind}.json", f"{kind}.csv", f"{kind}.png"


def _save(
    folder: Path, kind: str, study: Saved, table: Table, save_plot: Callable[[Saved, Path], None]
) -> None:
    names = figures, rows, plot = _files(kind)
    with replacing_result(folder, names, study) as stage:
        write_record(stage / figures, study)
        write_text(stage / rows, table.to_csv())
        save_plot(study, stage / plot)
