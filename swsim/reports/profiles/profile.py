"""What a report needs to know of a run, whichever kind of result it comes from."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import PurePath
from typing import NamedTuple

from swkit.output.blocks import Listing, ReportSection
from swsim.records.results import TimedResult


class LdmUse(NamedTuple):
    """One region of the LDM. Only a program's own allocations have an offset and a source line."""

    label: str
    size_bytes: int
    offset: int | None = None
    source: str = ""


@dataclass(frozen=True)
class Profile:
    """A result, with what its report needs that each kind of run must work out for itself."""

    result: TimedResult
    title: str
    headline: str
    summary_rows: Sequence[tuple[str, float, str, str]]
    """The name, value, unit and meaning of each figure that only this kind of run has."""
    phase_meanings: Mapping[str, str]
    mpe: Mapping[str, float]
    """The MPE's cycles by cause. It is a mean over the core groups, as are the next two."""
    cpes: Sequence[Mapping[str, float]]
    """By CPE id. Empty if nothing was spawned."""
    packets_sent: Mapping[str, Sequence[float]]
    """By register bus and CPE id."""
    ldm: Sequence[LdmUse]
    ldm_note: str
    """Whose LDM that is, and when."""
    settings: Sequence[tuple[str, object, str]]
    """The key, value and meaning of each."""
    command: Listing
    """What repeats the run."""
    machine_file: Listing | None
    """A file that the command needs, if it needs one."""
    findings: Sequence[str] = ()
    """Those that follow the headline and the bottleneck."""
    code_sections: Sequence[ReportSection] = ()
    """On the program's instructions. They follow the cycles by phase and cause."""

    @property
    def worker(self) -> str:
        """The core whose time `cycles` divides up."""
        return "mean CPE" if self.cpes else "mean MPE"

    @property
    def ldm_peak_bytes(self) -> int:
        """The size of all the regions in `ldm`."""
        return sum(use.size_bytes for use in self.ldm)

    def percent(self, cycles: float) -> float:
        """`cycles` as a percentage of the run's total."""
        return 100 * cycles / max(self.result.cycles.total, 1)


def short_location(file: str, line: int) -> str:
    """FOLDER/FILE:LINE. The one folder tells a program's kernel.py from the offload's."""
    return f"{'/'.join(PurePath(file).parts[-2:])}:{line}"
