"""Threads that share out the islands. Compiled code lets go of Python's lock, so they overlap."""

import math
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import Any, Final

from hpga.algorithms.arrays import Batch, Islands
from hpga.algorithms.plan import Plan

Work = Sequence[Callable[[Any], None]]
IslandRange = tuple[int, int]

# A batch this large makes the calls from Python cheap, and still fits the processor's cache.
_MAX_GENES_PER_BATCH: Final = 300_000
# Waking a thread for less than this costs more than it saves.
_MIN_GENES_PER_THREAD: Final = 50_000


class ThreadTeam:
    """Up to `max_threads` threads, each with a batch of work space. Small runs get fewer."""

    def __init__(self, plan: Plan, arrays: Islands, islands: int, max_threads: int) -> None:
        genes = islands * plan.cells * plan.objective.dim
        threads, size = max(1, min(max_threads, islands)), 1
        if islands and not plan.objective.is_foreign:
            threads = max(1, min(threads, genes // _MIN_GENES_PER_THREAD))
            turns = math.ceil(genes / _MAX_GENES_PER_BATCH / threads)
            size = math.ceil(islands / (turns * threads))
        spans = [(start, min(start + size, islands)) for start in range(0, islands, size)]
        self._shares = [
            spans[len(spans) * thread // threads : len(spans) * (thread + 1) // threads]
            for thread in range(threads)
        ]
        self._islands = islands
        self.batches = [arrays.batch(size) for _ in range(threads)]
        self._pool = ThreadPoolExecutor(threads)

    def run(self, work: Work, generation: int) -> None:
        """Do all the work on every island."""
        queues = [deque(share) for share in self._shares]
        mine, *theirs = (
            (batch, work, _spans_for(thread, queues), generation)
            for thread, batch in enumerate(self.batches)
        )
        helpers = [self._pool.submit(_do, *job) for job in theirs]
        _do(*mine)
        for helper in helpers:
            helper.result()

    def run_alone(self, work: Work, generation: int) -> None:
        """For work that makes no trials: it fits any span, and is not worth waking a thread for."""
        _do(self.batches[0], work, [(0, self._islands)], generation)

    def close(self) -> None:
        """End the threads."""
        self._pool.shutdown(cancel_futures=True)


def _spans_for(thread: int, queues: Sequence[deque[IslandRange]]) -> Iterator[IslandRange]:
    """Its own, then others' from their far end, so that islands stay in one core's cache."""
    for take in (queues[thread].popleft, *(queue.pop for queue in queues)):
        with suppress(IndexError):
            while True:
                yield take()


def _do(batch: Batch, work: Work, spans: Iterable[IslandRange], generation: int) -> None:
    for start, stop in spans:
        batch.aim(start, stop, generation)
        for on_batch in work:
            on_batch(batch)
