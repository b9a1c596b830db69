"""One run from end to end: check everything, then evolve, then save."""

import os
import signal
import sys
import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

from hpga.problems.own.calling import Caller
from hpga.problems.own.probing import probe
from hpga.runs import storage
from hpga.runs.advice import warn_of_coarse_grid, warn_of_ignored
from hpga.runs.consistency import check_same_best, check_same_run
from hpga.runs.preparing import prepare, prepare_trace
from hpga.runs.result import Progress, Result
from hpga.runs.resuming import PriorWork, find_prior_work, stored_layers
from hpga.settings.model import HostOptions
from hpga.settings.resolving import citing_lines, given_keys, resolve
from swkit.host.ranks import world
from swkit.host.stopping import Stopper
from swkit.host.watchdog import Abandoned, Watchdog
from swkit.output.progress import progress_bar
from swkit.storage.folders import holding_folder
from swsim import InputError
from swsim.internal import tracing

if TYPE_CHECKING:
    from hpga.runs.checkpointer import Checkpointer


class CheckedRun:
    """A run that has passed every check, on every rank, and has its folder to itself.

    The settings come from `file` and then from each of `layers`. Making one raises `InputError` if
    a check fails. Use it in a `with` block, whose end unlocks the folder.

    With `owns_process`, as in a command, the process is ended if the objective hangs past
    `max_wall` where it cannot be interrupted. With `is_stored`, nobody chose them
    now, and none is warned of.
    """

    def __init__(
        self,
        stopper: Stopper,
        file: Path | None,
        *layers: Mapping[str, Any],
        owns_process: bool = False,
        is_stored: bool = False,
    ) -> None:
        self.ranks, self._stopper, self._owns_process = world(), stopper, owns_process
        self._watchdog = Watchdog(stopper.is_late, self._on_stuck)
        self._checkpointer: Checkpointer | None = None
        with ExitStack() as stack:
            stack.enter_context(self._watchdog.watching())
            self._check(file, layers)
            if self.ranks.is_root and not is_stored:
                warn_of_ignored(self.settings, given_keys(file, *layers))
            folder = holding_folder(
                self.options.out, storage.FILES, overwrite=True, ranks=self.ranks
            )
            self._folder = stack.enter_context(folder)
            with self._sharing_errors():
                prior = find_prior_work(self._plan, self.options) if self._folder else PriorWork()
            shared = self.ranks.broadcast(prior.without_population())
            self._prior = prior if self.ranks.is_root else shared
            self._resources = stack.pop_all()

    @classmethod
    def resuming(
        cls, stopper: Stopper, folder: Path, changes: Mapping[str, Any], owns_process: bool = False
    ) -> "CheckedRun":
        """The run in `folder` with its own settings, but for `changes`."""
        ranks = world()
        with ranks.sharing_errors():
            found = stored_layers(folder) if ranks.is_root else None
        layers, place = ranks.broadcast(found), {"out": folder, "resume": True}
        if changes.get("max_evaluations"):  # The generations then follow from it.
            layers = [{**layer, "generations": None} for layer in layers]
        return cls(
            stopper, None, *layers, changes, place, owns_process=owns_process, is_stored=True
        )

    def __enter__(self) -> "CheckedRun":
        return self

    def __exit__(self, *_: object) -> None:
        self._resources.close()

    @property
    def was_done(self) -> bool:
        """Whether the folder already holds the result, so that nothing is run or replaced."""
        return self._prior.result is not None

    def execute(
        self, progress: bool, callback: Callable[[Progress], object] | None = None
    ) -> Result:
        """Evolve, with checkpoints. The result is not yet saved."""
        if done := self._prior.result:
            self.ranks.notify(
                f"Resuming from generation {done.generations:,}, where the run has already ended."
            )
            return done
        from hpga.runs.checkpointer import Checkpointer
        from hpga.runs.execution import Execution  # Numba is slow to load.

        plan, ranks, (resumed, generations, _) = self._plan, self.ranks, self._prior
        with ranks.sharing_errors():
            if self._folder and not resumed:
                storage.clear(self._folder, keep_checkpoint=False)
        calls = self._watchdog.calls if plan.objective.is_foreign else None
        self._checkpointer = Checkpointer(
            plan, self.options, ranks, resumed, generations, self._probes, calls
        )
        visible = progress and ranks.is_root
        with (
            ranks.aborting_on_error(),
            tracing(self._trace, self.settings.machine, self.settings.problem) as tracer,
            progress_bar("Generation", self.settings.generations, visible=visible) as on_generation,
        ):
            context = self.options, ranks, self._stopper, on_generation
            (result,) = Execution([plan], *context, self._checkpointer, tracer, callback).run()
        if not result.stopped:
            check_same_best(result, plan.objective, ranks)
            with ranks.sharing_errors():
                if ranks.is_root:
                    warn_of_coarse_grid(plan, result)
        return result

    def save(self, result: Result) -> None:
        """Write the result's files, if there is a folder. Raises `OSError` if any could not be.

        A run that stopped short leaves only its checkpoint, since result.json means finished.
        """
        with self.ranks.sharing_errors():
            if self._folder and self.was_done:
                if result.population and not (self._folder / storage.POPULATION).exists():
                    storage.save_population(result.population, self._folder)
            elif self._folder and not result.stopped:
                from hpga.reports.convergence import save_convergence_plot  # Slow to load.

                storage.save(result, self._folder)
                save_convergence_plot(result, self._folder / storage.PLOT)
            if self._checkpointer and self._checkpointer.error:
                raise self._checkpointer.error

    def _check(self, file: Path | None, layers: tuple[Mapping[str, Any], ...]) -> None:
        ranks, calls = self.ranks, self._watchdog.calls
        with self._sharing_errors(), suppress(Abandoned):
            try:  # This runs the file of the user's own problem.
                calls.running[threading.get_ident()] = lambda: "loading the problem"
                settings, options = resolve(file, *layers, on_options=self._set_deadline)
                self.settings, self.options = settings, options
            finally:
                calls.running.clear()
            self._trace = prepare_trace(settings, options, ranks)
        with citing_lines(file, *layers):
            self._plan = prepare(settings, options, ranks)
        objective, self._probes = self._plan.objective, None
        if isinstance(objective.evaluate_into, Caller):
            self._watchdog.watch(objective.evaluate_into.calls)
        with self._sharing_errors():
            if objective.is_foreign and ranks.is_root:
                self._probes = probe(objective)
        saving = {"whether there is an out folder": bool(options.out)}
        saving |= options.model_dump(include={"checkpoint_every"})
        with self._reporting_hangs():
            check_same_run(settings, ranks, objective, **saving)

    def _set_deadline(self, options: HostOptions) -> None:
        self._stopper.max_wall_seconds = options.max_wall

    @contextmanager
    def _sharing_errors(self) -> Iterator[None]:
        with self.ranks.sharing_errors(), self._reporting_hangs():
            yield

    @contextmanager
    def _reporting_hangs(self) -> Iterator[None]:
        """Whatever was made of the values after a hang, the hang is the cause."""
        try:
            yield
        finally:
            if hang := self._watchdog.calls.hang:
                raise InputError(f"{hang}\nThe run had not begun, so nothing is saved.")

    def _on_stuck(self, signal_number: int | None) -> None:
        """On the watchdog's thread, while the run's own can do nothing."""
        generation = self._checkpointer.save_while_stuck() if self._checkpointer else None
        saved = "Only an earlier checkpoint, if there is one, is kept."
        if generation is not None:
            saved = f"Generation {generation:,} is saved in {self.options.out}."
        hang = self._watchdog.calls.hang
        print(f"Error: {hang}\nIt cannot be interrupted. {saved}", file=sys.stderr, flush=True)
        if self._owns_process or signal_number == signal.SIGTERM or self.ranks.size > 1:
            os._exit(128 + signal_number if signal_number else 1)
