"""What one CPE's pipeline did with each instruction of a short stretch."""

from typing import NamedTuple

from swsim.records.events import CoreId, Site


class ListedInstruction(NamedTuple):
    """An instruction of the program, as assembly."""

    text: str
    function: str
    site: Site | None
    """None in the library."""


class Stall(NamedTuple):
    """The cycles from `start` until `end`, in which one instruction held up the pipeline.

    It has no cycles if an operand only kept the instruction from issuing beside the one before.
    """

    cause: str | None
    """None for a wait outside the pipeline, whose cause the core's spans have."""
    start: int
    end: int | None
    """None if the run ended first."""
    register: str | None = None
    """The operand of a `dependence`."""
    on_instruction: int | None = None
    """What gives that operand, or holds the divider: its place among the `instructions`."""
    on_issue: int | None = None
    """Its place among the `issues`, unless it came before them."""


class Issue(NamedTuple):
    """One execution of an instruction, which is a place among the `instructions`."""

    instruction: int
    pipe: str
    """P0 or P1; both, for a routine of the maths library; or bus, for the put that is part of a
    broadcasting load and takes no slot of its own."""
    cycle: int | None
    """None if the run ended first."""
    ready_cycle: int | None
    """When its result can be used. None if it has none, or the hardware outside gives it."""
    stalls: list[Stall]
    """In their order. A taken branch, a barrier or a direct access has one after it issues."""


class PipelineStretch(NamedTuple):
    """Instructions that one CPE ran one after another."""

    core: CoreId
    instructions: list[ListedInstruction]
    """In the program's order. It has those that were run or waited for."""
    issues: list[Issue]
