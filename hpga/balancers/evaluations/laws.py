"""How long an evaluation takes, by its size and its cores: the user's table or function."""

from collections.abc import Callable, Iterable, Sequence
from numbers import Real
from pathlib import Path
from typing import Any, Final

import numpy as np

from hpga.evolution.rules import Floats
from hpga.problems.own.sources import FromFile
from swkit.errors import Terminated, shortened
from swkit.inputs.spreadsheets import read_sheet
from swkit.storage.files import user_path
from swsim import InputError

Law = Callable[[float, int], float]

_SECONDS: Final = (1e-9, 1e9)
_COLUMNS: Final = {"size": ["pipes"], "cores": ["cpus", "processors"], "seconds": ["time (s)"]}
_FORMS: Final = "rows of [size, cores, seconds], a CSV file, FILE.py:NAME or a function"


class TimeTable:
    """Linear in size, and in 1 / cores as Amdahl's law is. It does not extrapolate."""

    def __init__(self, rows: Iterable[Sequence[float]], complain: Callable[[int, str], Exception]):
        self.rows = [tuple(row) for row in rows]
        self._by_size: dict[float, dict[float, float]] = {}
        for place, (size, cores, seconds) in enumerate(self.rows):
            if not abs(size) < np.inf:
                raise complain(place, f"size is {size}, and should be finite")
            if not (cores >= 1 and cores % 1 == 0):
                raise complain(place, f"cores is {cores:g}, and should be a whole number from 1")
            if problem := _problem_with(seconds):
                raise complain(place, problem)
            if cores in self._by_size.setdefault(size, {}):
                raise complain(place, f"size {size:g} with cores = {cores:g} comes twice")
            self._by_size[size][cores] = seconds
        self.sizes = sorted(self._by_size)

    def __call__(self, size: float, cores: int) -> float:
        if not self.sizes[0] <= size <= self.sizes[-1]:
            raise InputError(
                f"size {size:g} is outside the table of times, which has {self.sizes[0]:g} to "
                f"{self.sizes[-1]:g}. Add rows to it."
            )
        return float(np.interp(size, self.sizes, [self._at(each, cores) for each in self.sizes]))

    def _at(self, size: float, cores: int) -> float:
        known = self._by_size[size]
        counts = sorted(known, reverse=True)
        if not counts[-1] <= cores <= counts[0]:
            raise InputError(
                f"at size {size:g} the table of times has cores = {counts[-1]:g} to "
                f"{counts[0]:g}, and not {cores}. It should reach from 1 to max_cores."
            )
        return float(np.interp(1 / cores, [1 / n for n in counts], [known[n] for n in counts]))


def law_from(given: Any) -> Law:
    if isinstance(given, str | Path):
        return _law_in_file(str(given))
    if callable(given):
        law: Law = given
        return law
    try:
        rows = np.array(given, np.float64)
    except (TypeError, ValueError):
        rows = np.empty(0)
    if rows.ndim != 2 or rows.shape[1] != len(_COLUMNS) or not len(rows):
        raise InputError(f"times should be {_FORMS}")
    return TimeTable(rows.tolist(), lambda row, cause: InputError(f"times, row {row + 1}: {cause}"))


def tabulate(law: Law, sizes: Iterable[float], max_cores: int) -> Floats:
    """Seconds, with a row for each size and a column for each number of cores from 1."""
    return np.array([[_ask(law, size, n) for n in range(1, max_cores + 1)] for size in sizes])


def _law_in_file(name: str) -> Law:
    path, _, attribute = name.rpartition(":")
    if path.endswith(".py"):
        return FromFile(user_path(path), attribute).problem.fun
    if name.endswith(".py"):
        raise InputError(f"times = {name}: name the function too, as in {name}:seconds")
    sheet = read_sheet(user_path(name), _COLUMNS)
    return TimeTable(zip(*sheet.numbers(*_COLUMNS), strict=True), sheet.error)


def _ask(law: Law, size: float, cores: int) -> float:
    call = f"times(size={size:g}, cores={cores})"
    try:
        seconds = law(size, cores)
    except InputError:
        raise
    except Terminated:
        raise
    except (Exception, SystemExit) as error:
        raise InputError(f"{call} raised {type(error).__name__}: {error}") from error
    if problem := _problem_with(seconds):
        raise InputError(f"{call}: {problem}")
    return float(seconds)


def _problem_with(seconds: object) -> str | None:
    least, most = _SECONDS
    if isinstance(seconds, Real) and least <= seconds <= most:  # type: ignore[operator]
        return None
    return (
        f"the time is {shortened(seconds)}, and should be a number of seconds from {least:g} to "
        f"{most:g}"
    )
