"""The fast engine: evolve whole islands in compiled code, keep work records, price them."""

from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Final

import numpy as np
from numpy.typing import NDArray

from hpga.algorithms.steps import Algorithm, Batch, Outcome, Standing, Step
from hpga.engines.engine import Bill
from hpga.engines.pricing import Pricer, WorkRecords

# Enough to make the calls from Python cheap, and few enough to stay in the processor's cache.
_INDIVIDUALS_PER_BATCH: Final = 2048


class FastEngine:
    def __init__(self, algorithm: Algorithm, islands: range, threads: int) -> None:
        self._count = len(islands)
        self._arrays = algorithm.island_arrays(islands)
        self.emigrants, self.immigrants = self._arrays.emigrants, self._arrays.immigrants
        most = max(1, _INDIVIDUALS_PER_BATCH // algorithm.machine.mesh.size)
        self._spans = [
            (start, min(start + most, self._count)) for start in range(0, self._count, most)
        ]
        self.threads = max(1, min(threads, len(self._spans)))
        self._batches = [self._arrays.batch(min(most, self._count)) for _ in range(self.threads)]
        self._pool = ThreadPoolExecutor(self.threads)
        self._pricer = Pricer(algorithm)
        self._steps: list[Sequence[Step]] = []
        self._facts: dict[str, list[NDArray[np.int32]]] = {fact: [] for fact in self._arrays.facts}

    def follow(self, steps: Sequence[Step], generation: int) -> None:
        spans = iter(self._spans)
        helpers = [
            self._pool.submit(_work, batch, steps, spans, generation) for batch in self._batches[1:]
        ]
        _work(self._batches[0], steps, spans, generation)
        for helper in helpers:
            helper.result()
        self._steps.append(steps)
        for fact, values in self._arrays.facts.items():
            self._facts[fact].append(values.copy())

    def bill(self) -> Bill:
        return self._pricer.price(self.take_records())

    def take_records(self) -> WorkRecords:
        """The work since this was last called."""
        facts = {fact: np.array(legs) for fact, legs in self._facts.items()}
        counts = {
            fact: np.sum([batch.cell_counts[fact] for batch in self._batches], axis=0)
            for fact in self._batches[0].cell_counts
        }
        records = WorkRecords(self._count, self._steps, facts, counts)
        self._steps, self._facts = [], {fact: [] for fact in facts}
        for batch in self._batches:
            for cell_counts in batch.cell_counts.values():
                cell_counts[:] = 0
        return records

    def standing(self) -> Standing:
        return self._arrays.standing()

    def outcomes(self) -> list[Outcome]:
        return [self._arrays.outcome()]

    def close(self) -> None:
        self._pool.shutdown()
        self._pricer.close()


def _work(
    batch: Batch, steps: Sequence[Step], spans: Iterator[tuple[int, int]], generation: int
) -> None:
    """Take spans of islands from the iterator that all threads share, until none is left."""
    for start, stop in spans:
        batch.aim(start, stop, generation)
        for step in steps:
            if step.on_batch:
                step.on_batch(batch)
