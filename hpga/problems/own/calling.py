"""The user's problem as an `Objective`: calling the function, and saying where it failed."""

import math
import reprlib
import threading
import traceback
from abc import ABC, abstractmethod
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from typing import Any, Final

import numpy as np

from hpga.problems.objective import EvaluationCost, Floats, Objective
from hpga.problems.own.constant_data import as_arrays, data_digest, data_table
from hpga.problems.own.problem import Source
from swkit.errors import Terminated
from swkit.host.watchdog import Abandoned, Calls
from swsim import InputError, Ops

ASSUMED_FLOPS_PER_VARIABLE: Final = 10

_MAX_COORDINATES_SHOWN: Final = 200
_TRANSPOSED: Final = (
    "It seems to take points as columns, as SciPy passes them. Here they are rows: "
    "pass lambda x: fun(x.T)."
)


def own_objective(source: Source, lower: Floats, upper: Floats) -> Objective:
    """The objective of the user's problem over a box. Bounds of integers are rounded inwards.

    Raises InputError if `integrality` has the wrong length, or an integer has no legal value.
    """
    problem, dim = source.problem, len(lower)
    is_integer = np.array(0 if problem.integrality is None else problem.integrality, bool)
    if is_integer.shape not in ((), (1,), (dim,)):
        raise InputError(f"integrality has {is_integer.size} entries for {dim} variables")
    is_integer = np.broadcast_to(is_integer, dim)
    lower, upper = np.where(is_integer, (np.ceil(lower), np.floor(upper)), (lower, upper))
    if (lower > upper).any():
        raise InputError(f"x[{np.argmax(lower > upper)}] has no whole number within its bounds")
    if problem.cost is None:
        cost = EvaluationCost(Ops(flops=ASSUMED_FLOPS_PER_VARIABLE * dim), is_assumed=True)
    elif isinstance(problem.cost, Ops):
        cost = EvaluationCost(problem.cost)
    else:
        cost = EvaluationCost(cycles=float(problem.cost))
    digest = f"{source.digest} {np.flatnonzero(is_integer).tolist()}"
    if problem.data is not None and (table := data_table(arrays := as_arrays(problem.data))):
        cost, digest = replace(cost, data=table), f"{digest} {data_digest(arrays)}"
    return Objective(
        name=source.name,
        title=source.title,
        lower=lower,
        upper=upper,
        optimum=None,
        stated=cost,
        evaluate_into=PythonCaller(source),
        steps=is_integer.astype(np.float64) if is_integer.any() else None,
        digest=digest,
        is_foreign=True,
    )


class ObjectiveError(InputError):
    """The user's function raised, or returned what is not a value."""


def point_text(point: Floats) -> str:
    """A point as a Python list with every digit, so that the user can try it. Long ones are cut."""
    shown = list(map(repr, point[:_MAX_COORDINATES_SHOWN].tolist()))
    if len(point) > _MAX_COORDINATES_SHOWN:
        shown.append("...")
    return f"[{', '.join(shown)}]"


class Caller(ABC):
    """The `Objective.evaluate_into` of the user's function. Raises `ObjectiveError` if that fails.

    The function gets copies, so it may keep or change them. `calls` tells a watchdog which calls
    are under way. Once it has abandoned one, every value is NaN, and must not be used.
    """

    def __init__(self, title: str) -> None:
        self._title, self.calls = title, Calls()

    def __call__(self, points: Floats, values: Floats) -> None:
        thread = threading.get_ident()
        with suppress(Abandoned):
            try:
                if not self.calls.hang:
                    self._evaluate(points, values, thread)
            finally:
                self.calls.running.pop(thread, None)
        if self.calls.hang:
            values[:] = math.nan

    @abstractmethod
    def _evaluate(self, points: Floats, values: Floats, thread: int) -> None:
        """It notes each call once any compiling is over, since that is no hang."""

    def _note_batch(self, count: int, thread: int) -> None:
        self.calls.running[thread] = lambda: (
            f"the objective {self._title}, in a batch of {count:,} points,"
        )


