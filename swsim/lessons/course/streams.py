"""Lesson 2. Skipping the work would meet the limit too, so the work is counted."""

from collections import Counter
from typing import Any

from swsim.lessons.answers import expect_packets
from swsim.lessons.inputs import distinct_packets, repeating_packets
from swsim.lessons.lesson import Lesson
from swsim.lessons.submission import Mistake, Submission
from swsim.lessons.trials import Examiner, Trial
from swsim.records.events import Event, Span
from swsim.runtime.python.cpe import Cpe

# The exercise names the number of packets, so only their bytes vary.
_PACKETS, _WORK_CYCLES, _LIMIT_CYCLES = 16, 100, 160


def _mark(submission: Submission) -> str:
    examiner = Examiner.of_python(submission, send=("cpe", "packets"), receive=("cpe", "count"))
    cycles = max(
        _try(examiner, "of random bytes", distinct_packets(examiner.random, _PACKETS)),
        _try(examiner, "with repeats and zeros", repeating_packets(examiner.random, _PACKETS)),
    )
    return f"Both CPEs finish in {cycles} cycles, with all their work done."


def _try(examiner: Examiner, kind: str, packets: list[bytes]) -> int:
    work_cycles: Counter[int | None] = Counter()

    async def part(program: Any, cpe: Cpe) -> Any:
        if cpe.id == 0:
            return await program.send(cpe, list(packets))
        return await program.receive(cpe, _PACKETS) if cpe.id == 1 else None

    def judge(cpe: int, returned: Any) -> None:
        if cpe == 1:
            expect_packets("`receive` returned", returned, packets, "in the order sent")

    def count_work(event: Event) -> None:
        if isinstance(event, Span) and event.action == "compute":
            work_cycles[event.core.cpe] += event.end - event.start

    trial = Trial(f"{_PACKETS} packets {kind}", part, judge)
    cycles = examiner.run(trial, _LIMIT_CYCLES, count_work)
    for cpe in (0, 1):
        if work_cycles[cpe] < _WORK_CYCLES:
            raise Mistake(f"CPE {cpe} did {work_cycles[cpe]} of its {_WORK_CYCLES} cycles of work.")
    return cycles


LESSON = Lesson(
    number=2,
    name="streams",
    title="Streams and full buffers",
    idea=(
        "On each bus a CPE has 4 send slots and 6 receive slots. A packet leaves only when its "
        "target has a slot for it, and a put stalls while the send slots are full. So a busy "
        "receiver holds its sender up: this is back-pressure."
    ),
    question=(
        "CPE 1 works for 100 cycles before its first get. "
        "How many of the 16 puts can CPE 0 finish meanwhile?"
    ),
    answer=(
        "10: there are 6 packets in the receive slots and 4 in the send slots. The next put "
        "stalls until a get makes room, so CPE 0 starts its own work late."
    ),
    exercise=(
        "Have both CPEs finish within 160 cycles. Each must still compute for 100 cycles, and "
        "`receive` must return all 16 packets in order."
    ),
    hint=(
        "CPE 0 waits while CPE 1 works, and then works alone. "
        "Can both work at the same time, and both stream at the same time?"
    ),
    mark=_mark,
)
