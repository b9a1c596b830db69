"""Keeping a run's work safe as it goes: checkpoints on the disk, and a mark in memory."""

import time
from collections.abc import Callable
from pathlib import Path
from typing import Final

from hpga.algorithms.plan import Plan
from hpga.problems.own.probing import Sample
from hpga.runs import checkpoints, storage
from hpga.runs.consistency import declared_cost
from hpga.runs.loop import Evolution, Mark
from hpga.runs.result import ModelChange
from hpga.settings.model import HostOptions
from swkit.host.ranks import Ranks
from swkit.host.watchdog import Calls
from swsim.internal import MODEL_VERSION

CHECKPOINT_SECONDS: Final = 10.0
_MARK_SECONDS: Final = 0.2
# So that neither takes over 2% of the run.
_MIN_WAIT_IN_COSTS: Final = 50


class _Schedule:
    """When to repeat an action. All ranks give it the same times, and so it tells them the same."""

    def __init__(self, least_seconds: float, ranks: Ranks) -> None:
        self._least_seconds, self._ranks = least_seconds, ranks
        self._due_seconds: float | None = None

    def is_due(self, seconds: float) -> bool:
        if self._due_seconds is None:
            self._due_seconds = seconds + self._least_seconds
        return seconds >= self._due_seconds

    def run(self, action: Callable[[], None], seconds: float) -> None:
        began = time.perf_counter()
        action()
        cost_seconds = max(self._ranks.gather(time.perf_counter() - began))
        self._due_seconds = seconds + max(self._least_seconds, _MIN_WAIT_IN_COSTS * cost_seconds)


class Checkpointer:
    """Saves the checkpoints of a run with a folder, and undoes a generation that hung.

    All ranks make each call, but for `save_while_stuck`. `calls` are those of the user's own
    objective, if there is one. `earlier_generations` are those of a result in the folder, which
    stays until a checkpoint has caught up with it.
    """

    def __init__(
        self,
        plan: Plan,
        options: HostOptions,
        ranks: Ranks,
        resumed: checkpoints.Header | None = None,
        earlier_generations: int = 0,
        probes: Sample | None = None,
        calls: Calls | None = None,
    ) -> None:
        self._plan, self._options, self._ranks = plan, options, ranks
        self._probes, self._calls = probes, calls
        self.resumed, self._earlier_generations = resumed, earlier_generations
        self._must_clear = resumed is not None
        self.model_changes = list(resumed.model_changes) if resumed else []
        if resumed and resumed.model_version != MODEL_VERSION:
            versions = {"from_version": resumed.model_version, "to_version": MODEL_VERSION}
            self.model_changes.append(ModelChange(generation=resumed.generation + 1, **versions))
        self.incomplete_sums = resumed.incomplete_sums if resumed else ()
        self.error: OSError | None = None
        """Why the latest checkpoint could not be written."""
        self._saves, self._marks = (
            _Schedule(CHECKPOINT_SECONDS, ranks),
            _Schedule(_MARK_SECONDS, ranks),
        )
        self._marked: tuple[Evolution, Mark, float] | None = None

    @property
    def path(self) -> Path | None:
        """Of the checkpoint. None for a run without a folder."""
        return self._options.out and self._options.out / storage.CHECKPOINT

    def keep(self, evolution: Evolution, host_seconds: float, agreed_seconds: float) -> None:
        """Between two generations: mark and save, if either is due."""
        generation, every = evolution.generation, self._options.checkpoint_every
        is_first = self._marked is None
        # Powers of two, so that even a short run loses at most half.
        is_early = generation & (generation - 1) == 0
        is_mark_due = self._calls and (is_first or is_early or self._marks.is_due(agreed_seconds))
        is_new = generation > (self.resumed.generation if self.resumed else 0)
        is_save_due = generation % every == 0 and is_new if every else False
        if self.path and not every:
            is_save_due = self._saves.is_due(agreed_seconds)
        if not (is_mark_due or is_save_due) or self.hung_call():
            return
        evolution.end_block()  # It has to be done in any case, so it is no part of the cost.
        if is_mark_due:
            self._marks.run(lambda: self._mark(evolution, host_seconds), agreed_seconds)
        if is_save_due:
            had_failed = self.error is not None
            self._saves.run(lambda: self.save(evolution, host_seconds), agreed_seconds)
            if self.error and not had_failed:
                reason = self.error.strerror
                self._ranks.notify(f"Warning: {reason}. The run goes on, and will try again.")

    def hung_call(self) -> str | None:
        """What hung, on any rank. The generations since the mark then hold no true values."""
        return (
            next(filter(None, self._ranks.gather(self._calls.hang)), None) if self._calls else None
        )

    def go_back(self) -> bool:
        """Return the evolution to its mark. False if it had not got as far as one."""
        if self._marked is None:
            return False
        evolution, mark, _ = self._marked
        evolution.go_back(mark)
        return True

    def save(self, evolution: Evolution, host_seconds: float) -> None:
        """A failure is left in `error`."""
        if self.path:
            self._write(self.path, evolution.capture(), host_seconds)

    def save_while_stuck(self) -> int | None:
        """Save the mark from another thread, if that needs no other rank. Gives its generation."""
        if not (self.path and self._marked) or self._ranks.size > 1:
            return None
        evolution, mark, host_seconds = self._marked
        self._write(self.path, evolution.state_at(mark), host_seconds)
        return None if self.error else mark.generation

    def _mark(self, evolution: Evolution, host_seconds: float) -> None:
        self._marked = None  # So that there are never two copies.
        self._marked = evolution, evolution.mark(), host_seconds

    def _write(self, path: Path, state: checkpoints.State, host_seconds: float) -> None:
        header = checkpoints.Header(
            model_changes=self.model_changes,
            incomplete_sums=self.incomplete_sums,
            generation=len(state.history) - 1,
            host_seconds=host_seconds,
            checkpoint_every=self._options.checkpoint_every,
            save_population=self._options.save_population,
            problem_digest=self._plan.digest,
            declared_cost=declared_cost(self._plan.objective),
            settings=self._plan.stored_settings,
        )
        try:
            checkpoints.save(path, header, state, self._probes, self._ranks)
            if self._must_clear and header.generation >= self._earlier_generations:
                self._must_clear = False
                if self._ranks.is_root:
                    storage.clear(path.parent, keep_checkpoint=True)
            self.error = None
        except OSError as error:
            self.error = error
