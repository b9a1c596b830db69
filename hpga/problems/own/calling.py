"""Calling the user's function, and saying at which point it failed."""

import traceback
from collections.abc import Callable
from contextlib import suppress
from functools import cached_property
from typing import Any, Final

import numpy as np

from hpga.problems.objective import Floats
from hpga.problems.own.sources import Source
from swsim.support.errors import InputError, Terminated

_MOST_COORDINATES_SHOWN: Final = 200


class ObjectiveError(InputError):
    """The user's function raised, or returned what is not a value."""


class Caller:
    """An `evaluate_into`. The function gets copies, so it may keep or change them."""

    def __init__(self, source: Source) -> None:
        self._source = source

    def __reduce__(self) -> tuple[Any, ...]:
        return Caller, (self._source,)

    def __call__(self, points: Floats, values: Floats) -> None:
        if self._source.problem.vectorized:
            values[:] = self._all_at_once(points)
            return
        if self._compiled_loop:
            # After a failure, the plain loop below finds the point.
            with suppress(Exception):
                self._compiled_loop(points.copy(), values)
                return
        for row, point in enumerate(points):
            value = self._call(point, point)
            values[row] = value if isinstance(value, float) else self._checked(value, point, 1)[0]

    @cached_property
    def _compiled_loop(self) -> Callable[[Floats, Floats], None] | None:
        """A function of Numba's is called from a loop of Numba's."""
        fun = self._source.problem.fun
        if not hasattr(fun, "py_func"):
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

    def _all_at_once(self, points: Floats) -> Floats:
        try:
            values = self._call(points, None)
        except ObjectiveError:
            for row, point in enumerate(points):
                self._call(points[row : row + 1], point)
            raise
        return self._checked(values, None, len(points))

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
            array = np.asarray(returned)
            is_real = array.dtype.kind in "biuf" or hasattr(returned, "as_integer_ratio")
            if is_real and array.size == count and array.shape in ((), (count,), (count, 1)):
                return array.astype(np.float64).reshape(count)
        shown = repr(returned)
        if isinstance(returned, np.ndarray):
            shown = f"{returned.dtype} of shape {returned.shape}"
        wanted = "one real number"
        if point is None:
            wanted += f" for each of the {count} rows, since it is vectorized"
        raise self._error(f"returned {shown}, and should return {wanted}", point)

    def _error(self, what: str, point: Floats | None) -> ObjectiveError:
        where = ""
        if point is not None:
            more = ", ..." * (len(point) > _MOST_COORDINATES_SHOWN)
            shown = ", ".join(map(repr, point[:_MOST_COORDINATES_SHOWN].tolist()))
            where = f"\n  at x = [{shown}{more}]"
        return ObjectiveError(f"the objective {self._source.title} {what}{where}")
