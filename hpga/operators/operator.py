"""`hpga.Operator`, and where one comes from: a file, or the caller. Numba is not loaded."""

import inspect
import math
import os
import re
from collections.abc import Callable, Sequence
from dataclasses import KW_ONLY, dataclass, replace
from numbers import Real
from pathlib import Path
from typing import Any, Final

from hpga.problems.own.problem import IN_MEMORY, defined_in
from swkit.errors import shortened
from swkit.storage.files import user_path
from swsim import InputError, Ops
from swsim.internal import MAX_CYCLES

PARAMETERS_OF: Final = {
    "selection": ("values", "cell"),
    "crossover": ("first", "second", "cell"),
    "mutation": ("x", "cell"),
    "update": ("x", "neighbors", "values", "cell"),
}
"""By role."""
MAX_TRAITS: Final = 1024
_IN_FILE: Final = re.compile(r"(.+\.(py|c))\s*:\s*(\w+)", re.IGNORECASE | re.DOTALL)


@dataclass(frozen=True, eq=False)
class Operator:
    """A selection, a crossover, a mutation or an update rule, with what it costs a CPE.

    A plain function serves too, and then its time is a placeholder.

    Args:
        fun: Its parameters depend on its role: see docs/own-operators.md. It gets copies, which it
            may change, and must take its random numbers from its `cell`.
        cost: Of one call: `swsim.Ops`, cycles, or a function from the dimension to either.
        routine: The same function in C, as "FILE.c:NAME", from which the cost is then derived. The
            path is relative to the file of `fun`.
        traits: The first values of some numbers that each individual carries and passes on, such
            as a step size. `fun` finds them in `cell.traits`.

    Raises:
        InputError: If `fun` is not callable, or any of the others is malformed.
    """

    fun: Callable[..., Any]
    _: KW_ONLY
    cost: Ops | float | Callable[[int], Ops | float] | None = None
    routine: str | None = None
    traits: Sequence[float] = ()

    def __post_init__(self) -> None:
        if not callable(self.fun):
            raise InputError(f"an operator should be a function, not {shortened(repr(self.fun))}")
        if self.cost is not None and self.routine is not None:
            raise InputError("give an operator a cost or a routine, not both")
        if not (self.cost is None or callable(self.cost)):
            _checked_cost(self.cost)
        in_file = _IN_FILE.fullmatch(str(self.routine).strip())
        if self.routine is not None and not (in_file and in_file[2].lower() == "c"):
            raise InputError(f"routine = {shortened(self.routine)}: should be as in mine.c:NAME")
        try:
            traits = tuple(map(float, self.traits))
        except (TypeError, ValueError):
            traits = (math.nan,)
        if len(traits) > MAX_TRAITS or not all(map(math.isfinite, traits)):
            problem = f"should be a list of up to {MAX_TRAITS:,} finite numbers"
            raise InputError(f"traits = {shortened(repr(self.traits))}: {problem}")
        object.__setattr__(self, "traits", traits)


@dataclass(frozen=True, eq=False)
class ChosenOperator:
    """One in its role."""

    role: str
    name: str
    """As the setting spells it."""
    operator: Operator
    routine: tuple[Path, str] | None
    """Its file and function."""

    @property
    def title(self) -> str:
        """For messages, without the folder."""
        return f"the {self.role} {Path(self.name).name.removeprefix(IN_MEMORY)}"

    def cost_at(self, dim: int) -> Ops | float | None:
        """What it declares. Raises `InputError`."""
        if not callable(cost := self.operator.cost):
            return cost
        try:
            return _checked_cost(cost(dim))
        except Exception as error:
            raise InputError(f"the cost of {self.title} fails at dim = {dim}: {error}") from error

    def __reduce__(self) -> tuple[Any, ...]:
        """Another process loads a file for itself."""
        given = self.operator if self.name.startswith(IN_MEMORY) else self.name
        return choose_operator, (self.role, given, Path())


def choose_operator(role: str, given: object, folder: Path) -> ChosenOperator:
    """From a function, a class, an `Operator` or FILE.py:NAME. Raises `InputError`."""
    key, name = f"operators.{role}", None
    if isinstance(given, str | os.PathLike):
        if (text := os.fspath(given).strip()).startswith(IN_MEMORY):
            raise InputError(
                f"{key} was {text}, a function in a Python program, and is not stored. "
                "Repeat that call, with resume=True to go on from its checkpoint."
            )
        if not (in_file := _IN_FILE.fullmatch(text)) or in_file[2].lower() != "py":
            raise InputError(f"{key} = {shortened(text)}: should be as in mine.py:NAME")
        path = (folder / user_path(in_file[1])).resolve()
        name, given = f"{path}:{in_file[3]}", defined_in(path, in_file[3], f"the {role}")
    operator = given if isinstance(given, Operator) else _wrapped(key, given)
    if inspect.isclass(operator.fun):
        operator = replace(operator, fun=_wrapped(key, operator.fun).fun)
    fun = operator.fun
    name = name or IN_MEMORY + getattr(fun, "__name__", type(fun).__name__)
    chosen = ChosenOperator(role, name, operator, _routine_of(operator))
    try:
        inspect.signature(getattr(fun, "py_func", fun)).bind(*PARAMETERS_OF[role])
    except TypeError as error:
        wanted = ", ".join(PARAMETERS_OF[role])
        raise InputError(f"{chosen.title} should take ({wanted}): {error}") from None
    return chosen


def _wrapped(key: str, given: Any) -> Operator:
    """A class is made with no arguments. It may have the other fields as attributes."""
    if inspect.isclass(given):
        try:
            given = given()
        except Exception as error:
            raise InputError(f"{key}: {given.__name__}() fails: {error}") from error
    if not callable(given):
        kind = type(given).__name__
        raise InputError(f"{key} should be a function or an hpga.Operator, not {kind}")
    fields = (name for name in ("cost", "routine", "traits") if hasattr(given, name))
    return Operator(given, **{name: getattr(given, name) for name in fields})


def _routine_of(operator: Operator) -> tuple[Path, str] | None:
    if operator.routine is None or not (in_file := _IN_FILE.fullmatch(operator.routine.strip())):
        return None
    fun = getattr(operator.fun, "py_func", operator.fun)
    code = getattr(fun, "__code__", None) or getattr(type(fun).__call__, "__code__", None)
    is_in_a_file = code and Path(code.co_filename).is_file()
    folder = Path(code.co_filename).parent if code and is_in_a_file else Path()
    return (folder / user_path(in_file[1])).resolve(), in_file[3]


def _checked_cost(cost: Any) -> Ops | float:
    if not (isinstance(cost, Ops) or (isinstance(cost, Real) and 0 <= float(cost) <= MAX_CYCLES)):
        wanted = f"swsim.Ops(...), or cycles from 0 to {MAX_CYCLES:.0e}"
        raise InputError(f"cost = {shortened(repr(cost))}: should be {wanted}")
    return cost if isinstance(cost, Ops) else float(cost)
