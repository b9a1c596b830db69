"""Lesson 10. The marking calls `exchange` itself, on packets that are already in the LDM."""

from typing import Any

import numpy as np

from swsim.hardware.regbus import PACKET_BYTES
from swsim.lessons.exchanges import MOST_PACKETS, mark_exchange
from swsim.lessons.lesson import Lesson
from swsim.lessons.quoting import unquoted
from swsim.lessons.submission import Mistake, Submission
from swsim.lessons.trials import MAX_ROUTINE_CYCLES, Examiner
from swsim.records.events import Site
from swsim.records.faults import quote
from swsim.running import run
from swsim.runtime.athread.program import CProgram
from swsim.runtime.python.cpe import Cpe

_HOST = "exchange_host.c"
_PROTOTYPE = "int exchange(const int256 *mine, int count, int256 *received)"
_MOST_NEIGHBORS, _UNWRITTEN = 8, 0xA5


def _simulate(submission: Submission) -> None:
    program = CProgram(submission.file.with_name(_HOST), submission.file)
    result = run(program, max_cycles=MAX_ROUTINE_CYCLES, trace=submission.trace or False)
    for warning in result.warnings:
        print(f"Warning on {warning.core}: {warning.message}")
        print(f"  {quote(Site(warning.file, warning.line))}")


def _mark(submission: Submission) -> str:
    cycles = mark_exchange(Examiner.of_routine(submission, "exchange", _PROTOTYPE), _exchange)
    return f"Every CPE has its neighbours' packets. {MOST_PACKETS} a CPE take {cycles:,} cycles."


@unquoted
async def _exchange(routine: Any, cpe: Cpe, packets: list[bytes]) -> Any:
    room = _MOST_NEIGHBORS * len(packets)
    mine = cpe.ldm.alloc((len(packets), PACKET_BYTES), np.uint8)
    received = cpe.ldm.alloc((room + 1, PACKET_BYTES), np.uint8)
    mine[:] = np.frombuffer(b"".join(packets), np.uint8).reshape(mine.shape)
    received[:] = _UNWRITTEN
    total = await cpe.call(routine, mine, len(packets), received)
    if (received[room] != _UNWRITTEN).any():
        raise Mistake(f"CPE {cpe.id} wrote past the end of `received`, which holds {room} packets.")
    if total not in range(room + 1):
        raise Mistake(
            f"CPE {cpe.id} returned {total}, which is not a number of packets from 0 to {room}."
        )
    return received[: int(total)]


LESSON = Lesson(
    number=10,
    name="exchange",
    title="The exchange in C",
    idea=(
        "On the chip a kernel is C. A packet is one vector register, `simd_putr` and `simd_getr` "
        "are one instruction each, and the buses follow the rules that you know. But now nothing "
        "is free: every load, store, test and branch around them takes time."
    ),
    question=(
        "A bus can carry a packet every 2.33 cycles, and each of the two shifts sends 75. That "
        "makes 350 cycles. How long does `exchange` take, and what sets its pace?"
    ),
    answer=(
        "2,276 cycles, or 15 a packet. The loop sets the pace, and not the bus: for each packet it "
        "loads, puts, gets, stores, counts and branches, and a taken branch alone loses 4 cycles."
    ),
    exercise=(
        "Make `exchange` bring each CPE, over the buses, the packets of all its neighbours and no "
        "others, for any `count` from 1 to 75. It must also work if some CPEs are late."
    ),
    hint=(
        "Write `shift_col` with `simd_putc`, `simd_getc`, `_ROW` and `COL_SCOPE`, and keep the "
        "barrier. What came along the row is diagonal to the CPEs above and below, so send it on "
        "as well as `mine`."
    ),
    mark=_mark,
    simulate=_simulate,
    suffix=".c",
    companions=(_HOST,),
)
