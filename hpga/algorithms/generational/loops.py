"""Algorithm 1's steps on whole islands. The simulated MPE runs these too, on its one."""

import numpy as np

from hpga.algorithms.arrays import BinaryBatch, Trials, Window
from hpga.algorithms.generational.plan import FLIPS, TIMED_CYCLES
from hpga.algorithms.state import Snapshot
from hpga.evolution import operators, selection
from hpga.evolution.compiler import lean
from hpga.evolution.rules import Floats


class GenerationalBatch(BinaryBatch):
    """The trials are the children, which replace the whole population."""

    def breed(self) -> None:
        """Make a trial for every place, from parents that a roulette over the island chooses."""
        _breed(self.window, self.state, self.trials, np.empty(self.plan.cells))

    def mutate(self) -> None:
        """Mutate the children, which then take their parents' place."""
        islands = slice(*self.span)
        self.facts[FLIPS][islands] = self.mutate_trials().sum(axis=1)
        genes = self.state.genes[islands]
        genes[...] = self.trials.genes[: len(genes) * self.plan.cells].reshape(genes.shape)

    def time_programs(self) -> None:
        """Evaluate where a value is a program's time, and add up those times for each island."""
        self.evaluate()
        values = self.trials.values[: self.trial_count].reshape(-1, self.plan.cells)
        cycles_per_value = self.plan.objective.stated.cycles_per_value or 0.0
        cycles = np.where(np.isfinite(values), values * cycles_per_value, 0).round()
        self.facts[TIMED_CYCLES][slice(*self.span)] = cycles.astype(np.int64).sum(axis=1)

    def rank(self) -> None:
        """Take the children's values as their fitness, and find the best and the worst."""
        self.adopt_values()
        self.find_best_and_worst()


@lean
def _breed(window: Window, state: Snapshot, trials: Trials, wheel: Floats) -> None:
    """Each pair of parents has two children, which share out their bits."""
    rules, first_island, start, stop, generation = window
    row = 0
    for island in range(start, stop):
        genes, number = state.genes[island], first_island + island
        for cell in range(len(wheel)):
            wheel[cell] = state.fitness[island, cell]
        selection.accumulate_weights(wheel, rules.lower_bound)
        first = second = 0
        for cell in range(len(wheel)):
            pair = cell - cell % 2
            if cell == pair:
                first, second = selection.choose_parents(rules, number, pair, generation, wheel)
            child = trials.genes[row]
            operators.cross(rules, number, pair, generation, genes[first], genes[second], child)
            first, second, row = second, first, row + 1
