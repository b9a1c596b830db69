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
    assumed_share: float
    """Of the chain of events that set the total, the part priced by assumed parameters."""


class CoreLedger(Record):
    core_group: int
    cpe: int | None
    """The CPE's id, or None for the MPE."""
    ledger: Mapping[str, int]
    """Cycles by cause, summing to the total."""
    phases: Mapping[str, int]
    """Cycles by phase, summing to the total."""
    ldm_peak_bytes: int | None


class ProgramSettings(Record):
    program: str
    arguments: Mapping[str, bool | int | float | str]
    core_groups: int
    machine: Machine


class Result(Record):
    """What `swsim.run` gives."""

    format_version: int = FORMAT_VERSION
    settings: ProgramSettings = Field(repr=False)
    cycles: Cycles
    simulated_seconds: float
    cores: list[CoreLedger] = Field(repr=False)
    value: Any = Field(default=None, exclude=True, repr=False)
    """What core group 0's main program returned. For a kernel alone, a list by CPE id."""
