"""Timing steps on the packet simulator, each at most once for what its cost depends on."""

from functools import cached_property
from typing import Final

from hpga.algorithms.steps import SPAWN, Algorithm, Step
from hpga.engines.island import SimulatedIsland, StepCost
from swsim.machine.description import PARAMETERS

# Every step ends at a barrier, and records are padded for DMA.
_ALWAYS_USED: Final = ("mesh.", "barrier.", "dma.alignment_bytes")

Timings = dict[object, dict[int, StepCost]]
"""For each step and all that it depends on, its cost by key. Stopwatches may share this."""


class Stopwatch:
    def __init__(self, algorithm: Algorithm, timings: Timings) -> None:
        self._algorithm, machine = algorithm, algorithm.machine
        values = {key: (machine[key], machine.assumes(key)) for key in PARAMETERS}
        self._costs: dict[Step, dict[int, StepCost]] = {}
        for steps in algorithm.steps.values():
            for step in steps:
                prefixes = step.uses + _ALWAYS_USED
                used = tuple(value for key, value in values.items() if key.startswith(prefixes))
                identity = algorithm.form, step.on_cpe, step.on_mpe, used
                self._costs[step] = timings.setdefault(identity, {})

    def cost(self, step: Step, key: int) -> StepCost:
        """A step that ends the kernel must be the last that is asked for."""
        costs = self._costs[step]
        if key not in costs:
            island, spawn_cost = self._spawned
            facts = {step.key: key} if step.key else {}
            costs[key] = spawn_cost if step is SPAWN else island.run(step, 0, facts)
        return costs[key]

    def close(self) -> None:
        if "_spawned" in vars(self):
            self._spawned[0].close()

    @cached_property
    def _spawned(self) -> tuple[SimulatedIsland, StepCost]:
        island = SimulatedIsland(self._algorithm, number=None)
        return island, island.run(SPAWN, generation=0)
