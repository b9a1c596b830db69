"""Lesson 5. The limit leaves room for a barrier or two, but not for taking turns."""

from typing import Any

from swsim.lessons.answers import expect_bytes
from swsim.lessons.inputs import COLS, CPES, distinct_packets, repeating_packets
from swsim.lessons.lesson import Lesson
from swsim.lessons.submission import Submission
from swsim.lessons.trials import Examiner, Trial

_LIMIT_CYCLES = 60
_SOURCES = {cpe: cpe - COLS - 1 for cpe in range(COLS, CPES) if cpe % COLS}


def _mark(submission: Submission) -> str:
    examiner = Examiner.of_python(submission, shift=("cpe", "mine"))
    trials = [
        _trial("different bytes on every CPE", distinct_packets(examiner.random, CPES)),
        _trial("zeros, and equal bytes, on some CPEs", repeating_packets(examiner.random, CPES)),
    ]
    cycles = max(examiner.run(trial, _LIMIT_CYCLES) for trial in trials)
    return f"{len(_SOURCES)} CPEs have their diagonal neighbour's bytes in {cycles} cycles."


def _trial(case: str, data: list[bytes]) -> Trial:
    def judge(cpe: int, returned: Any) -> None:
        if (source := _SOURCES.get(cpe)) is not None:
            meaning = f"the bytes of CPE {source}"
            expect_bytes(f"CPE {cpe} returned", returned, data[source], meaning)

    return Trial(case, lambda program, cpe: program.shift(cpe, data[cpe.id]), judge)


LESSON = Lesson(
    number=5,
    name="diagonals",
    title="Diagonals",
    idea=(
        "The buses run only along rows and columns, and nothing routes a packet. To reach any "
        "other CPE, the program of a CPE at a corner between the two must get the packet and "
        "put it again. It relays."
    ),
    question="At which cycle does CPE 9 have the packet? Whom does `src` name: CPE 0 or CPE 1?",
    answer=(
        "At cycle 20, after two flights. `src` still names CPE 0, because the relay passes the "
        "bytes on unchanged. The hardware never reads the header."
    ),
    exercise=(
        "Make `shift` serve every CPE that has a neighbour one row up and one column left, "
        "within 60 cycles."
    ),
    hint=(
        "Most CPEs play all three parts in turn: send right, pass down what came from the left, "
        "get from above. At the edges, skip each put that has no target and each get that has "
        "no sender."
    ),
    mark=_mark,
)
