"""Lesson 12. A solution must be proved, so one that only makes a failure rarer does not pass."""

from collections.abc import Callable
from random import Random
from typing import Any

from swkit.inputs.units import counted
from swsim.lessons.answers import expect_packets, short_repr
from swsim.lessons.inputs import COLS, CPES, distinct_packets, repeating_packets
from swsim.lessons.lesson import Lesson
from swsim.lessons.submission import Mistake, Submission
from swsim.lessons.trials import Examiner, Trial
from swsim.runtime.python.cpe import Cpe

_TIMED_PACKETS, _MOST_PACKETS, _LIMIT_CYCLES = 16, 40, 600


def _mark(submission: Submission) -> str:
    examiner = Examiner.of_python(submission, trade=("cpe", "mine"), collect=("cpe", "report"))
    random = examiner.random
    timed = _trial(random, _TIMED_PACKETS)
    others = [
        _trial(random, 1),
        _trial(random, random.choice((3, 5, 7))),
        _trial(random, random.choice((23, 29, 31, 37))),
        _trial(random, _MOST_PACKETS, repeating_packets),
    ]
    for trial in (timed, *others):
        examiner.run(trial)
    # A proof holds for one input, and a solution may treat a few packets otherwise than many.
    for trial in (timed, *others[:2]):
        examiner.check(trial, needs_proof=True)
    cycles = examiner.run(timed, _LIMIT_CYCLES)
    return f"Proved for every timing. With {_TIMED_PACKETS} packets it takes {cycles} cycles."


def _trial(
    random: Random, count: int, draw: Callable[[Random, int], list[bytes]] = distinct_packets
) -> Trial:
    data, reports = [draw(random, count) for _ in range(CPES)], draw(random, CPES)

    async def part(program: Any, cpe: Cpe) -> Any:
        traded = await program.trade(cpe, list(data[cpe.id]))
        return traded, await program.collect(cpe, reports[cpe.id])

    def judge(cpe: int, returned: Any) -> None:
        traded, collected = returned
        subject = f"On CPE {cpe}, `trade` returned"
        if not (isinstance(traded, tuple | list) and len(traded) == 2):
            raise Mistake(f"{subject} {short_repr(traded)}, not a pair of lists.")
        for side, step, packets in zip(("left", "right"), (-1, 1), traded, strict=True):
            wanted = data[cpe + step] if 0 <= cpe % COLS + step < COLS else []
            expect_packets(subject, packets, wanted, f"as sent from the {side}")
        if cpe < COLS:
            subject = f"On CPE {cpe}, `collect` returned"
            expect_packets(subject, collected, reports[cpe::COLS], "as in its column, from the top")

    kind = ", with repeats and zeros" if draw is repeating_packets else ""
    return Trial(f"{counted(count, 'packet')} a CPE{kind}", part, judge)


LESSON = Lesson(
    number=12,
    name="luck",
    title="Right by luck",
    idea=(
        "A run shows one timing, and the chip may have another. If two CPEs can each be next to "
        "fill one receive buffer, they race, and a few cycles decide the order. `swsim check` "
        "finds every race. With none, it has proved that all timings end alike."
    ),
    question=(
        "This program has no barrier, and its packets have no header. Does CPE 6 print the right "
        "ids? Would it in every timing?"
    ),
    answer=(
        "It prints the right ids, but by luck. All the CPEs start in one cycle and keep in step, "
        "so each race happens to go the right way. Run `swsim check` on the program to see one go "
        "the other way."
    ),
    exercise=(
        "Mend `trade` and `collect`, so that `swsim check` proves them for anything from 1 to 40 "
        "packets. With 16, the two must take at most 600 cycles together."
    ),
    hint=(
        "A pause only moves a race. Let each buffer have one sender at a time: a barrier can hold "
        "the second back until the first one's packets are taken, and so can a packet that asks "
        "for its turn."
    ),
    mark=_mark,
)
