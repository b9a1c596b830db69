"""Carrying out a run that has been checked: evolve, save checkpoints, and stop when asked."""

import time
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import dataclass

import numpy as np

from hpga.algorithms.catalog import make_algorithm
from hpga.algorithms.plan import Plan
from hpga.algorithms.steps import Algorithm
from hpga.engines.engine import Engine
from hpga.engines.fast import FastEngine
from hpga.engines.packet import PacketEngine, TracedEngine
from hpga.islands.migration import MigrantRouter
from hpga.runs import checkpoints
from hpga.runs.checkpointer import Checkpointer
from hpga.runs.collecting import best_of, collect
from hpga.runs.loop import Evolution
from hpga.runs.result import HISTORY_COLUMNS, Host, Progress, Result
from hpga.settings.model import HostOptions
from swkit.host.ranks import Ranks
from swkit.host.resources import thread_share
from swkit.host.stopping import Stopper
from swkit.output.compile_notice import announcing_compilation
from swsim import InputError
from swsim.internal import Tracer


@dataclass
class Execution:
    """The `plans` must evolve alike. `packet`, a checkpointer or a tracer takes only one."""

    plans: Sequence[Plan]
    options: HostOptions
    ranks: Ranks
    stopper: Stopper
    on_generation: Callable[[int], None]
    checkpointer: Checkpointer | None = None
    tracer: Tracer | None = None
    callback: Callable[[Progress], object] | None = None

    def run(self) -> list[Result]:
        """A result for each plan. All ranks call this, and all get them."""
        variants = [make_algorithm(plan) for plan in self.plans]
        checkpointer = self.checkpointer or Checkpointer(self.plans[0], self.options, self.ranks)
        router = MigrantRouter(self.plans[0], self.ranks)
        with (
            announcing_compilation(self.ranks.notify),
            closing(self._engine(variants, router.capacity)) as engine,
        ):
            timeline = engine.timeline if isinstance(engine, TracedEngine) else None
            evolution = Evolution(variants, engine, router, self.ranks, timeline)
            self._begin(evolution, engine, checkpointer)
            seconds = self._evolve(evolution, engine, checkpointer)
            if hang := checkpointer.hung_call():
                self._undo(hang, checkpointer)
                if timeline:
                    timeline.is_traced = False
            checkpointer.save(evolution, seconds)
            evolution.finish()
            final = engine.snapshot()
        host = Host(seconds=seconds, ranks=self.ranks.size, threads=engine.threads)
        stopped, keep = self.stopper.reason, self.options.save_population
        incomplete = set(checkpointer.incomplete_sums)
        if checkpointer.model_changes:  # Another model had other routines, or none.
            incomplete.add("routines")
        results = collect(evolution, self.plans, final, self.ranks, host, stopped, keep, incomplete)
        path = timeline.critical_path() if timeline and timeline.is_traced else None
        extras = {"critical_path": path, "model_changes": checkpointer.model_changes}
        return [result.model_copy(update=extras) for result in results]

    def _engine(self, variants: Sequence[Algorithm], capacity: int) -> Engine:
        plan = self.plans[0]
        islands = self.ranks.share(plan.settings.islands)
        if self.tracer:
            return TracedEngine(variants[0], islands, capacity, self.tracer)
        if plan.settings.engine == "packet":
            return PacketEngine(variants[0], islands, capacity)
        # The user's function may not be safe to call from two threads.
        share = thread_share(self.ranks)
        threads = self.options.threads or (1 if plan.objective.is_foreign else share)
        return FastEngine(variants, islands, capacity, threads)

    def _begin(self, evolution: Evolution, engine: Engine, checkpointer: Checkpointer) -> None:
        if checkpointer.resumed and checkpointer.path:
            no_history = np.zeros(0, HISTORY_COLUMNS)
            blank = checkpoints.State(engine.snapshot(), evolution.sums(), no_history, Counter())
            evolution.restore(
                checkpoints.load(checkpointer.path, checkpointer.resumed, blank, self.ranks)
            )
            self.ranks.notify(f"Resuming from generation {evolution.generation:,}.")
        else:
            evolution.start()
        self.on_generation(evolution.generation)

    def _evolve(self, evolution: Evolution, engine: Engine, checkpointer: Checkpointer) -> float:
        """Returns the host's seconds in this loop, those before a resume included."""
        began = time.perf_counter() - (
            checkpointer.resumed.host_seconds if checkpointer.resumed else 0
        )
        while (
            evolution.generation < self.plans[0].settings.generations
            and not evolution.has_reached_target()
            and not evolution.has_spent_budget()
            and not self.stopper.should_stop()
        ):
            checkpointer.keep(evolution, time.perf_counter() - began, self.stopper.agreed_seconds)
            evolution.next_generation()
            self.on_generation(evolution.generation)
            if self.callback and self._is_told_to_stop(self.callback, evolution, engine):
                self.stopper.reason = "callback"
                break
        evolution.end_block()
        return time.perf_counter() - began

    def _is_told_to_stop(
        self, callback: Callable[[Progress], object], evolution: Evolution, engine: Engine
    ) -> bool:
        best = best_of(engine.snapshot(), self.ranks, None)
        try:
            answer = callback(
                Progress(best.x, best.value, evolution.generation, evolution.evaluations())
            )
        except StopIteration:
            answer = True
        return any(self.ranks.gather(bool(answer)))

    def _undo(self, hang: str, checkpointer: Checkpointer) -> None:
        self.stopper.poll()  # The loop may have ended before it next asked.
        if not checkpointer.go_back():
            raise InputError(f"{hang}\nNo generation was complete, so nothing is saved.")
        self.ranks.notify(f"Warning: {hang}\nThe run goes back to a generation before that call.")
