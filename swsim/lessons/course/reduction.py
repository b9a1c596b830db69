"""Lesson 7. The best is tried in every row and every column, and then in ties."""

from contextlib import suppress
from numbers import Real
from typing import Any

from swsim.lessons.answers import short_repr
from swsim.lessons.inputs import COLS, CORNERS, CPES, neighbors, one_in_each_line
from swsim.lessons.lesson import Lesson
from swsim.lessons.submission import Mistake, Submission
from swsim.lessons.trials import Examiner, Trial

_LIMIT_CYCLES = 100
_WINNERS = ((43,), *((corner,) for corner in CORNERS), (22, 41, 47), (9, 12, 57))
_INTERIOR = tuple(cpe for cpe in range(CPES) if len(neighbors(cpe)) == 8)
# As large as real objectives get, so above a careless stand-in for "none yet". Like quarters, its
# multiples are exact in float32, should a solution pack them so.
_HUGE = 2.0**40


def _mark(submission: Submission) -> str:
    examiner = Examiner.of_python(submission, find_best=("cpe", "fitness"))
    random = examiner.random
    row, col = random.randrange(0, CPES, COLS), random.randrange(COLS)
    places = [
        *_WINNERS,
        *((cpe,) for cpe in one_in_each_line(random)),
        tuple(sorted(random.sample(range(row, row + COLS), 3))),
        tuple(sorted(random.sample(range(col, CPES, COLS), 3))),
    ]
    trials = [
        *(_trial(examiner, winners, random.randrange(-400, 400) / 4) for winners in places),
        *(_trial(examiner, (random.randrange(CPES),), best) for best in (0.0, -0.25, 0.25)),
        _trial(examiner, (random.randrange(CPES),), _HUGE, step=_HUGE),
        _trial(examiner, tuple(range(CPES)), 1.0),
        _trial(examiner, _INTERIOR, 2.0),
    ]
    cycles = max(examiner.run(trial, _LIMIT_CYCLES) for trial in trials)
    mark = f"All {CPES} CPEs know the best in {cycles} cycles."
    try:
        # With so many in a tie, a solution that trusts the order of arrival is wrong in any other.
        examiner.check(trials[-1])
    except Mistake as luck:  # This exercise asks nothing of other timings.
        return f"{mark}\nLesson 12 would not pass it. {str(luck).splitlines()[0]}"
    return mark


def _trial(examiner: Examiner, winners: tuple[int, ...], best: float, step: float = 0.25) -> Trial:
    fitness = [
        best if cpe in winners else best + step * examiner.random.randrange(1, 400)
        for cpe in range(CPES)
    ]
    owners = f"CPE {' and CPE '.join(map(str, winners))}"
    if len(winners) > COLS:
        owners = f"{len(winners)} CPEs, from CPE {winners[0]} on"
    return Trial(
        f"the best fitness, {best:g}, on {owners}",
        lambda program, cpe: program.find_best(cpe, fitness[cpe.id]),
        lambda cpe, returned: _expect_pair(cpe, returned, (best, min(winners))),
    )


def _expect_pair(cpe: int, returned: Any, wanted: tuple[float, int]) -> None:
    slip = " Return a pair of numbers: the fitness, and then the id."
    if isinstance(returned, bytes | bytearray):
        slip = " Those are still bytes: unpack them."
    else:
        with suppress(TypeError, ValueError):
            fitness, owner = returned
            if (fitness, owner) == wanted:
                return
            if (owner, fitness) == wanted:
                slip = " The fitness comes first, and then the id."
            elif isinstance(fitness, Real) and isinstance(owner, Real):
                slip = ""
    raise Mistake(f"CPE {cpe} returned {short_repr(returned)}, not {wanted}.{slip}")


LESSON = Lesson(
    number=7,
    name="reduction",
    title="Reductions",
    idea=(
        "A reduction combines one value from every CPE: here, the best of 64. Its time is set "
        "not by the number of packets, but by the longest chain of packets that each wait for "
        "the one before. Comparisons are free in this lesson."
    ),
    question="The program sends 63 packets, and each flies for 10 cycles. When is CPE 0 done?",
    answer=(
        "At cycle 140. The rows work at the same time, so the longest chain is 7 hops along a "
        "row and 7 up the column. CPE 63 is done at once, and knows only its own fitness."
    ),
    exercise=(
        "Have all 64 CPEs return the best fitness and its CPE's id, within 100 cycles. A tie "
        "goes to the lowest id."
    ),
    hint=(
        "A packet reaches any CPE of its row in one hop, so nobody need pass it along. Let one "
        "CPE get from its whole row. Lesson 3 takes the answer back to everyone."
    ),
    mark=_mark,
)
