"""Lesson 8. Python can read main memory for free, so the bytes that DMA moved are counted."""

from numbers import Real
from types import SimpleNamespace
from typing import Any

import numpy as np

from swsim.lessons.lesson import Lesson
from swsim.lessons.submission import Mistake, Submission
from swsim.lessons.trials import Examiner, short_repr
from swsim.records.events import DmaFinished, Event, Span
from swsim.runtime.python.cpe import Cpe

# The second is a prime, so that no size of tile divides it.
_TABLE_VALUES, _LIMIT_CYCLES_PER_VALUE = (10_000, 17_011), 3


def _mark(submission: Submission) -> str:
    examiner = Examiner(submission, add_up=("cpe", "table"))
    cycles = [_try(examiner, values) for values in _TABLE_VALUES]
    return f"The sums are right. {_TABLE_VALUES[0]:,} values take {cycles[0]:,} cycles."


def _try(examiner: Examiner, values: int) -> int:
    # Whole numbers add up exactly, in any order.
    table = np.array(examiner.random.choices(range(1, 1000), k=values), np.float64)
    wanted, fetched_bytes = float(table.sum()), []

    async def part(program: SimpleNamespace, cpe: Cpe) -> Any:
        return await program.add_up(cpe, table) if cpe.id == 0 else None

    def count_bytes(event: Event) -> None:
        if isinstance(event, DmaFinished) and event.direction == "get":
            fetched_bytes.append(event.bytes)
        elif isinstance(event, Span) and event.action == "load":
            fetched_bytes.append(table.itemsize)

    trial = examiner.trial(f"{values:,} values, or {table.nbytes:,} bytes", part, count_bytes)
    total = trial.returned[0]
    if not (isinstance(total, Real) and float(total) == wanted):
        raise Mistake(f"`add_up` returned {short_repr(total)}, not {wanted}.")
    if sum(fetched_bytes) < table.nbytes:
        raise Mistake(
            f"Only {sum(fetched_bytes):,} bytes were fetched. Python can read `table` for free, "
            "but a CPE cannot: add up only what a DMA or a load has brought."
        )
    trial.expect_within(_LIMIT_CYCLES_PER_VALUE * values)
    return trial.cycles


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
)
