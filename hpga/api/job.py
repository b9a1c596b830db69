"""One run from end to end: check everything, then evolve, then save."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from hpga.problems.own.objectives import warn_if_unsteady
from hpga.runs import checkpoints, storage
from hpga.runs.preparing import prepare, prepare_trace
from hpga.runs.result import Result
from hpga.settings.model import Settings
from hpga.settings.resolving import as_layer, citing_lines, resolve
from swsim import InputError
from swsim.records.storage import RESULT
from swsim.reports.progress import progress_bar
from swsim.support.files import claim_folder
from swsim.support.printing import shell_path
from swsim.support.ranks import world
from swsim.support.stopping import Stopper
from swsim.tracing.tracer import tracing

# What may differ from the checkpoint, since it changes no result so far.
_FREE_ON_RESUME = ("generations", "engine", "machine")


class Job:
    """A run that has passed every check, on every rank."""

    def __init__(self, stopper: Stopper, file: Path | None, *layers: Mapping[str, Any]) -> None:
        self.ranks, self._stopper = world(), stopper
        with self.ranks.agreeing():
            self.settings, self.options = resolve(file, *layers)
            self._trace = prepare_trace(self.settings, self.options, self.ranks)
        stopper.max_wall_seconds = self.options.max_wall
        with citing_lines(file, *layers):
            self._plan = prepare(self.settings, self.options, self.ranks)
        with self.ranks.agreeing():
            if self._plan.objective.is_foreign and self.ranks.is_root:
                warn_if_unsteady(self._plan.objective)
            resumed = self._check_folder() if self.ranks.is_root else None
        self._resumed: checkpoints.Header | None = self.ranks.broadcast(resumed)
        self._save_error: OSError | None = None

    @classmethod
    def resuming(cls, stopper: Stopper, folder: Path, changes: Mapping[str, Any]) -> "Job":
        ranks, path = world(), folder / storage.CHECKPOINT
        with ranks.agreeing():
            if ranks.is_root and not path.is_file():
                raise InputError(f"{folder} holds no {storage.CHECKPOINT} to resume from")
            found = checkpoints.read_header(path) if ranks.is_root else None
        header = ranks.broadcast(found)
        options = header.model_dump(include={"checkpoint_every", "save_population"})
        place = {"out": folder, "resume": True}
        return cls(stopper, None, as_layer(header.settings), options, changes, place)

    def execute(self, progress: bool) -> Result:
        visible = progress and self.ranks.is_root
        with self.ranks.agreeing():
            if self.options.out and self.ranks.is_root and not self._is_done():
                storage.clear(self.options.out, keep_checkpoint=self._resumed is not None)
        with (
            self.ranks.ending_together(),
            tracing(self._trace, self.settings.machine, self.settings.problem) as tracer,
            progress_bar("Generation", self.settings.generations, visible=visible) as on_generation,
        ):
            from hpga.runs.execution import Execution  # Numba is slow to load.

            context = self.options, self.ranks, self._stopper, on_generation
            execution = Execution([self._plan], *context, self._resumed, tracer)
            (result,) = execution.run()
        self._save_error = execution.save_error
        return result

    def save(self, result: Result) -> None:
        """A run that stopped short leaves only its checkpoint: result.json means done."""
        folder = self.options.out
        with self.ranks.agreeing():
            if folder and self.ranks.is_root and not result.stopped:
                from hpga.reports.convergence import save_convergence_plot  # Slow to load.

                storage.save(result, folder)
                save_convergence_plot(result, folder / storage.PLOT)
            if self._save_error:
                raise self._save_error

    def _is_done(self) -> bool:
        """Whether the folder's own run has ended, and is not being extended."""
        if (header := self._resumed) is None:
            return False
        return header.generation == header.settings.generations == self.settings.generations

    def _check_folder(self) -> checkpoints.Header | None:
        """The checkpoint to go on from, if there is one and it is wanted."""
        folder, overwrite = self.options.out, self.options.overwrite
        if folder is None:
            return None
        header = None
        if (folder / storage.CHECKPOINT).exists():
            if self.options.resume:
                header = checkpoints.read_header(folder / storage.CHECKPOINT)
                _check_unchanged(header, self.settings, folder)
                if header.problem_digest != self._plan.objective.digest:
                    raise InputError(
                        f"cannot resume {folder}: {self.settings.problem} has changed since its "
                        "checkpoint. Put the old one back, or start again in another folder."
                    )
            elif not overwrite and not (folder / RESULT).exists():
                raise InputError(
                    f"{folder} already holds an unfinished run. Continue it with --resume, "
                    "or start again with --overwrite."
                )
        claim_folder(folder, storage.FILES, overwrite=overwrite or header is not None)
        return header


def _check_unchanged(header: checkpoints.Header, settings: Settings, folder: Path) -> None:
    before, now = _decisive(header.settings), _decisive(settings)
    if changes := [
        f"{key} was {before[key]}, not {now[key]}" for key in now if before[key] != now[key]
    ]:
        raise InputError(
            f"cannot resume {folder} with changed settings: {'; '.join(changes)}. "
            f"Use `hpga resume {shell_path(folder)}` to keep its own, or choose another folder."
        )
    if settings.generations < header.generation:
        raise InputError(
            f"generations = {settings.generations:,}: {folder} has already done "
            f"{header.generation:,}. Give the total, not the number to add."
        )


def _decisive(settings: Settings) -> dict[str, Any]:
    values = {key: value for key, value in as_layer(settings).items() if key not in _FREE_ON_RESUME}
    machine = settings.machine
    return values | {
        f"machine.{key}": f"{machine[key]} ({source.status})"
        for key, source in machine.provenance.items()
    }
