"""Running a study's points: together where that is cheaper, on all cores, and never twice."""

import sys
import time
import warnings
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures.process import BrokenProcessPool
from contextlib import redirect_stdout
from dataclasses import dataclass
from pickle import PicklingError
from typing import Any, Final

from swkit.errors import InputError, ProgramFault
from swkit.host.ranks import Ranks
from swkit.host.resources import memory_share_bytes, thread_share
from swsim.studies.journal import Journal
from swsim.studies.workload import Case, Changes, Failure, Outcome, Runnable

Batch = list[Case[Any]]
Finished = list[tuple[str, Outcome]]

# Bounds the work that an interruption can lose.
_MAX_CASES_PER_BATCH: Final = 64
# Starting worker processes takes a second or two, so less work than this is done here.
_WORTH_WORKERS_SECONDS: Final = 4.0


@dataclass
class Runner:
    """Runs the points of one study, but for those that its journal already has."""

    workload: Runnable
    ranks: Ranks
    journal: Journal
    threads: int | None
    on_points: Callable[[int], None]
    """Is told how many points are done, over all calls of `run`."""
    _done: int = 0

    def run(self, points: Sequence[Changes], skipped: int = 0) -> list[Outcome]:
        """A reading for each point, or the reason why it has none. All ranks get them all.

        So many others were `skipped`, and count as done.
        """
        self._done += skipped
        cases = [self._case(changes) for changes in points]
        wanted = {case.fingerprint: case for case in cases if isinstance(case, Case)}
        with self.ranks.sharing_errors(), redirect_stdout(sys.stderr):
            recalled = self.journal.recall(wanted, self.workload)
        known = self.ranks.broadcast(recalled)
        free_bytes = min(self.ranks.gather(memory_share_bytes(self.ranks)))
        batches = _batches([case for key, case in wanted.items() if key not in known], free_bytes)
        share = thread_share(self.ranks)  # Every rank takes part in this, whatever its threads.
        workers = self.threads or share
        with self.ranks.aborting_on_error():
            for finished in self._dispatch(batches, workers, free_bytes):
                known.update(finished)
                self.journal.add(finished)
                left = sum(
                    isinstance(case, Case) and case.fingerprint not in known for case in cases
                )
                self.on_points(self._done + len(cases) - left)
        self._done += len(cases)
        return [known[case.fingerprint] if isinstance(case, Case) else case for case in cases]

    def _case(self, changes: Changes) -> Case[Any] | Failure:
        try:
            return self.workload.case(changes)
        except InputError as error:
            return Failure(str(error))

    def _dispatch(self, batches: list[Batch], workers: int, free_bytes: int) -> Iterator[Finished]:
        rank, size = self.ranks.rank, self.ranks.size
        if size > 1:
            for first in range(0, len(batches), size):
                mine = batches[first + rank] if first + rank < len(batches) else []
                yield from self.ranks.gather(_run_batch(self.workload, mine, workers))
            return
        left = sorted(batches, key=len)[::-1]
        while left:
            # The smallest shows soonest whether the rest are worth starting workers for.
            began, batch = time.perf_counter(), left.pop()
            yield _run_batch(self.workload, batch, workers)
            estimate = (time.perf_counter() - began) / len(batch) * sum(map(len, left))
            if estimate > _WORTH_WORKERS_SECONDS:
                processes = min(workers, len(left), free_bytes // max(map(_peak_bytes, left)))
                if processes > 1:
                    yield from _on_workers(self.workload, left, processes, workers // processes)
                    return


def _batches(cases: Sequence[Case[Any]], free_bytes: int) -> list[Batch]:
    """Each holds cases of one family, and as many as fit the memory."""
    families: defaultdict[str, list[Batch]] = defaultdict(lambda: [[]])
    for case in cases:
        latest = families[case.family][-1]
        is_full = len(latest) == _MAX_CASES_PER_BATCH or _peak_bytes([*latest, case]) > free_bytes
        if latest and is_full:
            families[case.family].append([case])
        else:
            latest.append(case)
    return [batch for batches in families.values() for batch in batches]


def _peak_bytes(batch: Batch) -> int:
    return max(case.alone_bytes for case in batch) + sum(case.joining_bytes for case in batch[1:])


def _on_workers(
    workload: Runnable, batches: list[Batch], processes: int, threads: int
) -> Iterator[Finished]:
    from joblib import Parallel, delayed

    jobs = (delayed(_run_batch)(workload, batch, threads) for batch in batches)
    left = {batch[0].fingerprint: batch for batch in batches}
    try:
        for finished in Parallel(processes, return_as="generator_unordered", batch_size=1)(jobs):
            first_point, _ = finished[0]
            del left[first_point]
            yield finished
    except PicklingError:
        warnings.warn(
            "your function holds something that cannot be pickled, such as a lock or an open "
            "file, so the study runs in one process.",
            stacklevel=1,
        )
        for batch in left.values():
            yield _run_batch(workload, batch, processes * threads)
    except BrokenProcessPool:
        raise ChildProcessError(
            "a worker process of the study died: it was killed, perhaps for lack of memory, or "
            "compiled code crashed in it. With --out, repeat the command to go on from the "
            "points that are done. --threads 1 runs them all in one process."
        ) from None


def _run_batch(workload: Runnable, batch: Batch, threads: int) -> Finished:
    try:
        # The user's code may print, and a worker shares the command's standard output.
        with redirect_stdout(sys.stderr):
            readings = workload.run(batch, threads) if batch else []
    except (InputError, ProgramFault) as error:
        if len(batch) == 1:
            return [(batch[0].fingerprint, Failure(str(error), isinstance(error, ProgramFault)))]
        halves = batch[: len(batch) // 2], batch[len(batch) // 2 :]
        return [each for half in halves for each in _run_batch(workload, half, threads)]
    return [(case.fingerprint, reading) for case, reading in zip(batch, readings, strict=True)]