class PythonCaller(Caller):
    """Calls a function of Python or Numba."""

    def __init__(self, source: Source) -> None:
        super().__init__(source.title)
        self._source = source

    def __reduce__(self) -> tuple[Any, ...]:
        return PythonCaller, (self._source,)

    def _evaluate(self, points: Floats, values: Floats, thread: int) -> None:
        loop, running = self._compiled_loop, self.calls.running
        title = f"the objective {self._title}"
        self._note_batch(len(points), thread)
        if self._source.problem.vectorized:
            values[:] = self._call_vectorized(points)
            return
        if loop:
            # After a failure, the plain loop below finds the point.
            with suppress(Exception):
                loop(points.copy(), values)
                return
        for row, point in enumerate(points):
            running[thread] = lambda x=point: f"{title}, at x = {point_text(x)},"  # type: ignore[misc]
            value = self._call(point, point)
            values[row] = value if isinstance(value, float) else self._checked(value, point, 1)[0]

    @cached_property
    def _compiled_loop(self) -> Callable[[Floats, Floats], None] | None:
        """A function of Numba's is called from a loop of Numba's."""
        fun = self._source.problem.fun
        if self._source.problem.vectorized or not hasattr(fun, "py_func"):
            return None
        import numba

        def loop(points: Floats, values: Floats) -> None:
            for row in range(len(points)):
                values[row] = fun(points[row])

        signature = "void(float64[:, ::1], float64[::1])"
        try:
            compiled: Callable[[Floats, Floats], None] = numba.njit(signature, nogil=True)(loop)
        except Exception:  # The plain loop gives the reason, with a point.
            return None
        return compiled

    def _call_vectorized(self, points: Floats) -> Floats:
        try:
            return self._call_on_rows(points)
        except ObjectiveError as error:
            if self._takes_columns(points):
                error.args = (f"{error}\n{_TRANSPOSED}",)
            raise

    def _call_on_rows(self, points: Floats) -> Floats:
        try:
            values = self._call(points, None)
        except ObjectiveError:
            for row, point in enumerate(points):
                self._call(points[row : row + 1], point)
            raise
        return self._checked(values, None, len(points))

    def _takes_columns(self, points: Floats) -> bool:
        """Tried with a number of points that is not that of the variables."""
        count = points.shape[1] + 1
        with suppress(ObjectiveError):
            self._checked(self._call(np.resize(points, (count, count - 1)).T, None), None, count)
            return True
        return False

    def _call(self, argument: Floats, point: Floats | None) -> Any:
        try:
            return self._source.problem.fun(argument.copy())
        except Terminated:
            raise
        except (Exception, SystemExit) as error:
            what = "".join(traceback.format_exception_only(error)).strip()
            frames = traceback.extract_tb(error.__traceback__)[1:]
            lines = [f"\n  {each.filename}:{each.lineno}: {each.line}" for each in frames[:1]]
            raise self._error(f"raised {what}{''.join(lines)}", point) from error

    def _checked(self, returned: object, point: Floats | None, count: int) -> Floats:
        with suppress(TypeError, ValueError):
            array = _real_numbers(returned)
            if array.size == count and array.shape in ((), (count,), (count, 1)):
                return array.reshape(count)
        shown = reprlib.repr(returned)
        if isinstance(returned, np.ndarray):
            shown = f"{returned.dtype} of shape {returned.shape}"
        wanted = "one real number"
        if point is None:
            wanted += f" for each of the {count} rows, since it is vectorized"
        raise self._error(f"returned {shown}, and should return {wanted}", point)

    def _error(self, what: str, point: Floats | None) -> ObjectiveError:
        where = "" if point is None else f"\n  at x = {point_text(point)}"
        return ObjectiveError(f"the objective {self._title} {what}{where}")


def _real_numbers(returned: object) -> Floats:
    """A masked value is NaN, and one too large for a float is infinite. Raises TypeError."""
    if isinstance(returned, list | tuple):
        return np.array([_real_numbers(each) for each in returned])
    array = np.asarray(returned)
    if array.dtype.kind == "O":
        numbers = np.array([_real_number(each) for each in array.flat]).reshape(array.shape)
    elif array.dtype.kind in "biuf":
        with np.errstate(over="ignore"):
            numbers = array.astype(np.float64)
    else:
        raise TypeError
    if isinstance(returned, np.ma.MaskedArray):
        return np.where(np.ma.getmaskarray(returned), math.nan, numbers)
    return numbers


def _real_number(value: Any) -> float:
    if not hasattr(value, "as_integer_ratio"):
        raise TypeError
    try:
        return float(value)
    except OverflowError:
        return math.inf if value > 0 else -math.inf
