"""Time laws: the seconds that an evaluation takes, as a function of its size and its cores.

The true law is the user's table or function. A scheduler that is not told it fits a
`ResponseSurface` to the evaluations that it has run.
"""

from collections.abc import Callable, Iterable, Sequence
from numbers import Real
from pathlib import Path
from typing import Any, Final

import numpy as np

from hpga.evolution.rules import Floats
from hpga.problems.own.problem import FileSource
from swkit.errors import Terminated, shortened
from swkit.inputs.spreadsheets import read_sheet
from swkit.storage.files import user_path
from swsim import InputError, Ops

TimeLaw = Callable[[float, int], float]

_SECONDS: Final = (1e-9, 1e9)
_COLUMNS: Final = {"size": ["pipes"], "cores": ["cpus", "processors"], "seconds": ["time (s)"]}
_FORMS: Final = "rows of [size, cores, seconds], a CSV file, FILE.py:NAME or a function"

_TERMS: Final = 6
# Enough to settle the terms that the observations leave open, and too little to bend the others.
_RIDGE: Final = 1e-6


class TimeTable:
    """A time law that interpolates rows of (size, cores, seconds).

    It is linear in size, and in 1 / cores as Amdahl's law is. A call outside the table raises
    InputError. For a bad row, the constructor raises `row_error(index, cause)`.
    """

    def __init__(self, rows: Iterable[Sequence[float]], row_error: Callable[[int, str], Exception]):
        self.rows = [tuple(row) for row in rows]
        self._by_size: dict[float, dict[float, float]] = {}
        for place, (size, cores, seconds) in enumerate(self.rows):
            if not abs(size) < np.inf:
                raise row_error(place, f"size is {size}, and should be finite")
            if not (cores >= 1 and cores % 1 == 0):
                raise row_error(place, f"cores is {cores:g}, and should be a whole number from 1")
            if problem := _what_is_wrong_with(seconds):
                raise row_error(place, problem)
            if cores in self._by_size.setdefault(size, {}):
                raise row_error(place, f"size {size:g} with cores = {cores:g} comes twice")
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


def law_from(given: Any) -> TimeLaw:
    """The time law that the setting `times` means.

    `given` is a function, rows of [size, cores, seconds], the path of a CSV file of such rows, or
    "FILE.py:NAME". Raises InputError for anything else, and for a bad row or file.
    """
    if isinstance(given, str | Path):
        return _law_in_file(str(given))
    if callable(given):
        law: TimeLaw = given
        return law
    try:
        rows = np.array(given, np.float64)
    except (TypeError, ValueError):
        rows = np.empty(0)
    if rows.ndim != 2 or rows.shape[1] != len(_COLUMNS) or not len(rows):
        raise InputError(f"times should be {_FORMS}")
    return TimeTable(rows.tolist(), lambda row, cause: InputError(f"times, row {row + 1}: {cause}"))


def tabulate(law: TimeLaw, sizes: Iterable[float], max_cores: int) -> Floats:
    """The law's seconds, with a row for each size and a column for each of 1 to `max_cores` cores.

    Raises InputError if the law raises, or returns no plausible number of seconds.
    """
    return np.array(
        [[_checked_seconds(law, size, n) for n in range(1, max_cores + 1)] for size in sizes]
    )


def _law_in_file(name: str) -> TimeLaw:
    path, _, attribute = name.rpartition(":")
    if path.endswith(".py"):
        return FileSource(user_path(path), attribute).problem.fun
    if name.endswith(".py"):
        raise InputError(f"times = {name}: name the function too, as in {name}:seconds")
    sheet = read_sheet(user_path(name), _COLUMNS)
    return TimeTable(zip(*sheet.numbers(*_COLUMNS), strict=True), sheet.error)


def _checked_seconds(law: TimeLaw, size: float, cores: int) -> float:
    call = f"times(size={size:g}, cores={cores})"
    try:
        seconds = law(size, cores)
    except (InputError, Terminated):
        raise
    except (Exception, SystemExit) as error:
        raise InputError(f"{call} raised {type(error).__name__}: {error}") from error
    if problem := _what_is_wrong_with(seconds):
        raise InputError(f"{call}: {problem}")
    return float(seconds)


def _what_is_wrong_with(seconds: object) -> str | None:
    least, most = _SECONDS
    if isinstance(seconds, Real) and least <= seconds <= most:  # type: ignore[operator]
        return None
    return (
        f"the time is {shortened(seconds)}, and should be a number of seconds from {least:g} to "
        f"{most:g}"
    )


class ResponseSurface:
    """A time law fitted to observations: log time, as a quadratic in size and log cores."""

    def __init__(self) -> None:
        self._observations: list[tuple[float, int, float]] = []

    def observe(self, size: float, cores: int, seconds: float) -> None:
        """Record that an evaluation of this size took `seconds` on this many cores."""
        self._observations.append((size, cores, seconds))

    def estimate(self, sizes: Sequence[float], max_cores: int) -> tuple[Floats, Ops]:
        """Predict a table like that of `tabulate`, and count the operations of doing so.

        It needs at least one observation.
        """
        seen_sizes, seen_cores, seen_seconds = np.array(self._observations).T
        least, most = seen_sizes.min(), seen_sizes.max()

        def terms(sizes: Floats, cores: Floats) -> Floats:
            # A quadratic runs wild beyond its data, so it is held level there.
            x = (np.clip(sizes, least, most) - least) / ((most - least) or 1)
            y = np.log(np.clip(cores, seen_cores.min(), seen_cores.max()))
            return np.stack([np.ones_like(x), x, y, x * x, x * y, y * y], axis=-1)

        seen, logs = terms(seen_sizes, seen_cores), np.log(seen_seconds)
        normal = seen.T @ seen + _RIDGE * np.eye(_TERMS)
        weights = np.linalg.solve(normal, seen.T @ (logs - logs.mean()))
        counts = np.arange(1.0, max_cores + 1)
        wanted = terms(*np.meshgrid(sizes, counts, indexing="ij"))
        # On fewer cores than were ever tried, expect the worst: that each was fully used.
        seconds = np.exp(wanted @ weights + logs.mean()) * np.maximum(seen_cores.min() / counts, 1)
        fitting = Ops(flops=_TERMS**2, accesses=_TERMS**2, logs=2) * (len(seen) + _TERMS)
        return seconds, fitting + Ops(flops=2 * _TERMS, logs=1, exps=1) * seconds.size
