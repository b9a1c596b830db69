"""`hpga.run`: check everything, then evolve, then save."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from hpga.algorithms.cellular.plan import Plan
from hpga.problems.catalog import find_problem
from hpga.runs import storage
from hpga.runs.result import Result
from hpga.settings.resolving import resolve
from swsim.reports.progress import progress_bar
from swsim.support.files import claim_folder
from swsim.support.ranks import world


def run(
    file: str | os.PathLike[str] | None = None,
    *,
    set: Mapping[str, Any] | None = None,
    progress: bool = False,
    **settings: Any,
) -> Result:
    """Do what `hpga run` does. Keywords are its flags, or any other top-level setting.

    `file` is a run file, and `set` has dotted keys. Under MPI every rank must make the call,
    and every rank gets the result.
    """
    job = Job(None if file is None else Path(file), settings, set or {})
    result = job.execute(progress)
    job.save(result)
    return result


class Job:
    """A run that has passed every check, on every rank."""

    def __init__(self, file: Path | None, *layers: Mapping[str, Any]) -> None:
        self.ranks = world()
        with self.ranks.agreeing():
            self.settings, self.options = resolve(file, *layers)
            self._plan = Plan(self.settings, find_problem(self.settings.problem, self.settings.dim))
            if self.options.out and self.ranks.is_root:
                claim_folder(self.options.out, storage.FILES, overwrite=self.options.overwrite)

    def execute(self, progress: bool) -> Result:
        visible = progress and self.ranks.is_root
        with (
            self.ranks.ending_together(),
            progress_bar("Generation", self.settings.generations, visible=visible) as on_generation,
        ):
            from hpga.runs.execution import execute  # Numba is slow to load.

            return execute(self.settings, self._plan, self.options, self.ranks, on_generation)

    def save(self, result: Result) -> None:
        folder = self.options.out
        with self.ranks.agreeing():
            if folder and self.ranks.is_root:
                from hpga.reports.convergence import save_convergence_plot  # As is Matplotlib.

                # Another run may have saved there in the meantime.
                claim_folder(folder, storage.FILES, overwrite=self.options.overwrite)
                storage.save(result, folder)
                save_convergence_plot(result, folder / storage.PLOT)
