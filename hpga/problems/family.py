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
    """The problems called NAME or NAME:ARGUMENT."""

    spell: Callable[[str, Path], str]
    """From the argument as typed, maybe empty, to its one spelling. Files are in that folder."""
    build: Callable[[str, ProblemSettings], Objective]
    """From the argument as spelled."""
    summaries: Callable[[], list[ProblemSummary]]
    defaults: Mapping[str, Any] = field(default_factory=dict)
    """Settings that suit it under any preset, such as `dim`."""
    paper_settings: Mapping[str, Any] = field(default_factory=dict)
    """What the paper used for it."""
