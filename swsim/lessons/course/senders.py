"""Lesson 4. The senders are the marking's own, so a solution cannot make them take turns."""

from collections.abc import Mapping, Sequence
from typing import Any

from swsim.lessons.answers import expect_bytes, short_repr
from swsim.lessons.inputs import COLS, text_of
from swsim.lessons.lesson import Lesson
from swsim.lessons.quoting import unquoted
from swsim.lessons.submission import Mistake, Submission
from swsim.lessons.trials import Examiner, Trial
from swsim.runtime.python.cpe import Cpe
from swsim.runtime.python.packet import DATA_BYTES, Packet

_RECEIVER = 1
_OTHERS = [cpe for cpe in range(COLS) if cpe != _RECEIVER]


def _mark(submission: Submission) -> str:
    examiner = Examiner.of_python(submission, receive=("cpe", "senders", "size_bytes"))
    random = examiner.random

    def uneven(least: int, most: int) -> int:
        return DATA_BYTES * random.randint(least, most) + random.randrange(1, DATA_BYTES)

    trials = [
        _trial(examiner, (0, 2), 60, shuffles=False),
        _trial(examiner, (0, 2), 60),
        _trial(examiner, (7, 0, 4), 96),
        _trial(examiner, random.sample(_OTHERS, 1), uneven(11, 20)),
        _trial(examiner, random.sample(_OTHERS, len(_OTHERS)), uneven(0, 0)),
        _trial(examiner, random.sample(_OTHERS, 2), uneven(4, 8), repeats=True),
        _trial(examiner, random.sample(_OTHERS, random.randint(3, 6)), uneven(2, 4)),
    ]
    for trial in trials:
        examiner.run(trial)
    examiner.check(trials[-1])
    return "Every text was rebuilt, in whatever order its pieces came."


def _trial(
    examiner: Examiner,
    senders: Sequence[int],
    size_bytes: int,
    shuffles: bool = True,
    repeats: bool = False,
) -> Trial:
    random = examiner.random
    texts = {sender: text_of(random, size_bytes) for sender in senders}
    if repeats:
        texts = dict.fromkeys(senders, (text_of(random, DATA_BYTES) * size_bytes)[:size_bytes])
    # All is drawn here, so that every run of the trial is the same.
    offsets = {sender: list(range(0, size_bytes, DATA_BYTES)) for sender in senders}
    for each in offsets.values() if shuffles else ():
        random.shuffle(each)
    pauses = {(sender, at): random.randrange(12) for sender in senders for at in offsets[sender]}

    @unquoted
    async def send(cpe: Cpe) -> None:
        for offset in offsets[cpe.id]:
            piece = texts[cpe.id][offset : offset + DATA_BYTES]
            packet = Packet(data=piece, respos=offset, src=cpe.id, dst=_RECEIVER, cva=len(piece))
            await cpe.compute(pauses[cpe.id, offset])
            await cpe.put_row(packet, to_col=_RECEIVER)

    async def part(program: Any, cpe: Cpe) -> Any:
        if cpe.id == _RECEIVER:
            return await program.receive(cpe, list(senders), size_bytes)
        return await send(cpe) if cpe.id in senders else None

    def judge(cpe: int, returned: Any) -> None:
        if cpe == _RECEIVER:
            _expect_texts(returned, texts)

    pieces = f"{'equal ' if repeats else ''}pieces {'out of order' if shuffles else 'in order'}"
    return Trial(f"senders {list(senders)}, each with {size_bytes} bytes in {pieces}", part, judge)


def _expect_texts(returned: object, texts: Mapping[int, bytes]) -> None:
    if not isinstance(returned, Mapping):
        raise Mistake(f"`receive` returned {short_repr(returned)}, not a dict of texts by sender.")
    for sender, text in texts.items():
        if sender not in returned:
            raise Mistake(
                f"`receive` returned no text for CPE {sender}. Its keys are "
                f"{short_repr(list(returned))}, and should be the ids {list(texts)}."
            )
        expect_bytes(f"The text of CPE {sender} is", returned[sender], text, "what it sent")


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
