"""The generation loop: the same for both engines, and for any number of ranks."""

import math
from collections.abc import Sequence
from typing import Final, NamedTuple

import numpy as np
from numpy.typing import NDArray

from hpga.algorithms.state import Integers, Snapshot
from hpga.algorithms.steps import Algorithm, Stage, Superstep
from hpga.engines.engine import Engine
from hpga.evolution.rules import Floats
from hpga.evolution.selection import is_better
from hpga.islands.migration import Mask, MigrantRouter
from hpga.runs.accounts import Accounts
from hpga.runs.checkpoints import State
from hpga.runs.result import HISTORY_COLUMNS
from swkit.host.ranks import Ranks
from swsim.internal import RoutineTotals, Timeline

# Work is priced and shared a block at a time, which bounds the memory that its records take.
ISLAND_GENERATIONS_PER_BLOCK: Final = 2**17
_MAX_GENERATIONS_PER_BLOCK: Final = 512
# An island's work record takes about as much again for so many migrants that may arrive.
_TURNS_PER_RECORD: Final = 8

_SWAP: Final = (Stage.SWAP_OUT, Stage.SWAP_IN)


class Mark(NamedTuple):
    """A run as it was after one generation. The history up to there is the run's own."""

    generation: int
    islands: Snapshot
    sums: dict[str, Integers]
    routines: RoutineTotals


