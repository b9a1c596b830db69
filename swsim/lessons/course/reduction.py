"""Lesson 7. The best is tried in every row and every column, and then in ties."""

from contextlib import suppress

from swsim.lessons.lesson import Lesson
from swsim.lessons.submission import Mistake, Submission
from swsim.lessons.trials import CPES, Examiner, short_repr

_LIMIT_CYCLES = 100
_WINNERS = ((43,), (0,), (63,), (14,), (17,), (28,), (37,), (50,), (22, 41, 47), (9, 12, 57))


def _mark(submission: Submission) -> str:
    examiner = Examiner(submission, find_best=("cpe", "fitness"))
    cycles = max(_try(examiner, winners) for winners in _WINNERS)
    return f"All {CPES} CPEs know the best in {cycles} cycles."


def _try(examiner: Examiner, winners: tuple[int, ...]) -> int:
    # Quarters are exact in float32 too, should a solution pack them so.
    best = examiner.random.randrange(-400, 400) / 4
    fitness = [
        best if cpe in winners else best + examiner.random.randrange(1, 400) / 4
        for cpe in range(CPES)
    ]
    trial = examiner.trial(
        f"the best fitness on CPE {' and CPE '.join(map(str, winners))}",
        lambda program, cpe: program.find_best(cpe, fitness[cpe.id]),
    )
    wanted = best, min(winners)
    for cpe, returned in enumerate(trial.returned):
        with suppress(TypeError, ValueError):
            if tuple(returned) == wanted:
                continue
        raise Mistake(f"CPE {cpe} returned {short_repr(returned)}, not {wanted}.")
    trial.expect_within(_LIMIT_CYCLES)
    return trial.cycles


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
