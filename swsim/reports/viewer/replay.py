"""What one core group did, in the form that the page and the table look things up in."""

from dataclasses import dataclass
from typing import Final, NamedTuple


class Activity(NamedTuple):
    word: str
    """What the core is seen to do, such as "put" or "send stall"."""
    cause: str
    """A cause of the ledgers, or "fault"."""
    action: str = ""
    phase: str = ""
    at: str | None = None
    """NAME:LINE, where NAME is a key of the sources."""


DONE: Final = Activity("done", "idle")
IDLE: Final = Activity("idle", "idle")
NOT_TRACED: Final = Activity("not traced", "idle")


class Stretch(NamedTuple):
    """It lasts until the core's next one starts."""

    start_cycle: int
    activity: Activity
    ended_by: tuple[str, int] | None = None
    """The core that a barrier, flag, join or DMA waited for, and the cycle of its deed."""


class Packet(NamedTuple):
    """It holds a send slot from put to sent, and then a receive slot in each target until taken.

    A cycle is None if the trace ends first.
    """

    source: int
    targets: list[int]
    lane: str
    """"row", "col", or the way that a diagonal link runs, such as "NE"."""
    put_cycle: int
    sent_cycle: int | None
    arrival_cycle: int | None
    taken_cycles: list[int | None]
    data_hex: str
    has_fields: bool
    at: str | None


class Transfer(NamedTuple):
    cpes: list[int]
    name: str
    size_bytes: int
    start_cycle: int
    end_cycle: int


class Stuck(NamedTuple):
    """Why a core of a deadlock cannot go on."""

    state: str
    waits_for: list[str]
    needs_all: bool


class Fault(NamedTuple):
    kind: str
    report: str
    cycle: int | None
    """None if the trace does not reach it."""
    loop: list[str]
    stuck: dict[str, Stuck]


@dataclass(frozen=True)
class Replay:
    title: str
    core_group: int
    rows: int
    cols: int
    send_slots: int
    receive_slots: int
    first_cycle: int
    last_cycle: int
    cores: dict[str, list[Stretch]]
    """By name: the CPEs in order, then the MPE. The first stretch of each starts at cycle 0."""
    packets: list[Packet]
    """In the order of their puts. Users see them numbered from 1."""
    transfers: list[Transfer]
    busy_cpes: list[int]
    """Those worth a close look: they do more than finish, or meet at barriers."""
    fault: Fault | None
    sources: dict[str, str]
    notices: list[str]