class Evolution:
    """One evolution, with accounts and a history for each of the engine's variants.

    A traced engine brings its own `timeline`, which advances after each superstep.
    """

    def __init__(
        self,
        variants: Sequence[Algorithm],
        engine: Engine,
        router: MigrantRouter,
        ranks: Ranks,
        timeline: Timeline | None = None,
    ) -> None:
        self._settings = settings = variants[0].plan.settings
        self._variants, self._engine, self._router = variants, engine, router
        self._ranks, self._is_superstep_by_superstep = ranks, timeline is not None
        self.accounts = [Accounts(variant, router.edges, timeline) for variant in variants]
        self._histories: list[list[NDArray[np.void]]] = [[] for _ in variants]
        records = settings.islands * math.ceil(router.capacity / _TURNS_PER_RECORD)
        self._block = min(_MAX_GENERATIONS_PER_BLOCK, ISLAND_GENERATIONS_PER_BLOCK // records)
        self._has_master = any(each.plan.settings.migration.mode == "master" for each in variants)
        self.generation = 0
        self._migrants = np.zeros(1, np.int64)
        self._senders: list[Mask | None] = []
        """For each superstep not yet on the clocks: which islands send at its end, or None."""
        # Since the last block ended:
        self._latest: list[list[Integers]] = []
        self._supersteps = 0
        self._last_supersteps: list[int] = []
        self._standings: list[tuple[Floats, Floats, int]] = []

    @property
    def migrants(self) -> int:
        """How many individuals have been sent so far."""
        return int(self._migrants[0])

    def has_reached_target(self) -> bool:
        """All ranks call this. It is seen from outside, so it costs no simulated time."""
        if (target := self._settings.target) is None:
            return False
        return any(self._ranks.gather(bool((self._engine.snapshot().best_value <= target).any())))

    def has_spent_budget(self) -> bool:
        """All ranks call this: whether another generation could pass `max_evaluations`."""
        if (budget := self._settings.max_evaluations) is None:
            return False
        return self.evaluations() + self._variants[0].plan.most_evaluations > budget

    def evaluations(self) -> int:
        """All ranks call this."""
        return sum(self._ranks.gather(int(self._engine.snapshot().evaluations.sum())))

    def sums(self) -> dict[str, Integers]:
        """What a checkpoint keeps beside the islands and the history."""
        return self.accounts[0].arrays() | {"migrants": self._migrants}

    def history(self, variant: int) -> NDArray[np.void]:
        """A row for each generation so far, on the machine of this variant."""
        self.end_block()
        return np.concatenate(self._histories[variant])

    def start(self) -> None:
        """Make and evaluate generation 0."""
        for accounts in self.accounts:
            accounts.broadcast_settings()
        self._follow((Stage.START, Stage.SETUP, *_SWAP))
        if self._settings.x0 is not None and 0 in self._ranks.share(self._settings.islands):
            self._plant(np.array(self._settings.x0))
        self._end_generation()
        self.end_block()

    def _plant(self, x0: Floats) -> None:
        """From outside, so its evaluation is counted and takes no simulated time."""
        plan, islands = self._variants[0].plan, self._engine.snapshot()
        islands.genes[0, 0, : len(x0)] = plan.genes_near(x0)
        point = plan.points_of(islands.genes[0, :1])
        value = islands.fitness[0, 0] = plan.objective(point)[0]
        islands.evaluations[0] += 1
        islands.nan_evaluations[0] += math.isnan(value)
        if is_better(value, islands.best_value[0]):
            islands.best_value[0], islands.best_cell[0], islands.best_x[0] = value, 0, point[0]
        self._engine.restore(islands)

    def capture(self) -> State:
        """All that a checkpoint holds. It is valid until the next generation."""
        history = self.history(0)
        return State(self._engine.snapshot(), self.sums(), history, self.accounts[0].routines)

    def restore(self, state: State) -> None:
        """Take the place of `start`."""
        self._engine.follow((Stage.START,), 0)
        self._engine.charges()  # The checkpoint has paid for that already.
        self._adopt(state)

    def _adopt(self, state: State) -> None:
        self._engine.restore(state.islands)
        for name, array in self.sums().items():
            array[...] = state.accounts[name]
        self.accounts[0].routines = state.routines.copy()
        self._histories, self.generation = [[state.history]], len(state.history) - 1

    def mark(self) -> Mark:
        """A copy of the state, to go back to."""
        self.end_block()
        islands = Snapshot._make(array.copy() for array in self._engine.snapshot())
        sums = {name: array.copy() for name, array in self.sums().items()}
        return Mark(self.generation, islands, sums, self.accounts[0].routines.copy())

    def state_at(self, mark: Mark) -> State:
        """This changes nothing, so it may be called while a generation is stuck."""
        history = np.concatenate(self._histories[0])[: mark.generation + 1]
        return State(mark.islands, mark.sums, history, mark.routines)

    def go_back(self, mark: Mark) -> None:
        """Forget the generations since then."""
        self.end_block()
        self._adopt(self.state_at(mark))

    def next_generation(self) -> None:
        """Evolve every island once, and migrate if that is due."""
        self.generation += 1
        router, buffers = self._router, self._engine.buffers
        senders = router.senders(self.generation)
        # A master takes in the populations after every generation.
        if senders.any() or self._has_master:
            router.call_for_emigrants(buffers, senders)
            self._follow((Stage.GENERATION, Stage.EMIGRATE, Stage.SWAP_OUT), senders)
            router.carry(buffers, senders)
            self._migrants += router.count_migrants(senders)
            self._follow((Stage.SWAP_IN, Stage.IMMIGRATE))
        else:
            self._follow((Stage.GENERATION, *_SWAP))
        self._end_generation()
        if len(self._standings) >= self._block:
            self.end_block()

    def finish(self) -> None:
        """Hand in the populations, and gather the best."""
        self.end_block()
        self._follow((Stage.FINISH, Stage.STOP))
        self._advance_clocks()
        for accounts in self.accounts:
            accounts.gather_bests()

    def _follow(self, superstep: Superstep, senders: Mask | None = None) -> None:
        self._engine.follow(superstep, self.generation)
        self._senders.append(senders)
        self._supersteps += 1
        if self._is_superstep_by_superstep:
            self._advance_clocks()

    def _end_generation(self) -> None:
        standing = self._engine.snapshot()
        with np.errstate(invalid="ignore", over="ignore"):
            sums, evaluations = standing.fitness.sum(axis=1), int(standing.evaluations.sum())
        self._standings.append((standing.best_value.copy(), sums, evaluations))
        self._last_supersteps.append(self._supersteps - 1)

    def end_block(self) -> None:
        """Price the generations since the last call, and add them to the history."""
        if not self._standings:
            return
        rows = np.zeros(len(self._standings), HISTORY_COLUMNS)
        rows["generation"] = np.arange(self.generation - len(rows), self.generation) + 1
        mine = [np.array(column) for column in zip(*self._standings, strict=True)]
        bests, sums, evaluations = zip(*self._ranks.gather(mine), strict=True)
        rows["best_value"] = np.fmin.reduce(np.hstack(bests), axis=1)
        # Summed island by island, so that rounding does not depend on the number of ranks.
        with np.errstate(invalid="ignore", over="ignore"):
            rows["mean_value"] = np.hstack(sums).mean(axis=1) / self._settings.individuals
        rows["evaluations"] = np.sum(evaluations, axis=0)
        self._advance_clocks()
        clocks = np.hstack(self._latest)
        for variant, history, latest in zip(self._variants, self._histories, clocks, strict=True):
            rows["cycles"] = latest[self._last_supersteps]
            rows["simulated_seconds"] = rows["cycles"] / variant.plan.machine.clock_hz
            history.append(rows.copy())
        self._standings, self._last_supersteps, self._latest, self._supersteps = [], [], [], 0

    def _advance_clocks(self) -> None:
        """Notes the latest clock after each superstep, for each variant."""
        if not self._senders:
            return
        senders, self._senders = self._senders, []
        priced = zip(self.accounts, self._engine.charges(), strict=True)
        self._latest.append(
            [accounts.add(self._ranks.gather(charges), senders) for accounts, charges in priced]
        )
