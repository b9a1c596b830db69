"""What one core group did, in the form that the page and the table look things up in."""

from dataclasses import dataclass
from typing import Final, NamedTuple

from swsim.records.pipelines import Issue


class Activity(NamedTuple):
    """What a core is doing, and in which phase and line of its program."""

    word: str
    """The label that users see, such as "put" or "send stall"."""
    cause: str
    """The ledger entry that its cycles are charged to, such as "send_stall"; or "fault"."""
    action: str = ""
    """The operation, such as "put_row". Empty if the core is in none."""
    phase: str = ""
    at: str | None = None
    """NAME:LINE, where NAME is a key of the sources."""


DONE: Final = Activity("done", "idle")
IDLE: Final = Activity("idle", "idle")
NOT_TRACED: Final = Activity("not traced", "idle")


class ActivitySpan(NamedTuple):
    """One activity of a core, from `start_cycle` until the core's next span starts."""

    start_cycle: int
    activity: Activity
    awaited_core: str | None = None
    """The core that a barrier, flag, join or DMA waited for, if any."""
    awaited_cycle: int | None = None
    """When that core arrived, signalled, finished or asked for the DMA."""


class TracedPacket(NamedTuple):
    """A packet on a register bus, from the CPE `source` to the CPEs `targets`.

    It holds a send slot from `put_cycle` to `sent_cycle`, and then a receive slot in each target
    until that target's entry in `taken_cycles`. A cycle is None if the trace ends first.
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
    """Whether it was put as a `swsim.Packet`, and not as raw bytes."""
    at: str | None
    """The line of the put, written as in `Activity.at`."""


class TracedDma(NamedTuple):
    """A DMA transfer, such as a "dma_get", with every CPE that takes part in it."""

    cpes: list[int]
    name: str
    size_bytes: int
    start_cycle: int
    end_cycle: int
    at: str | None


class TracedPipeline(NamedTuple):
    """Instructions that one CPE ran in a row. Each of their stalls has a cause and an end."""

    cpe: int
    instructions: list[dict[str, str | None]]
    """Each has its `text`, its `function`, and its line as `at`."""
    issues: list[Issue]


class Stuck(NamedTuple):
    """Why a core of a deadlock cannot go on."""

    state: str
    waits_for: list[str]
    needs_all: bool
    """Whether it needs every core of `waits_for`, or any one of them."""


class Fault(NamedTuple):
    """The fault that ended the run: its kind, such as "Deadlock", and the report for the user."""

    kind: str
    report: str
    cycle: int | None
    """None if the trace does not reach it."""
    loop: list[str]
    """The cores of a deadlock's cycle of waits. Each waits for the next."""
    stuck: dict[str, Stuck]
    """By the core's name."""


@dataclass(frozen=True)
class Replay:
    """The trace of one core group, to be shown from `first_cycle` to `last_cycle` inclusive."""

    title: str
    core_group: int
    rows: int
    cols: int
    send_slots: int
    receive_slots: int
    first_cycle: int
    last_cycle: int
    cores: dict[str, list[ActivitySpan]]
    """By name: the CPEs in order, then the MPE. The first span of each starts at cycle 0."""
    packets: list[TracedPacket]
    """In the order of their puts. Users see them numbered from 1."""
    transfers: list[TracedDma]
    pipelines: list[TracedPipeline]
    busy_cpes: list[int]
    """The CPEs to show first: those that do more than idle and wait at barriers, if any do."""
    fault: Fault | None
    sources: dict[str, str]
    """The text of each source file, by its name."""
    notices: list[str]
