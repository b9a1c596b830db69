"""Carrying out a study of any workload: check it, run it with a journal, and save it."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from swsim.records.storage import write_record
from swsim.records.studies import Sensitivity, Study, Sweep
from swsim.reports.progress import progress_bar
from swsim.reports.studies import sensitivity_table, sweep_runs_table
from swsim.reports.tables import Table
from swsim.studies.grid import Vary, axes_of
from swsim.studies.journal import Journal
from swsim.studies.runner import Runner
from swsim.studies.sensitivities import SENSITIVITY_POINTS, run_sensitivity
from swsim.studies.sweeps import plan_sweep, run_sweep
from swsim.studies.workload import Workload, choose_metric
from swsim.support.errors import InputError
from swsim.support.files import claim_folder, write_text
from swsim.support.ranks import world
from swsim.support.units import counted, whole_number


@dataclass(frozen=True)
class Conductor:
    workload: Workload
    out: Path | None
    overwrite: bool
    resume: bool
    threads: int | None
    progress: bool

    def sweep(self, vary: Vary, repeats: int | str, metric_name: str) -> Sweep:
        metric = choose_metric(metric_name, self.workload.metrics)
        axes, repeats = axes_of(vary, self.workload.is_text), whole_number("repeats", repeats)
        with self._runner("sweep", len(plan_sweep(self.workload, axes, repeats))) as runner:
            sweep = run_sweep(runner, axes, repeats, metric)
        if path := self._save("sweep", sweep, sweep_runs_table(sweep)):
            from swsim.reports.study_plots import save_sweep_plot  # Matplotlib is slow to load.

            save_sweep_plot(sweep, path)
        return sweep

    def sensitivity(self, metric_name: str) -> Sensitivity:
        metric = choose_metric(metric_name, self.workload.metrics)
        with self._runner("sensitivity", SENSITIVITY_POINTS) as runner:
            study = run_sensitivity(runner, metric)
        table = sensitivity_table(study, len(study.parameters))
        if path := self._save("sensitivity", study, table):
            from swsim.reports.study_plots import save_sensitivity_plot

            save_sensitivity_plot(study, path)
        return study

    @contextmanager
    def _runner(self, kind: str, points: int) -> Iterator[Runner]:
        ranks, path = world(), None
        if self.resume and not self.out:
            raise InputError("--resume needs a folder: add --out DIR")
        with ranks.agreeing():
            if self.out and ranks.is_root:
                names = [f"{kind}.{suffix}" for suffix in ("json", "csv", "png")]
                claim_folder(self.out, names, overwrite=self.overwrite or self.resume)
                path = self.out / f"{kind}.points.jsonl"
                if self.overwrite and not self.resume:
                    path.unlink(missing_ok=True)
        journal = Journal(path)
        with progress_bar("Point", points, visible=self.progress and ranks.is_root) as bar:
            yield Runner(self.workload, ranks, journal, self.threads, bar)
        if journal.recalled and self.progress:
            ranks.notify(f"Continued from {counted(journal.recalled, 'point')} in {path}.")

    def _save(self, kind: str, study: Study, table: Table) -> Path | None:
        """Returns where the plot belongs, on the rank that saves."""
        if not (self.out and world().is_root):
            return None
        write_text(self.out / f"{kind}.csv", table.to_csv())
        write_record(self.out / f"{kind}.json", study)
        return self.out / f"{kind}.png"
