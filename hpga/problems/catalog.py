"""From the `problem` setting to the function that it means."""

import os
import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Final

import numpy as np

from hpga.problems.cec.family import CEC2013
from hpga.problems.classic.family import CLASSICS
from hpga.problems.family import Family, ProblemSummary
from hpga.problems.objective import Floats, Objective
from hpga.problems.own.c_problem import CSource, c_objective
from hpga.problems.own.calling import own_objective
from hpga.problems.own.problem import IN_MEMORY, FileSource, MemorySource, Problem, Source
from hpga.problems.rtm.family import RTM
from hpga.problems.seismic.family import SEISMIC
from hpga.problems.settings import ProblemSettings
from swkit.errors import did_you_mean
from swkit.storage.files import user_path
from swsim import InputError

_FAMILIES: Final[Mapping[str, Family]] = {
    "cec2013": CEC2013,
    **CLASSICS,
    "seismic": SEISMIC,
    "rtm": RTM,
}
# The other compiled languages are taken in, to be refused by name.
_IN_FILE: Final = re.compile(
    r"(.+\.(?:py|c|cc|cpp|cxx|f|f90))(?:\s*:\s*(\w*))?", re.IGNORECASE | re.DOTALL
)


@dataclass(frozen=True)
class ProblemChoice:
    """Which problem was asked for, and the defaults that it gives to the other settings."""

    name: str
    """The one spelling that results use: "cec2013:12" for "CEC2013:F12"."""
    defaults: Mapping[str, Any]
    paper_settings: Mapping[str, Any] = field(default_factory=dict)
    source: Source | CSource | None = None
    """Where the user's own problem comes from. None for a built-in one."""


def list_problems() -> list[ProblemSummary]:
    """A summary of every built-in problem, in the order that `hpga problems` prints."""
    return [summary for family in _FAMILIES.values() for summary in family.summaries]


def choose_problem(problem: object, folder: Path) -> ProblemChoice:
    """Identify `problem`: a name, FILE:NAME, a function, a `Problem` or a built-in `Objective`.

    A relative path counts from `folder`. A Python file is run to find its function. Raises
    InputError for an unknown name, or a Python file that does not give that function.
    """
    if isinstance(problem, Objective):
        built_in = choose_problem(problem.name, folder)
        return replace(built_in, defaults={**built_in.defaults, "dim": problem.dim})
    if callable(problem):
        return _own(MemorySource(Problem(problem)))
    if isinstance(problem, Problem):
        return _own(MemorySource(problem))
    name = (os.fspath(problem) if isinstance(problem, os.PathLike) else str(problem)).strip()
    if in_file := _IN_FILE.fullmatch(name):
        if not in_file[2]:
            raise InputError(f"problem = {name}: name the function too, as in {in_file[1]}:NAME")
        path = (folder / user_path(in_file[1])).resolve()
        if in_file[1].lower().endswith(".py"):
            return _own(FileSource(path, in_file[2]))
        source = CSource(path, in_file[2])
        return ProblemChoice(source.name, {"preset": "tuned"}, source=source)
    if name.startswith(IN_MEMORY):
        raise InputError(
            f"the problem {name} was a function in a Python program, and is not stored. "
            "Repeat that call, with resume=True to go on from its checkpoint."
        )
    return _built_in(name, folder)


def is_own_problem(name: str) -> bool:
    """Whether `name`, as results spell it, is the user's function and not a built-in problem."""
    return name.partition(":")[0] not in _FAMILIES


def find_problem(settings: ProblemSettings) -> Objective:
    """The objective that resolved settings name, with their dimension and bounds.

    Raises InputError if the problem cannot have that dimension or those bounds, or if its data file
    or its C is bad.
    """
    if isinstance(source := settings.own_problem, CSource):
        return c_objective(source, *_box(settings), settings.machine, settings.evaluating_core)
    if settings.own_problem:
        return own_objective(settings.own_problem, *_box(settings))
    kind, _, argument = settings.problem.partition(":")
    objective = _FAMILIES[kind].build(argument, settings)
    if settings.bounds is None:
        return objective
    if objective.steps is not None:
        raise InputError(f"{settings.problem} has fixed bounds")
    lower, upper = _box(settings)
    # The optimum may lie outside the new box.
    return replace(objective, lower=lower, upper=upper, optimum=None, lower_bound=objective.floor)


def _own(source: Source) -> ProblemChoice:
    defaults = {"preset": "tuned", "bounds": source.problem.bounds}
    return ProblemChoice(source.name, defaults, source=source)


def _built_in(name: str, folder: Path) -> ProblemChoice:
    typed, _, argument = (part.strip() for part in name.partition(":"))
    kind = typed.lower()
    if kind not in _FAMILIES:
        raise InputError(
            f"Unknown problem {name!r}.{did_you_mean(kind, _FAMILIES)} Write one that "
            "`hpga problems` lists, such as cec2013:12, or FILE.py:NAME or FILE.c:NAME "
            "for your own."
        )
    family = _FAMILIES[kind]
    try:
        argument = family.normalise(argument, folder)
    except InputError as error:
        raise InputError(f"Unknown problem {name!r}: {error}") from None
    return ProblemChoice(
        f"{kind}:{argument}" if argument else kind, family.defaults, family.paper_settings
    )


def _box(settings: ProblemSettings) -> tuple[Floats, Floats]:
    if settings.bounds is None:
        raise InputError(f"{settings.problem} needs bounds: add --bounds LO:HI, and --dim")
    if len(settings.bounds) not in (1, settings.dim):
        raise InputError(f"there are {len(settings.bounds)} bounds, and dim is {settings.dim}")
    lower, upper = np.broadcast_to(settings.bounds, (settings.dim, 2)).T.copy()
    return lower, upper
