"""Lesson 6. Packets have no header here, so a solution may not lean on one."""

from typing import Any

from swsim.lessons.exchanges import MOST_PACKETS, mark_exchange
from swsim.lessons.lesson import Lesson
from swsim.lessons.submission import Submission
from swsim.lessons.trials import Examiner
from swsim.records.faults import Deadlock
from swsim.runtime.python.cpe import Cpe


def _mark(submission: Submission) -> str:
    cycles = mark_exchange(Examiner.of_python(submission, exchange=("cpe", "mine")), _exchange)
    return f"No deadlock. With {MOST_PACKETS} packets a CPE it takes {cycles:,} cycles."


async def _exchange(program: Any, cpe: Cpe, mine: list[bytes]) -> Any:
    return await program.exchange(cpe, mine)


LESSON = Lesson(
    number=6,
    name="deadlock",
    title="Deadlock",
    idea=(
        "A CPE that is stalled in a put cannot get. If the CPE that it waits for is stalled in "
        "the same way, and waits for it in turn, neither ever moves again. Whether that happens "
        "depends on the order of the puts and gets, and not on who the neighbours are."
    ),
    question=(
        'The HPGA paper says that its eight-neighbour topology "guarantees that there is no '
        'deadlock". Here every CPE puts all its packets, and then gets. Does it finish?'
    ),
    answer=(
        "No. Only 10 packets fit between two CPEs, and each tries to put 12 before its first "
        "get. CPE 0 waits for room at CPE 1, which waits for room at CPE 0."
    ),
    exercise=(
        "Make `exchange` finish with anything from 1 to 75 packets a CPE, which is the paper's "
        "chromosome. Each CPE must return all its neighbours' packets, and no others. It must "
        "also work if some CPEs are late."
    ),
    hint=(
        "Only `swap` need change. Never put more than the buffers hold before you get: send one "
        "packet to each place, and then take one for each."
    ),
    mark=_mark,
    intended_faults=(Deadlock,),
    max_lines=1_500_000,
)
