"""Carrying out a run that has been checked: evolve, save checkpoints, and stop when asked."""

import time
from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import dataclass

import numpy as np

from hpga.algorithms.plan import Algorithm, Plan
from hpga.engines.engine import Engine
from hpga.engines.fast import FastEngine
from hpga.engines.packet import PacketEngine
from hpga.engines.traced import TracedEngine
from hpga.evolution.compiler import announcing_compilation
from hpga.islands.migration import Ferry
from hpga.runs import checkpoints
from hpga.runs.collecting import collect
from hpga.runs.loop import Evolution
from hpga.runs.result import HISTORY_COLUMNS, Host, Result
from hpga.runs.storage import CHECKPOINT
from hpga.settings.model import HostOptions
from swsim.support.host import thread_share
from swsim.support.ranks import Ranks
from swsim.support.stopping import Stopper
from swsim.tracing.tracer import Tracer


@dataclass
class Execution:
    """The `plans` must evolve alike. Only a single one can use `packet`, checkpoints or tracing."""

    plans: Sequence[Plan]
    options: HostOptions
    ranks: Ranks
    stopper: Stopper
    on_generation: Callable[[int], None]
    resumed: checkpoints.Header | None = None
    tracer: Tracer | None = None
    save_error: OSError | None = None
    """Why the latest checkpoint could not be written."""

    def run(self) -> list[Result]:
        variants = [plan.algorithm() for plan in self.plans]
        ferry = Ferry(self.plans[0], self.ranks)
        with (
            announcing_compilation(self.ranks.notify),
            closing(self._engine(variants, ferry.capacity)) as engine,
        ):
            timeline = engine.timeline if isinstance(engine, TracedEngine) else None
            evolution = Evolution(variants, engine, ferry, self.ranks, timeline)
            self._begin(evolution, engine)
            seconds = self._evolve(evolution)
            self._save(evolution, seconds)
            evolution.finish()
            final = engine.snapshot()
        host = Host(seconds=seconds, ranks=self.ranks.size, threads=engine.threads)
        stopped, keep = self.stopper.reason, self.options.save_population
        results = collect(evolution, self.plans, final, self.ranks, host, stopped, keep)
        if timeline:
            return [results[0].model_copy(update={"critical_path": timeline.critical_path()})]
        return results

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

    def _begin(self, evolution: Evolution, engine: Engine) -> None:
        if self.resumed and self.options.out:
            no_history = np.zeros(0, HISTORY_COLUMNS)
            blank = checkpoints.State(engine.snapshot(), evolution.sums(), no_history)
            path = self.options.out / CHECKPOINT
            evolution.restore(checkpoints.load(path, self.resumed, blank, self.ranks))
            self.ranks.notify(f"Resuming from generation {evolution.generation:,}.")
        else:
            evolution.start()
        self.on_generation(evolution.generation)

    def _evolve(self, evolution: Evolution) -> float:
        """Returns the host's seconds in this loop, those before a resume included."""
        began = time.perf_counter() - (self.resumed.host_seconds if self.resumed else 0)
        last, every = self.plans[0].settings.generations, self.options.checkpoint_every
        while (
            evolution.generation < last
            and not evolution.has_reached_target()
            and not self.stopper.should_stop()
        ):
            evolution.next_generation()
            if every and evolution.generation % every == 0 and evolution.generation < last:
                had_failed = self.save_error is not None
                self._save(evolution, time.perf_counter() - began)
                if self.save_error and not had_failed:
                    reason = self.save_error.strerror
                    self.ranks.notify(f"Warning: {reason}. The run goes on, and will try again.")
            self.on_generation(evolution.generation)
        evolution.end_block()
        return time.perf_counter() - began

    def _save(self, evolution: Evolution, seconds: float) -> None:
        if not self.options.out:
            return
        header = checkpoints.Header(
            generation=evolution.generation,
            host_seconds=seconds,
            checkpoint_every=self.options.checkpoint_every,
            save_population=self.options.save_population,
            problem_digest=self.plans[0].objective.digest,
            settings=self.plans[0].settings,
        )
        try:
            checkpoints.save(self.options.out / CHECKPOINT, header, evolution.capture(), self.ranks)
            self.save_error = None
        except OSError as error:
            self.save_error = error
