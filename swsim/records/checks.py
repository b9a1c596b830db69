"""What `swsim check` gives."""

from typing import Final, Literal

from pydantic import Field

from swkit.storage.results import Record
from swsim.records.events import CoreId
from swsim.records.results import Versioned

Holdable = Literal[
    "start", "after_spawn", "put", "packet", "dma", "after_dma", "access", "signal", "message"
]
_HELD: Final = {
    "start": "kernel",
    "after_spawn": "step after spawn",
    "put": "put",
    "packet": "packet",
    "dma": "DMA",
    "after_dma": "step after DMA",
    "access": "direct access",
    "signal": "signal",
    "message": "message",
}


class SourceLine(Record):
    """A line of the program. It is empty for the library."""

    file: str = ""
    line: int = 0
    text: str = ""


class Race(Record):
    """Two lines whose effects came in one order, and could come in the other."""

    kind: str
    """`packet`, `memory`, `message`, or `transfer` for a CPE against its own DMA."""
    first: SourceLine
    second: SourceLine
    taken_at: SourceLine | None
    """The get or the receive that they race for."""
    cores: list[str]
    """Of those lines, the first time."""
    count: int


class Hold(Record):
    """One thing that a counter-example makes late."""

    what: Holdable
    core_group: int
    cpe: int | None
    """None for the MPE."""
    number: int | None
    """Among that core's of this kind, from 1. None for all of them."""
    cycles: int
    file: str = ""
    line: int = 0

    def __str__(self) -> str:
        noun, core = _HELD[self.what], CoreId(self.core_group, self.cpe)
        which = f"{noun} {self.number:,}" if self.number else f"every {noun}"
        where = f" ({self.file}:{self.line})" if self.file else ""
        return f"{which} of {core}{where} is {self.cycles:,} cycles late"


class CounterExample(Record):
    """An ordinary run but for its `holds`, and what then goes wrong."""

    holds: list[Hold]
    outcome: str


class LeastSlots(Record):
    """Depths of the register buffers at which the proof still holds, both together."""

    send_slots: int
    receive_slots: int


class Check(Versioned):
    """What `check` returns."""

    program: str
    verdict: Literal["proved", "deadlock", "differs", "unknown"]
    reason: str
    races: list[Race] = Field(default=[])
    least_slots: LeastSlots | None = None
    """Only of a proof."""
    any_order: list[SourceLine] = Field(default=[])
    """The gets on whose word a proof rests, that the order of their packets does not matter."""
    counter_example: CounterExample | None = None
    tries: int = 0
    """The other timings that were run."""
