"""Marking the exchange with eight neighbours, which one lesson asks in Python and one in C."""

from collections import Counter
from collections.abc import Awaitable, Callable
from random import Random
from typing import Any, Final

from swkit.inputs.units import counted
from swsim.lessons.answers import packets_in
from swsim.lessons.inputs import CPES, distinct_packets, neighbors, repeating_packets
from swsim.lessons.submission import Mistake
from swsim.lessons.trials import Examiner, Trial
from swsim.records.events import Event, PacketTaken
from swsim.runtime.python.cpe import Cpe

Exchange = Callable[[Any, Cpe, list[bytes]], Awaitable[Any]]
"""Calls the student's program on one CPE with its packets, and gives those that came."""

MOST_PACKETS: Final = 75
# A prime leaves a remainder in batches of any smaller size.
_SMALL_PRIMES: Final = (7, 11, 13)
# `check` runs many times, so few packets; but enough for a row to fill the buffers both ways.
_CHECKED_PACKETS: Final = 23


def mark_exchange(examiner: Examiner, exchange: Exchange) -> int:
    """The cycles for `MOST_PACKETS`. Raises `Mistake`, or the fault, for a wrong solution."""
    random = examiner.random
    _try_watching_the_buses(examiner, _trial(random, exchange, 1))
    for count in (2, random.choice((4, 8)), random.choice(_SMALL_PRIMES)):
        examiner.run(_trial(random, exchange, count))
    examiner.run(_trial(random, exchange, random.choice((3, 6, 9)), repeats=True))
    examiner.run(checked := _trial(random, exchange, _CHECKED_PACKETS))
    cycles = examiner.run(_trial(random, exchange, MOST_PACKETS))
    examiner.check(checked)
    return cycles


def _try_watching_the_buses(examiner: Examiner, trial: Trial) -> None:
    """Its packets could also travel through main memory."""
    events: list[Event] = []
    examiner.run(trial, observer=events.append)
    gets = Counter(event.target.cpe for event in events if isinstance(event, PacketTaken))
    for cpe in range(CPES):
        if gets[cpe] < len(neighbors(cpe)):
            raise Mistake(
                f"CPE {cpe} has {len(neighbors(cpe))} packets, but got {gets[cpe]} from the buses. "
                "Send them all by puts and gets."
            )


def _trial(random: Random, exchange: Exchange, count: int, repeats: bool = False) -> Trial:
    draw = repeating_packets if repeats else distinct_packets
    data = [draw(random, count) for _ in range(CPES)]

    def judge(cpe: int, returned: Any) -> None:
        left = Counter(packets_in(f"CPE {cpe} returned", returned))
        for neighbor in neighbors(cpe):
            sent = Counter(data[neighbor])
            if missing := sent - left:
                lack = counted(missing.total(), "packet")
                advice = " Equal packets all count." if repeats else ""
                raise Mistake(f"CPE {cpe} lacks {lack} of its neighbour, CPE {neighbor}.{advice}")
            left -= sent
        if left:
            raise Mistake(f"CPE {cpe} returned {counted(left.total(), 'packet')} too many.")

    case = f"{counted(count, 'packet')} a CPE{', with repeats and zeros' if repeats else ''}"
    return Trial(case, lambda program, cpe: exchange(program, cpe, list(data[cpe.id])), judge)
