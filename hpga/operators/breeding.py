"""Making children with a run's operators: compiled if Numba can, or else in Python.

Both engines call `OperatorSet.breed`, so their children are equal to the bit.
"""

import math
import reprlib
import traceback
import warnings
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import cache, lru_cache, partial
from numbers import Integral
from typing import Any, Final, NamedTuple

import numba
import numpy as np
from numba import types
from numba.core.errors import NumbaWarning
from numba.extending import overload_method
from numpy.typing import NDArray

from hpga.evolution.compiler import compiled
from hpga.evolution.rules import Floats
from hpga.evolution.streams import BREED, open_stream, uniform
from hpga.operators import built_in
from hpga.operators.operator import PARAMETERS_OF, ChosenOperator
from hpga.problems.own.calling import ObjectiveError
from swkit.errors import Terminated


class BreedingCell(NamedTuple):
    """What an operator knows beside its arrays."""

    lower: Floats
    upper: Floats
    traits: Floats
    """A copy of the cell's own. The child takes them, as the operators leave them."""
    value: float
    """Of the cell's own individual."""
    generation: int
    stream: NDArray[np.uint64]
    """Its random stream, and the draws so far."""

    def random(self) -> float:
        """From 0 up to 1."""
        self.stream[1] += np.uint64(1)
        return uniform(self.stream[0], np.int64(self.stream[1]) - 1)  # type: ignore[arg-type]

    def integers(self, count: int) -> int:
        """From 0 to `count` - 1."""
        return int(self.random() * count)

    def normal(self) -> float:
        """With mean 0 and deviation 1, by Box and Muller's method."""
        radius = math.sqrt(-2 * math.log(1 - self.random()))
        return radius * math.cos(2 * math.pi * self.random())


def _teach_numba(method: Callable[..., Any]) -> None:
    def typed(self: Any, *_: Any) -> Any:
        return method if self.instance_class is BreedingCell else None

    typed.__wrapped__ = method  # type: ignore[attr-defined]  # Numba compares their signatures.
    overload_method(types.BaseNamedTuple, method.__name__, strict=False)(typed)


for _method in (BreedingCell.random, BreedingCell.integers, BreedingCell.normal):
    _teach_numba(_method)

_ROW, _ANY_ROW, _FIXED_ROW = (
    types.float64[::1],
    types.float64[:],
    types.Array(types.float64, 1, "C", True),
)
_CELL: Final = types.NamedTuple(
    [_FIXED_ROW, _FIXED_ROW, _ROW, types.float64, types.int64, types.uint64[::1]], BreedingCell
)
_SIGNATURES: Final = {
    "selection": types.int64(_ROW, _CELL),
    "crossover": _ANY_ROW(_ROW, _ROW, _CELL),
    "mutation": _ANY_ROW(_ROW, _CELL),
    "update": _ANY_ROW(_ROW, types.float64[:, ::1], _ROW, _CELL),
}


class OperatorError(ObjectiveError):
    """The user's operator raised, or returned what it should not."""


class Brood(NamedTuple):
    """Some cells that are to have a child each, on each of some islands."""

    genes: Floats
    """By island and individual: the point, and then the traits."""
    fitness: Floats
    neighbors: NDArray[np.int32]
    """A row for each of the first individuals: how many it has, and then who they are."""
    first_island: int
    first_cell: int
    """These two, and the rest, choose the random numbers."""
    seed: int
    generation: int


class OperatorSet:
    """`box` has a row of lower bounds and one of upper. Warns of an operator that never repeats."""

    def __init__(self, operators: Mapping[str, ChosenOperator], box: Floats) -> None:
        self._box, self._has_update = box.copy(), "update" in operators
        self._box.flags.writeable = False
        spare = built_in.DEFAULTS | built_in.DE
        funs = {
            role: operators[role].operator.fun if role in operators else spare[role].fun
            for role in PARAMETERS_OF
        }
        self._compiled = {role: _compile(role, _Same(fun)) for role, fun in funs.items()}
        self.checked = {
            role: partial(_call, each, box.shape[1]) for role, each in operators.items()
        }
        """Each as a function of Python that raises `OperatorError`."""
        self.notes = [
            f"Numba cannot compile {operators[role].title}, so the run breeds in Python: {why}"
            for role, why in self._compiled.items()
            if isinstance(why, str)
        ]
        self._loop = None if self.notes else _compiled_loop()

    def breed(self, brood: Brood, children: Floats) -> None:
        """A row of `children` for each cell, unclipped. Raises `OperatorError`."""
        shared = self._has_update, brood, self._box[0], self._box[1], children
        if self._loop:
            with suppress(Exception):  # After a failure, Python finds the line.
                self._loop(*self._compiled.values(), *shared)
                return
        select, cross, mutate, update = map(self.checked.get, PARAMETERS_OF)
        _breed(select, cross, mutate, update, *shared)

    def cell(self, traits: Floats, value: float, stream: int) -> BreedingCell:
        """For trying an operator by itself, in generation 1."""
        lower, upper = self._box
        return BreedingCell(lower, upper, traits.copy(), value, 1, np.array([stream, 0], np.uint64))


