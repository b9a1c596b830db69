"""What an observer is told while a simulation runs."""

import linecache
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple


class CoreId(NamedTuple):
    """One core of the system. As text it reads "CPE 9", or "MPE of core group 2"."""

    core_group: int
    cpe: int | None
    """The CPE's id, or None for the MPE."""

    def __str__(self) -> str:
        core = "MPE" if self.cpe is None else f"CPE {self.cpe}"
        return f"{core} of core group {self.core_group}" if self.core_group else core


class Site(NamedTuple):
    """A line of the simulated program."""

    file: str
    line: int

    @property
    def text(self) -> str:
        """The line's source, stripped. It is empty if the file cannot be read."""
        return linecache.getline(self.file, self.line).strip()

    @property
    def short_file(self) -> str:
        """The file's path, relative to the working folder if it lies within that."""
        path = Path(self.file)
        return str(path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path)

    def __str__(self) -> str:
        return f"{self.short_file}:{self.line}"


class Moment(NamedTuple):
    """A point in one core's time, at which it did something that another waited for."""

    core: CoreId
    cycle: int


class PacketBytes(bytes):
    """32 bytes that are known to be a packed `Packet`, so that a viewer can show its fields."""


@dataclass(frozen=True, slots=True)
class Span:
    """A stretch of one core's time. A core's spans follow each other with no gap."""

    core: CoreId
    start: int
    end: int
    cause: str
    action: str
    phase: str
    site: Site | None
    waited_for: Moment | None = None
    """What set its end, where that is not simply its own start."""
    lines: tuple[tuple[Site | None, int], ...] = ()
    """In C and assembly, the cycles of each line that it stands for. `site` has the most."""


@dataclass(frozen=True, slots=True)
class PacketSent:
    """A packet won its bus and left its send buffer."""

    source: CoreId
    targets: tuple[CoreId, ...]
    axis: str
    data: bytes
    put_cycle: int
    sent_cycle: int
    arrival_cycle: int
    site: Site | None


@dataclass(frozen=True, slots=True)
class PacketTaken:
    """A get ended, and freed a receive slot."""

    packet: PacketSent
    target: CoreId
    cycle: int


@dataclass(frozen=True, slots=True)
class DmaFinished:
    """A DMA command ended. `cores` are those that shared it, and `direction` is get or put."""

    cores: tuple[CoreId, ...]
    direction: str
    bytes: int
    issue_cycle: int
    end_cycle: int
    site: Site | None


@dataclass(frozen=True, slots=True)
class MessageSent:
    """An MPE sent a message, which reaches the other core group at `arrival_cycle`."""

    source: CoreId
    target: CoreId
    bytes: int
    sent_cycle: int
    arrival_cycle: int
    site: Site | None


@dataclass(frozen=True, slots=True)
class MessageTaken:
    """A receive found its message. The MPE's work to receive it starts at `cycle`."""

    message: MessageSent
    cycle: int


class UnsentPacket(NamedTuple):
    """A packet that was still in its send buffer when a fault ended the run."""

    source: CoreId
    targets: tuple[CoreId, ...]
    axis: str
    data: bytes
    put_cycle: int
    site: Site | None


class HaltedCore(NamedTuple):
    """A core that had not finished when a fault ended the run, and what it was doing.

    Only in a deadlock does `state` describe its wait, `waits_for` name the cores that could end it,
    and `needs_all` say whether that takes all of them or any one.
    """

    core: CoreId
    cause: str
    action: str
    site: Site | None
    state: str = ""
    waits_for: tuple[CoreId, ...] = ()
    needs_all: bool = True


@dataclass(frozen=True, slots=True)
class Halted:
    """A fault ended the run. This is the last event, and spans reach up to it."""

    cycle: int
    cores: tuple[HaltedCore, ...]
    unsent: tuple[UnsentPacket, ...]
    """What the send buffers still held, each oldest first."""
    loop: tuple[CoreId, ...]
    """A deadlock's cycle of waits: each waits for the next, and the last for the first."""


Event = Span | PacketSent | PacketTaken | DmaFinished | MessageSent | MessageTaken | Halted
Observer = Callable[[Event], None]
