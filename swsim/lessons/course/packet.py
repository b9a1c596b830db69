"""Lesson 1. Its texts have zeros of their own, so only `cva` tells them from the padding."""

from collections.abc import Iterator
from random import Random
from typing import Any

from swsim.lessons.answers import expect_bytes
from swsim.lessons.inputs import COLS, ROWS, text_of
from swsim.lessons.lesson import Lesson
from swsim.lessons.submission import Mistake, Submission
from swsim.lessons.trials import Examiner, Trial
from swsim.records.events import Event, PacketSent
from swsim.runtime.python.packet import DATA_BYTES, Packet

_CASES = (
    (0, 1, b"hello"),
    (0, 40, b"down a column"),
    (61, 5, b"all 24 bytes are needed."),
    (23, 17, b"ends in zeros\0\0"),
    (18, 26, b"\0"),
    (7, 0, b" to CPE 0 "),
)


def _mark(submission: Submission) -> str:
    examiner = Examiner.of_python(submission, deliver=("cpe", "source", "target", "text"))
    cycles = max(_try(examiner, *case) for case in (*_CASES, *_drawn(examiner.random)))
    return f"Every text arrived, along a row or a column, within {cycles} cycles."


def _drawn(random: Random) -> Iterator[tuple[int, int, bytes]]:
    """Both ways between two CPEs of a row, and of a column: near, and at any distance."""
    row, col = random.randrange(ROWS - 1), random.randrange(COLS - 1)
    first = row * COLS + col
    pairs = [
        (first, first + 1),
        (first, first + COLS),
        random.sample(range(row * COLS, (row + 1) * COLS), 2),
        random.sample(range(col, ROWS * COLS, COLS), 2),
    ]
    for one, other in pairs:
        yield one, other, text_of(random, random.randint(1, DATA_BYTES))
        yield other, one, text_of(random, random.randint(1, DATA_BYTES))


def _try(examiner: Examiner, source: int, target: int, text: bytes) -> int:
    def judge(cpe: int, returned: Any) -> None:
        if cpe == target:
            expect_bytes(f"CPE {cpe} returned", returned, text, "exactly that text")

    trial = Trial(
        f"{text!r} from CPE {source} to CPE {target}",
        lambda program, cpe: program.deliver(
            cpe, source, target, text if cpe.id == source else b""
        ),
        judge,
    )
    events: list[Event] = []
    cycles = examiner.run(trial, observer=events.append)
    sent = [Packet.unpack(event.data) for event in events if isinstance(event, PacketSent)]
    if len(sent) != 1:
        raise Mistake(f"The text should travel in one packet, and {len(sent)} were sent.")
    for field, wanted in {"respos": 0, "src": source, "dst": target, "cva": len(text)}.items():
        if (found := getattr(sent[0], field)) != wanted:
            raise Mistake(f"The packet's header says {field}={found}, and should say {wanted}.")
    expect_bytes("The packet's valid data is", sent[0].data[: len(text)], text, "that text")
    return cycles


LESSON = Lesson(
    number=1,
    name="packet",
    title="One packet",
    idea=(
        "A CPE can put 256 bits straight into a buffer of any CPE in its row or its column. "
        "The put takes 1 cycle, and the packet flies for 10 from the start of the put. "
        "A get waits until a packet is there."
    ),
    question=(
        "At which cycle is the sender done, and at which the receiver? "
        "How many bytes does the receiver return?"
    ),
    answer=(
        "The sender is done at cycle 1, since a put does not wait for the get. The receiver "
        "stalls until cycle 10. It returns 24 bytes: a packet is always whole, and only `cva` "
        "says that 5 of them count."
    ),
    exercise=(
        "Make `deliver` work for two CPEs of one column as well as of one row. Send one `Packet` "
        "with a true header, and return the text without its padding."
    ),
    hint=(
        "`divmod(target, cpe.cols)` gives a CPE's row and column. `put_col` takes a row, not an "
        "id, and pairs with `get_col`. A text may end in zeros, so cut it with `packet.cva`."
    ),
    mark=_mark,
)
