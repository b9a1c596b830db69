"""Threads that share out the islands. Compiled code lets go of Python's lock, so they overlap."""

import math
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any, Final

from hpga.algorithms.arrays import Batch, Islands
from hpga.algorithms.plan import Plan

Work = Sequence[Callable[[Any], None]]

# A batch this large makes the calls from Python cheap, and still fits the processor's cache.
_MOST_GENES_PER_BATCH: Final = 200_000
# Waking a thread for less than this costs more than it saves.
_LEAST_GENES_PER_THREAD: Final = 50_000


class Crew:
    def __init__(self, plan: Plan, arrays: Islands, islands: int, most_threads: int) -> None:
        genes = islands * plan.cells * plan.objective.dim
        threads, size = max(1, min(most_threads, islands)), 1
        if islands and not plan.objective.is_foreign:
            threads = max(1, min(threads, genes // _LEAST_GENES_PER_THREAD))
            turns = math.ceil(genes / _MOST_GENES_PER_BATCH / threads)
            size = math.ceil(islands / (turns * threads))
        self._spans = [(start, min(start + size, islands)) for start in range(0, islands, size)]
        self.batches = [arrays.batch(size) for _ in range(threads)]
        self._pool = ThreadPoolExecutor(threads)

    def run(self, work: Work, generation: int, is_light: bool) -> None:
        """Do all the work on every island. Light work is not worth waking the threads for."""
        spans = iter(self._spans)
        others = () if is_light else self.batches[1:]
        helpers = [self._pool.submit(_take_turns, each, work, spans, generation) for each in others]
        _take_turns(self.batches[0], work, spans, generation)
        for helper in helpers:
            helper.result()

    def close(self) -> None:
        self._pool.shutdown(cancel_futures=True)


def _take_turns(
    batch: Batch, work: Work, spans: Iterator[tuple[int, int]], generation: int
) -> None:
    """Take spans of islands from the iterator that all threads share, until none is left."""
    for start, stop in spans:
        batch.aim(start, stop, generation)
        for on_batch in work:
            on_batch(batch)
