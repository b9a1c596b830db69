"""The generation loop: the same for both engines, and for any number of ranks."""

from collections.abc import Callable, Sequence
from typing import Final

import numpy as np
from numpy.typing import NDArray

from hpga.algorithms.steps import Algorithm, Integers, Step
from hpga.engines.engine import Engine
from hpga.evolution.rules import Floats
from hpga.islands.migration import Ferry
from hpga.islands.timeline import Timeline
from hpga.islands.topologies import broadcast_rounds, gather_rounds, migration_edges
from hpga.runs.accounts import Accounts
from hpga.runs.result import HISTORY_COLUMNS
from hpga.settings.model import Settings
from swsim.support.ranks import Ranks

OnGeneration = Callable[[int], None]

# Work is priced and shared a block at a time, which bounds the memory that its records take.
_ISLAND_GENERATIONS_PER_BLOCK: Final = 2**17
_MOST_GENERATIONS_PER_BLOCK: Final = 512
# Island 0 starts a run by broadcasting its settings, as eight 64-bit words.
_SETTINGS_BYTES: Final = 64


class Evolution:
    def __init__(
        self, settings: Settings, algorithm: Algorithm, engine: Engine, ranks: Ranks
    ) -> None:
        self._settings, self._algorithm, self._engine = settings, algorithm, engine
        self._ranks = ranks
        edges = migration_edges(settings.migration.topology, settings.islands)
        self._ferry = Ferry(ranks, settings.islands, edges)
        self.timeline = Timeline(settings.machine, settings.islands)
        self._migration = self.timeline.round(edges, algorithm.migrant_bytes)
        self.accounts = Accounts(settings.islands, settings.machine.mesh.size)
        self.history: list[NDArray[np.void]] = []
        self.generation = 0
        self.migrants = 0
        # Since the last block ended:
        self._ends_with_round: list[bool] = []
        self._last_legs: list[int] = []
        self._standings: list[tuple[Floats, Floats, int]] = []

    def start(self) -> None:
        self._communicate(broadcast_rounds(self._settings.islands), _SETTINGS_BYTES, "setup")
        self._follow(self._algorithm.setup)
        self._end_generation()
        self._end_block()

    def evolve(self, on_generation: OnGeneration) -> None:
        settings = self._settings
        block = min(_MOST_GENERATIONS_PER_BLOCK, _ISLAND_GENERATIONS_PER_BLOCK // settings.islands)
        while self.generation < settings.generations:
            self._next_generation()
            if len(self._standings) >= block or self.generation == settings.generations:
                self._end_block()
            on_generation(self.generation)

    def finish(self) -> None:
        self._follow(self._algorithm.finish)
        self._advance_clocks()
        rounds = gather_rounds(self._settings.islands)
        self._communicate(rounds, self._algorithm.best_bytes, "finish")

    def _next_generation(self) -> None:
        algorithm, engine = self._algorithm, self._engine
        self.generation += 1
        migrants = len(self._migration.sources)
        if migrants and self.generation % self._settings.migration.every == 0:
            self._follow(algorithm.generation + algorithm.emigrate, ends_with_round=True)
            self._ferry.carry(engine.emigrants, engine.immigrants)
            self._follow(algorithm.immigrate)
            self.migrants += migrants
        else:
            self._follow(algorithm.generation)
        self._end_generation()

    def _follow(self, steps: Sequence[Step], ends_with_round: bool = False) -> None:
        self._engine.follow(steps, self.generation)
        self._ends_with_round.append(ends_with_round)

    def _end_generation(self) -> None:
        standing = self._engine.standing()
        sums, evaluations = standing.fitness.sum(axis=1), int(standing.evaluations.sum())
        self._standings.append((standing.best_value.copy(), sums, evaluations))
        self._last_legs.append(len(self._ends_with_round) - 1)

    def _end_block(self) -> None:
        settings = self._settings
        rows = np.zeros(len(self._standings), HISTORY_COLUMNS)
        rows["generation"] = np.arange(self.generation - len(rows), self.generation) + 1
        rows["cycles"] = self._advance_clocks()[self._last_legs]
        rows["simulated_seconds"] = rows["cycles"] / settings.machine.clock_hz
        mine = [np.array(column) for column in zip(*self._standings, strict=True)]
        bests, sums, evaluations = zip(*self._ranks.gather(mine), strict=True)
        rows["best_value"] = np.fmin.reduce(np.hstack(bests), axis=1)
        # Summed island by island, so that rounding does not depend on the number of ranks.
        rows["mean_value"] = np.hstack(sums).mean(axis=1) / settings.machine.mesh.size
        rows["evaluations"] = np.sum(evaluations, axis=0)
        self.history.append(rows)
        self._standings, self._last_legs = [], []

    def _advance_clocks(self) -> Integers:
        legs = self.accounts.add_work(self._ranks.gather(self._engine.bill()))
        latest, spent = self.timeline.advance(
            legs, self._migration, np.array(self._ends_with_round)
        )
        self.accounts.add_messaging(spent, "migrate", "migration_wait")
        self._ends_with_round = []
        return latest

    def _communicate(self, rounds: Sequence[Integers], size_bytes: int, phase: str) -> None:
        for edges in rounds:
            spent = self.timeline.communicate(self.timeline.round(edges, size_bytes))
            self.accounts.add_messaging(spent, phase, phase)
