"""The fast engine: evolve whole islands in compiled code, keep work records, price them."""

from collections.abc import Sequence
from typing import Final

import numpy as np
from numpy.typing import NDArray

from hpga.algorithms.steps import Algorithm, Leg, Part, Snapshot, Standing
from hpga.engines.crew import Crew
from hpga.engines.engine import Bill
from hpga.engines.pricing import Pricer, WorkRecords
from hpga.engines.stopwatch import Timings

_MIGRATIONS_TO_MEET_A_KEY: Final = 8


class FastEngine:
    """The `variants` must evolve alike. They are evolved once, and each is priced."""

    def __init__(
        self, variants: Sequence[Algorithm], islands: range, threads: int, generations: int
    ) -> None:
        self._algorithm = algorithm = variants[0]
        self._arrays = algorithm.island_arrays(islands)
        self.emigrants, self.immigrants = self._arrays.emigrants, self._arrays.immigrants
        genes_per_island = algorithm.machine.mesh.size * algorithm.dim
        self._crew = Crew(self._arrays, len(islands), genes_per_island, threads)
        self.threads = len(self._crew.batches)
        timings: Timings = {}
        self._pricers = [Pricer(variant, islands, timings) for variant in variants]
        if len(islands) * generations > _MIGRATIONS_TO_MEET_A_KEY * algorithm.machine.mesh.size:
            for pricer in self._pricers:
                pricer.time_migration()
        self._legs: list[Leg] = []
        self._facts: dict[str, list[NDArray[np.int32]]] = {fact: [] for fact in self._arrays.facts}

    def follow(self, leg: Leg, generation: int) -> None:
        steps = self._algorithm.steps
        work = [step.on_batch for part in leg for step in steps[part] if step.on_batch]
        self._crew.run(work, generation, is_light=not {Part.SETUP, Part.GENERATION} & {*leg})
        self._legs.append(leg)
        for fact, values in self._arrays.facts.items():
            self._facts[fact].append(values.copy())

    def bills(self) -> list[Bill]:
        records = self._take_records()
        return [pricer.price(records) for pricer in self._pricers]

    def standing(self) -> Standing:
        return self._arrays.standing()

    def snapshot(self) -> Snapshot:
        return self._arrays.snapshot()

    def restore(self, snapshot: Snapshot) -> None:
        for name, array in self._arrays.snapshot()._asdict().items():
            array[...] = getattr(snapshot, name)

    def close(self) -> None:
        self._crew.close()
        for pricer in self._pricers:
            pricer.close()

    def _take_records(self) -> WorkRecords:
        batches = self._crew.batches
        facts = {fact: np.array(legs) for fact, legs in self._facts.items()}
        counts = {
            fact: np.sum([batch.cell_counts[fact] for batch in batches], axis=0)
            for fact in batches[0].cell_counts
        }
        records = WorkRecords(self._legs, facts, counts)
        self._legs, self._facts = [], {fact: [] for fact in facts}
        for batch in batches:
            for cell_counts in batch.cell_counts.values():
                cell_counts[:] = 0
        return records
