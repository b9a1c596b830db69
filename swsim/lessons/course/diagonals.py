"""Lesson 5. The limit leaves room for a barrier or two, but not for taking turns."""

from swsim.lessons.lesson import Lesson
from swsim.lessons.submission import Submission
from swsim.lessons.trials import COLS, CPES, Examiner

_LIMIT_CYCLES = 60


def _mark(submission: Submission) -> str:
    examiner = Examiner(submission, shift=("cpe", "mine"))
    data = [examiner.random.randbytes(32) for _ in range(CPES)]
    trial = examiner.trial(
        "different bytes on every CPE", lambda program, cpe: program.shift(cpe, data[cpe.id])
    )
    targets = [cpe for cpe in range(COLS, CPES) if cpe % COLS]
    for target in targets:
        source = target - COLS - 1
        trial.expect_bytes(target, data[source], f"the bytes of CPE {source}")
    trial.expect_within(_LIMIT_CYCLES)
    return f"{len(targets)} CPEs have their diagonal neighbour's bytes in {trial.cycles} cycles."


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
