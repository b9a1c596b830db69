"""The result of running a program."""

from collections.abc import Mapping
from typing import Any, Final

from pydantic import BaseModel, ConfigDict, Field

from swsim.machine.description import Machine

FORMAT_VERSION: Final = 1


class Record(BaseModel):
    """A frozen part of a result. As JSON, a number that is not finite becomes null."""

    model_config = ConfigDict(frozen=True, use_attribute_docstrings=True, defer_build=True)

    def to_json(self) -> str:
        return self.model_dump_json(indent=2)


class Cycles(Record):
    total: int
    """From the start until the last core finishes."""
    by_phase: Mapping[str, int | float]
    by_cause: Mapping[str, float]
    """The mean CPE's time, summing to the total."""
    by_phase_and_cause: Mapping[str, Mapping[str, float]] = Field(repr=False)
    """The same time, for each phase."""
    busiest_compute: float = Field(repr=False)
    """What `by_cause` has for compute, on the CPE that computes most."""
    assumed_share: float
    """Of the chain of events that set the total, the part priced by assumed parameters."""


class PathLine(Record):
    file: str
    line: int
    """0, with an empty `file`, for time that no line of a program spends."""
    text: str
    cause: str
    cycles: int


class CriticalPath(Record):
    """The chain of work and waits that set the total. Each table sums to its length."""

    length: int
    by_cause: Mapping[str, int]
    by_core: Mapping[str, int]
    """Largest first. A wait belongs to the core that waited."""
    by_line: list[PathLine] = Field(repr=False)
    """Largest first."""


class CoreLedger(Record):
    core_group: int
    cpe: int | None
    """The CPE's id, or None for the MPE."""
    ledger: Mapping[str, int]
    """Cycles by cause, summing to the total."""
    by_phase: Mapping[str, int]
    """Cycles by phase, summing to the total."""
    ldm_peak_bytes: int | None
    packets_sent: Mapping[str, int]
    """On each register bus. A broadcast counts once."""


class LdmRegion(Record):
    """Adjacent allocations made by one line of the program."""

    offset: int
    bytes: int
    arrays: int
    file: str
    line: int
    text: str


class LdmPeak(Record):
    """The fullest LDM of the run, at its fullest."""

    core_group: int
    cpe: int
    regions: list[LdmRegion]


class ProgramSettings(Record):
    program: str
    is_file: bool = False
    """If not, `program` is the name of a function."""
    positional_arguments: int = 0
    """How many it was given from Python. Their values are not kept."""
    arguments: Mapping[str, bool | int | float | str | None]
    """JSON has null for a default that is not finite."""
    core_groups: int
    machine: Machine


class Result(Record):
    """What `swsim.run` gives."""

    format_version: int = FORMAT_VERSION
    settings: ProgramSettings = Field(repr=False)
    cycles: Cycles
    simulated_seconds: float
    cores: list[CoreLedger] = Field(repr=False)
    ldm_peak: LdmPeak | None = Field(repr=False)
    """None if nothing is spawned."""
    critical_path: CriticalPath | None = Field(default=None, repr=False)
    """Only of a traced run."""
    value: Any = Field(default=None, exclude=True, repr=False)
    """What core group 0's main program returned. For a kernel alone, a list by CPE id."""

    def _repr_html_(self) -> str:
        from swsim.reports.profiles.programs import program_report

        return program_report(self)._overview_html()
