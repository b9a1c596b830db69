"""Lesson 4. The senders are the marking's own, so a solution cannot make them take turns."""

from collections.abc import Mapping
from types import SimpleNamespace
from typing import Any

from swsim.lessons.lesson import Lesson
from swsim.lessons.submission import Mistake, Submission
from swsim.lessons.trials import Examiner, as_bytes, short_repr
from swsim.runtime.python.cpe import Cpe
from swsim.runtime.python.packet import DATA_BYTES, Packet

_RECEIVER = 1
# The senders, the bytes of each text, and whether its pieces are shuffled.
_CASES = (((0, 2), 60, False), ((0, 2), 60, True), ((7, 0, 4), 96, True), ((5, 3), 101, True))


def _mark(submission: Submission) -> str:
    examiner = Examiner(submission, receive=("cpe", "senders", "size_bytes"))
    for case in _CASES:
        _try(examiner, *case)
    return "Every text was rebuilt, in whatever order its pieces came."


def _try(examiner: Examiner, senders: tuple[int, ...], size_bytes: int, shuffles: bool) -> None:
    texts = {sender: bytes(examiner.random.choices(b"abcxyz", k=size_bytes)) for sender in senders}

    async def part(program: SimpleNamespace, cpe: Cpe) -> Any:
        if cpe.id in senders:
            offsets = list(range(0, size_bytes, DATA_BYTES))
            if shuffles:
                examiner.random.shuffle(offsets)
            for offset in offsets:
                piece = texts[cpe.id][offset : offset + DATA_BYTES]
                packet = Packet(
                    data=piece, respos=offset, src=cpe.id, dst=_RECEIVER, cva=len(piece)
                )
                await cpe.compute(examiner.random.randrange(12))
                await cpe.put_row(packet, to_col=_RECEIVER)
        if cpe.id == _RECEIVER:
            return await program.receive(cpe, list(senders), size_bytes)
        return None

    order = "out of order" if shuffles else "in order"
    case = f"senders {list(senders)}, each with {size_bytes} bytes in pieces {order}"
    returned = examiner.trial(case, part).returned[_RECEIVER]
    if not isinstance(returned, Mapping):
        raise Mistake(f"`receive` returned {short_repr(returned)}, not a dict of texts by sender.")
    for sender, text in texts.items():
        found = as_bytes(returned.get(sender)) or b""
        if len(found) != size_bytes:
            raise Mistake(f"The text of CPE {sender} has {len(found)} bytes, not {size_bytes}.")
        if found != text:
            place = next(place for place in range(size_bytes) if found[place] != text[place])
            raise Mistake(f"The text of CPE {sender} is wrong from byte {place} on.")


LESSON = Lesson(
    number=4,
    name="senders",
    title="Who sent this?",
    idea=(
        "All the CPEs of a row send into the same receive slots, and a get returns the oldest "
        "packet with no word of its sender. If the receiver needs to know, the packet must say. "
        "That is what `src` and `respos` are for."
    ),
    question=(
        "`receive` takes the first 3 packets to be from CPE 0, and the next 3 from CPE 2. "
        "What text does it print for CPE 0?"
    ),
    answer=(
        "A mixture: a, X, b. The bus serves the oldest put first, so the two streams "
        "interleave. Nothing faults, and the data is simply wrong."
    ),
    exercise=(
        "Make `receive` rebuild every text. The check brings its own senders, which pause at "
        "random and may send their pieces in any order."
    ),
    hint=(
        "Count the packets, but assume nothing from the count. `packet.src` says whose text a "
        "piece is, `packet.respos` where it goes, and `packet.cva` how long it is."
    ),
    mark=_mark,
)
