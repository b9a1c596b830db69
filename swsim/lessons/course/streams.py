"""Lesson 2. Skipping the work would meet the limit too, so the work is counted."""

from collections import Counter
from types import SimpleNamespace
from typing import Any

from swsim.lessons.lesson import Lesson
from swsim.lessons.submission import Mistake, Submission
from swsim.lessons.trials import Examiner, as_packets
from swsim.records.events import Event, Span
from swsim.runtime.python.cpe import Cpe

_PACKETS, _WORK_CYCLES, _LIMIT_CYCLES = 16, 100, 160


def _mark(submission: Submission) -> str:
    examiner = Examiner(submission, send=("cpe", "packets"), receive=("cpe", "count"))
    packets = [examiner.random.randbytes(32) for _ in range(_PACKETS)]
    work_cycles: Counter[int | None] = Counter()

    async def part(program: SimpleNamespace, cpe: Cpe) -> Any:
        if cpe.id == 0:
            await program.send(cpe, list(packets))
        return await program.receive(cpe, _PACKETS) if cpe.id == 1 else None

    def count_work(event: Event) -> None:
        if isinstance(event, Span) and event.action == "compute":
            work_cycles[event.core.cpe] += event.end - event.start

    trial = examiner.trial(f"{_PACKETS} packets of random bytes", part, count_work)
    if as_packets(trial.returned[1], "`receive`") != packets:
        raise Mistake(f"`receive` should return all {_PACKETS} packets, in the order sent.")
    for cpe in (0, 1):
        if work_cycles[cpe] < _WORK_CYCLES:
            raise Mistake(f"CPE {cpe} did {work_cycles[cpe]} of its {_WORK_CYCLES} cycles of work.")
    trial.expect_within(_LIMIT_CYCLES)
    return f"Both CPEs finish in {trial.cycles} cycles, with all their work done."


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
