"""What an observer is told while a simulation runs."""

import linecache
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple


class CoreId(NamedTuple):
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
        return linecache.getline(self.file, self.line).strip()

    def __str__(self) -> str:
        path = Path(self.file)
        if path.is_relative_to(Path.cwd()):
            path = path.relative_to(Path.cwd())
        return f"{path}:{self.line}"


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
class DmaFinished:
    cores: tuple[CoreId, ...]
    direction: str
    bytes: int
    issue_cycle: int
    end_cycle: int
    site: Site | None


@dataclass(frozen=True, slots=True)
class MessageSent:
    source: CoreId
    target: CoreId
    bytes: int
    sent_cycle: int
    arrival_cycle: int
    site: Site | None


Event = Span | PacketSent | DmaFinished | MessageSent
Observer = Callable[[Event], None]
