"""Lesson 6. Packets have no header here, so a solution may not lean on one."""

from collections import Counter

from swkit.inputs.units import counted
from swsim.lessons.lesson import Lesson
from swsim.lessons.submission import Mistake, Submission
from swsim.lessons.trials import COLS, CPES, Examiner, as_packets
from swsim.records.faults import Deadlock

_PACKET_COUNTS = (1, 2, 75)


def _mark(submission: Submission) -> str:
    examiner = Examiner(submission, exchange=("cpe", "mine"))
    cycles = [_try(examiner, count) for count in _PACKET_COUNTS]
    return f"No deadlock. With {_PACKET_COUNTS[-1]} packets a CPE it takes {cycles[-1]:,} cycles."


def _try(examiner: Examiner, count: int) -> int:
    data = [[examiner.random.randbytes(32) for _ in range(count)] for _ in range(CPES)]
    trial = examiner.trial(
        f"{counted(count, 'packet')} a CPE",
        lambda program, cpe: program.exchange(cpe, list(data[cpe.id])),
    )
    for cpe, returned in enumerate(trial.returned):
        found = Counter(as_packets(returned, f"CPE {cpe}"))
        for neighbor in _neighbors(cpe):
            if missing := Counter(data[neighbor]) - found:
                lack = counted(missing.total(), "packet")
                raise Mistake(f"CPE {cpe} lacks {lack} of its neighbour, CPE {neighbor}.")
        if extra := found.total() - count * len(_neighbors(cpe)):
            raise Mistake(f"CPE {cpe} returned {counted(extra, 'packet')} too many.")
    return trial.cycles


def _neighbors(cpe: int) -> list[int]:
    return [
        other
        for other in range(CPES)
        if max(abs(other // COLS - cpe // COLS), abs(other % COLS - cpe % COLS)) == 1
    ]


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
        "chromosome. Each CPE must return all its neighbours' packets, and no others."
    ),
    hint=(
        "Only `swap` need change. Never put more than the buffers hold before you get: send one "
        "packet to each place, and then take one for each."
    ),
    mark=_mark,
    intended_faults=(Deadlock,),
    max_lines=1_500_000,
)
