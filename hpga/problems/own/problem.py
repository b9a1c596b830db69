"""`hpga.Problem`, and where the user's problem comes from: a file, or the calling program."""

import hashlib
import inspect
from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass, field
from functools import cached_property, lru_cache
from numbers import Real
from pathlib import Path
from typing import Any, Final

import numpy as np
from numpy.typing import ArrayLike, NDArray

from hpga.problems.bounds import as_pairs
from hpga.problems.own.constant_data import Arrays, as_arrays
from swkit.errors import did_you_mean, shortened
from swkit.storage.files import read_text
from swsim import InputError, Ops
from swsim.internal import MAX_CYCLES, load_module

IN_MEMORY: Final = "python:"


@dataclass(frozen=True, eq=False)
class Problem:
    """A function to minimise over a box, to be given to `hpga.run` as the problem.

    Args:
        fun: Takes a point, as a NumPy array of floats, and returns a real number. It gets a copy,
            which it may keep or change. It may be compiled by Numba.
        bounds: A (lower, upper) pair for each variable, both included; or one pair for all, the
            text "LO:HI,LO:HI", or SciPy's `Bounds`. It is stored as a tuple of pairs. If it is
            None, the run's `bounds` setting must give them.
        cost: What one evaluation costs a CPE, as `swsim.Ops` or as cycles. If it is None, the
            time is a placeholder of 10 flops a variable, and the result says so.
        data: The constant data that each evaluation reads once: a NumPy array, or a list of them.
            It stays in the LDM if it fits, and else streams by DMA. It is not passed to `fun`.
        vectorized: Whether `fun` takes n points as the rows of an array, and returns n values.
        integrality: Whether a variable takes only whole numbers: one boolean for each, or one for
            all.

    Raises:
        InputError: If `fun` is not callable, the bounds are malformed, not finite or in the wrong
            order, `cost` is neither `Ops` nor a number of cycles in range, `data` is not arrays or
            is past 64 MiB, or `integrality` holds anything but booleans. A run raises it, naming
            the point, if `fun` raises or returns no real number.
    """

    fun: Callable[..., Any]
    bounds: Any = None
    _: KW_ONLY
    cost: Ops | float | None = None
    data: NDArray[Any] | Arrays | None = field(default=None, repr=False)
    vectorized: bool = False
    integrality: ArrayLike | None = None

    def __post_init__(self) -> None:
        if not callable(self.fun):
            raise InputError(f"the objective should be a function, not {self.fun!r}")
        if self.bounds is not None:
            try:
                object.__setattr__(self, "bounds", as_pairs(self.bounds))
            except ValueError as error:
                raise InputError(f"bounds {error}") from None
        is_cycles = isinstance(self.cost, Real) and 0 <= self.cost <= MAX_CYCLES
        if not (self.cost is None or isinstance(self.cost, Ops) or is_cycles):
            raise InputError(
                f"cost = {shortened(repr(self.cost))}: should be swsim.Ops(...), "
                f"or cycles from 0 to {MAX_CYCLES:.0e}"
            )
        if self.data is not None:
            as_arrays(self.data)
        if self.integrality is not None and not np.isin(self.integrality, (0, 1)).all():
            raise InputError(f"integrality = {self.integrality!r}: should hold True and False")


@dataclass(frozen=True)
class FileSource:
    """The problem called `attribute` in a Python file.

    Only the names are pickled, so another process loads the file for itself.
    """

    path: Path
    attribute: str

    @property
    def name(self) -> str:
        """The `problem` setting that means it, with the whole path."""
        return f"{self.path}:{self.attribute}"

    @property
    def title(self) -> str:
        """A short name for messages, without the folder."""
        return f"{self.path.name}:{self.attribute}"

    @property
    def digest(self) -> str:
        """The SHA-256 of the file's present text."""
        return _digest(read_text(self.path))

    @cached_property
    def problem(self) -> Problem:
        """Run the file, and return the problem. A plain function is wrapped in a `Problem`.

        Raises InputError if the file cannot be run, or defines no such function or `Problem`.
        """
        found = defined_in(self.path, self.attribute, "the problem")
        if not (callable(found) or isinstance(found, Problem)):
            raise InputError(
                f"{self.title} should be a function or an hpga.Problem, not {type(found).__name__}"
            )
        return found if isinstance(found, Problem) else Problem(found)

    def __reduce__(self) -> tuple[Any, ...]:
        return FileSource, (self.path, self.attribute)


@dataclass(frozen=True)
class MemorySource:
    """A problem that the calling program passed as an object. Results store only its name."""

    problem: Problem

    @property
    def name(self) -> str:
        """What results store as the `problem` setting: "python:" and the title."""
        return IN_MEMORY + self.title

    @property
    def title(self) -> str:
        """The name of the function, or of its class if it has none."""
        return getattr(self.problem.fun, "__name__", type(self.problem.fun).__name__)

    @property
    def digest(self) -> str:
        """The SHA-256 of the function's text, where Python has it, and of its cost.

        A change in what the function calls does not change it.
        """
        try:
            text = inspect.getsource(getattr(self.problem.fun, "py_func", self.problem.fun))
        except (OSError, TypeError):
            text = ""
        # A lambda's text is its whole line, which may hold the number of generations too.
        code = getattr(self.problem.fun, "__code__", None)
        if code and code.co_name == "<lambda>":
            constants = [each for each in code.co_consts if not inspect.iscode(each)]
            text = f"{code.co_code!r} {code.co_names} {constants}"
        return _digest(f"{text} {self.problem.cost}")


Source = FileSource | MemorySource


def defined_in(path: Path, name: str, what: str) -> Any:
    """Run a Python file, once for each text that it has, and give this name. Raises InputError."""
    if name not in (names := _names_in(path, _digest(read_text(path)), what)):
        raise InputError(f"{path} defines nothing called {name!r}.{did_you_mean(name, names)}")
    return names[name]


@lru_cache(maxsize=8)
def _names_in(path: Path, _digest: str, what: str) -> dict[str, Any]:
    return vars(load_module(path, what))


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()
