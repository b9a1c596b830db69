"""Lesson 8. Python can read main memory for free, so the marking sees what the sum is made of."""

from collections.abc import Coroutine, Generator
from numbers import Real
from random import Random
from types import coroutine
from typing import Any

import numpy as np
from numpy.typing import NDArray

from swsim.lessons.answers import short_repr
from swsim.lessons.lesson import Lesson
from swsim.lessons.submission import Mistake, Submission
from swsim.lessons.trials import Examiner, Trial
from swsim.records.events import DmaFinished, Event, Span
from swsim.runtime.python.cpe import Cpe

# No size of tile divides the prime, and most divide the power of two.
_TABLE_VALUES, _LIMIT_CYCLES_PER_VALUE = (10_000, 17_011, 2**14), 3
_FREE_READS = (
    "Python can read `table` for free, but a CPE cannot: add up only what a DMA or a load has "
    "brought."
)


def _mark(submission: Submission) -> str:
    examiner = Examiner.of_python(submission, add_up=("cpe", "table"))
    random = examiner.random
    drawn = random.randrange(10_001, 20_000), random.randrange(70_000, 100_000)
    cycles = [_try(examiner, _table(random, values)) for values in (*_TABLE_VALUES, *drawn)]
    _try_hidden(examiner, _table(random, drawn[0]))
    return f"The sums are right. {_TABLE_VALUES[0]:,} values take {cycles[0]:,} cycles."


def _table(random: Random, values: int) -> NDArray[np.float64]:
    """Quarters add up exactly, in any order."""
    return np.array(random.choices(range(-400, 500), k=values), np.float64) / 4


def _try(examiner: Examiner, table: NDArray[np.float64]) -> int:
    wanted, fetched_bytes = float(table.sum()), []

    async def part(program: Any, cpe: Cpe) -> Any:
        return await program.add_up(cpe, table) if cpe.id == 0 else None

    def judge(cpe: int, total: Any) -> None:
        if cpe == 0 and not isinstance(total, Real):
            raise Mistake(
                f"`add_up` returned {short_repr(total)}, of type {type(total).__name__}, and not "
                "one number."
            )
        if cpe == 0 and float(total) != wanted:
            raise Mistake(f"`add_up` returned {float(total)}, not {wanted}.")

    def count_bytes(event: Event) -> None:
        if isinstance(event, DmaFinished) and event.direction == "get":
            fetched_bytes.append(event.bytes)
        elif isinstance(event, Span) and event.action == "load":
            fetched_bytes.append(table.itemsize)

    trial = Trial(_described(table), part, judge)
    cycles = examiner.run(trial, _LIMIT_CYCLES_PER_VALUE * len(table), count_bytes)
    if sum(fetched_bytes) < table.nbytes:
        raise Mistake(f"Only {sum(fetched_bytes):,} bytes were fetched. {_FREE_READS}")
    return cycles


def _try_hidden(examiner: Examiner, table: NDArray[np.float64]) -> None:
    """A solution may fetch every byte, and still add up the table and not its tile."""
    wanted = float(table.sum())

    async def part(program: Any, cpe: Cpe) -> Any:
        return await _hiding(table, program.add_up(cpe, table)) if cpe.id == 0 else None

    def judge(cpe: int, total: Any) -> None:
        if cpe == 0 and total != wanted:
            raise Mistake(f"The sum was not made from what was fetched. {_FREE_READS}")

    examiner.run(Trial(_described(table), part, judge))


@coroutine
def _hiding(table: NDArray[np.float64], call: Coroutine[Any, Any, Any]) -> Generator[Any, Any, Any]:
    """Await the call. The table has its true values only while that waits, as for a DMA."""
    true, decoy, sent = table.copy(), table + 1, None
    try:
        while True:
            table[:] = decoy
            wait = call.send(sent)
            table[:] = true
            sent = yield wait
    except StopIteration as end:
        return end.value
    finally:
        call.close()


def _described(table: NDArray[np.float64]) -> str:
    return f"{len(table):,} values, or {table.nbytes:,} bytes"


LESSON = Lesson(
    number=8,
    name="memory",
    title="Registers, DMA and the LDM",
    idea=(
        "A CPE computes on its 64 KB of LDM, which it can fill in three ways. A direct load "
        "fetches one value from main memory in 177 cycles. A DMA is slow to start, and then "
        "fast. The register buses bring what another CPE already holds."
    ),
    question="The same 32 values move in each of the three ways. Rank them, and guess the cycles.",
    answer=(
        "Direct loads take 5,664 cycles, the DMA takes 569, and the registers 26. Fetch from "
        "main memory once, in large pieces, and share over the buses."
    ),
    exercise=(
        "Make `add_up` take at most 3 cycles a value, on tables of 10,000 values and more. They "
        "do not fit in the LDM. Additions are free in this lesson."
    ),
    hint=(
        "Allocate one tile with `cpe.ldm.alloc`, and fill it again and again with "
        "`await cpe.dma_get(table[first:last], tile[:last - first])`. Small tiles pay the "
        "start-up too often, and the last may be short."
    ),
    mark=_mark,
    max_lines=1_500_000,
)
