"""Lesson 3. The limit is two broadcasts, which no schedule of plain puts can meet."""

from swsim.lessons.answers import expect_bytes
from swsim.lessons.inputs import CORNERS, CPES, ODD_PACKETS, distinct_packets, one_in_each_line
from swsim.lessons.lesson import Lesson
from swsim.lessons.submission import Submission
from swsim.lessons.trials import Examiner, Trial

_FIRST_ROOT, _LIMIT_CYCLES = 18, 28


def _mark(submission: Submission) -> str:
    examiner = Examiner.of_python(submission, spread=("cpe", "root", "data"))
    roots = [_FIRST_ROOT, *CORNERS, *one_in_each_line(examiner.random)]
    data = [*distinct_packets(examiner.random, len(roots) - len(ODD_PACKETS)), *ODD_PACKETS]
    cycles = max(_try(examiner, *case) for case in zip(roots, data, strict=True))
    return f"All {CPES} CPEs have the data in {cycles} cycles, wherever the root is."


def _try(examiner: Examiner, root: int, data: bytes) -> int:
    trial = Trial(
        f"the root at CPE {root}" + (f", with {ODD_PACKETS[data]}" if data in ODD_PACKETS else ""),
        lambda program, cpe: program.spread(cpe, root, data if cpe.id == root else b""),
        lambda cpe, value: expect_bytes(f"CPE {cpe} returned", value, data, "the root's data"),
    )
    return examiner.run(trial, _LIMIT_CYCLES)


LESSON = Lesson(
    number=3,
    name="broadcast",
    title="Broadcast",
    idea=(
        "A broadcast is one put that reaches every other CPE of a row, or of a column, in 14 "
        "cycles. Each of them must get it. Every row and every column has a bus of its own, so "
        "they can all carry a broadcast at once."
    ),
    question=(
        "Which CPEs get the news, and when? Does CPE 23, at the end of the row, get it later "
        "than CPE 19, beside the root?"
    ),
    answer=(
        "The other 7 CPEs of the root's row, all at cycle 14: distance costs nothing. The root "
        "gets no copy, and is done at cycle 1."
    ),
    exercise="Make `spread` reach all 64 CPEs within 28 cycles, from any root.",
    hint=(
        "After the first step, every column has one CPE that knows. The root is one of them. "
        "What can each do with `broadcast_col`, and who must call `get_col`?"
    ),
    mark=_mark,
)