def _breed(
    select: Any,
    cross: Any,
    mutate: Any,
    update: Any,
    has_update: bool,
    brood: Brood,
    lower: Floats,
    upper: Floats,
    children: Floats,
) -> None:
    genes, fitness, neighbors, first_island, first_cell, seed, generation = brood
    dim, stream, row = len(lower), np.zeros(2, np.uint64), 0
    for island in range(len(genes)):
        own, worth = genes[island], fitness[island]
        for place in range(len(neighbors)):
            near = neighbors[place, 1 : 1 + neighbors[place, 0]]
            stream[0] = open_stream(
                seed, first_island + island, first_cell + place, generation, BREED
            )
            stream[1] = 0
            cell = BreedingCell(
                lower, upper, own[place, dim:].copy(), worth[place], generation, stream
            )
            if has_update:
                points = np.empty((len(near), dim))
                for slot in range(len(near)):
                    for j in range(dim):
                        points[slot, j] = own[near[slot], j]
                child = update(own[place, :dim].copy(), points, worth[near], cell)
            else:
                one, other = select(worth[near], cell), select(worth[near], cell)
                if not (0 <= one < len(near) and 0 <= other < len(near)):
                    raise IndexError
                child = cross(own[near[one], :dim].copy(), own[near[other], :dim].copy(), cell)
                if len(child) != dim:
                    raise IndexError
                child = mutate(child.copy(), cell)
            if len(child) != dim:
                raise IndexError
            for j in range(dim):
                if math.isnan(child[j]):
                    raise ValueError
                children[row, j] = child[j]
            for j in range(len(cell.traits)):
                children[row, dim + j] = cell.traits[j]
            row += 1


@cache
def _compiled_loop() -> Any:
    """It calls the operators by address, and so one copy, from Numba's cache, serves them all."""
    loop: Any = compiled(_breed)
    functions = map(types.FunctionType, _SIGNATURES.values())
    arrays = types.float64[:, :, ::1], types.float64[:, ::1], types.int32[:, ::1]
    brood_type = types.NamedTuple([*arrays, *[types.int64] * 4], Brood)
    rest = types.boolean, brood_type, _FIXED_ROW, _FIXED_ROW, types.float64[:, ::1]
    with _quietly():
        loop.compile((*functions, *rest))
    loop.disable_compile()
    return loop


class _Same:
    """A key for any callable, even one that cannot be hashed."""

    def __init__(self, fun: Any) -> None:
        self.fun = getattr(fun, "py_func", fun)

    def __hash__(self) -> int:
        return id(self.fun)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, _Same) and other.fun is self.fun


@lru_cache(maxsize=64)
def _compile(role: str, key: _Same) -> Any:
    """The compiled function, or else the reason in words."""
    fun, signature = key.fun, _SIGNATURES[role]
    if not hasattr(fun, "__code__") or hasattr(fun, "__self__"):
        return "it is no plain function."
    options = {"nogil": True, "boundscheck": True, "error_model": "numpy"}
    try:
        with _quietly():
            is_ours = fun.__module__ == built_in.__name__
            dispatcher: Any = compiled(fun) if is_ours else numba.njit(fun, **options)
            dispatcher.compile(signature)
    except Exception as error:
        lines = (line.strip() for line in str(error).splitlines())
        return next((x for x in lines if x and not x.startswith("Failed in")), repr(error))
    return dispatcher


@contextmanager
def _quietly() -> Iterator[None]:
    with warnings.catch_warnings(action="ignore", category=NumbaWarning):
        yield


def _call(chosen: ChosenOperator, dim: int, *arguments: Any) -> Any:
    fun = chosen.operator.fun
    try:
        returned = getattr(fun, "py_func", fun)(*arguments)
    except Terminated:
        raise
    except (Exception, SystemExit) as error:
        what = "".join(traceback.format_exception_only(error)).strip()
        frames = traceback.extract_tb(error.__traceback__)[1:2]
        line = "".join(f"\n  {each.filename}:{each.lineno}: {each.line}" for each in frames)
        raise OperatorError(f"{chosen.title} raised {what}{line}") from error
    wanted = f"an array of {dim} numbers, none of them NaN"
    if chosen.role == "selection":
        wanted = f"an index from 0 to {len(arguments[0]) - 1}"
        if isinstance(returned, Integral) and 0 <= int(returned) < len(arguments[0]):
            return returned
    else:
        with suppress(TypeError, ValueError):
            child = np.asarray(returned)
            if child.shape == (dim,) and child.dtype.kind in "iuf" and not np.isnan(child).any():
                return child.astype(np.float64)
    shown = " ".join(reprlib.repr(returned).split())
    if isinstance(returned, np.ndarray) and returned.shape != (dim,):
        shown = f"an array of shape {returned.shape}"
    raise OperatorError(f"{chosen.title} returned {shown}, and should return {wanted}")
