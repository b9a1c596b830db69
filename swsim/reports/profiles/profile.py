"""What a report needs to know of a run, whichever kind of result it comes from."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import PurePath
from typing import NamedTuple

from swsim.machine.description import Machine
from swsim.records.results import CriticalPath, Cycles
from swsim.reports.profiles.blocks import Listing


class Metric(NamedTuple):
    name: str
    value: float
    unit: str
    meaning: str


class Setting(NamedTuple):
    key: str
    value: object
    meaning: str


class LdmUse(NamedTuple):
    label: str
    size_bytes: int
    offset: int | None = None
    source: str = ""


@dataclass(frozen=True)
class Profile:
    title: str
    headline: str
    metrics: Sequence[Metric]
    """Those that only this kind of run has."""
    machine: Machine
    model_version: int
    cycles: Cycles
    counters: Mapping[str, int]
    critical_path: CriticalPath | None
    phase_meanings: Mapping[str, str]
    mpe: Mapping[str, float]
    """Cycles by cause. Like all that follows, a mean over the core groups."""
    cpes: Sequence[Mapping[str, float]]
    """By CPE id. Empty if nothing was spawned."""
    packets_sent: Mapping[str, Sequence[float]]
    """By register bus and CPE id."""
    ldm: Sequence[LdmUse]
    ldm_note: str
    """Whose LDM that is, and when."""
    settings: Sequence[Setting]
    command: Listing
    machine_file: Listing | None

    @property
    def worker(self) -> str:
        """The core whose time `cycles` divides up."""
        return "mean CPE" if self.cpes else "mean MPE"

    @property
    def ldm_peak_bytes(self) -> int:
        return sum(use.size_bytes for use in self.ldm)

    def percent(self, cycles: float) -> float:
        return 100 * cycles / max(self.cycles.total, 1)


def place(file: str, line: int) -> str:
    """With one folder, which tells a program's kernel.py from the offload's."""
    return f"{'/'.join(PurePath(file).parts[-2:])}:{line}"
