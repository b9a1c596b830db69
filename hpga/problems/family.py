"""What the catalog knows of a kind of built-in problem."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from hpga.problems.objective import Objective
from hpga.problems.settings import ProblemSettings


@dataclass(frozen=True)
class ProblemSummary:
    """A line of `hpga problems`."""

    name: str
    title: str
    category: str
    optimum: float | None
    dims: Sequence[int]
    """Empty if any will do."""
    matrices: int = 0
    """How many distinct D x D matrices an evaluation reads."""


@dataclass(frozen=True)
class Family:
    """The built-in problems that are written NAME or NAME:ARGUMENT, for one NAME."""

    normalise: Callable[[str, Path], str]
    """Takes the argument as typed, maybe empty, and the folder that relative paths count from.

    Returns the argument as results spell it. Raises InputError if it means no problem.
    """
    build: Callable[[str, ProblemSettings], Objective]
    """Takes the normalised argument. Raises InputError if the settings do not suit the problem."""
    summaries: Sequence[ProblemSummary]
    """Its lines in `hpga problems`."""
    defaults: Mapping[str, Any] = field(default_factory=dict)
    """Settings that suit it under any preset, such as `dim`."""
    paper_settings: Mapping[str, Any] = field(default_factory=dict)
    """What the paper used for it."""
