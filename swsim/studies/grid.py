"""`--vary`: from lists and ranges to the points of a grid."""

import itertools
import math
import re
from collections import Counter
from collections.abc import Iterable, Mapping
from decimal import Decimal
from typing import Any, Final

import numpy as np

from swsim.support.errors import InputError
from swsim.support.units import number_in

MOST_POINTS: Final = 10_000

Vary = Mapping[str, str | Iterable[Any]]
Axes = dict[str, list[Any]]


def parse_vary(options: Iterable[str]) -> dict[str, str]:
    vary: dict[str, str] = {}
    for option in options:
        keys, _, values = (part.strip() for part in option.partition("="))
        if not keys or not values:
            raise InputError(f"--vary takes KEY=A,B,C or KEY=FIRST:LAST:STEP, not {option!r}")
        if keys in vary:
            raise InputError(f"{keys} is varied twice: list all its values in one --vary")
        vary[keys] = values
    return vary


def axes_of(vary: Vary) -> Axes:
    """Each axis is named by a key, or by several joined with `+`, which move together."""
    axes = {name: _values(name, values) for name, values in vary.items()}
    if not axes:
        raise InputError("there is nothing to vary: add --vary KEY=A,B,C")
    if twice := [key for key, count in Counter(keys_of(axes)).items() if count > 1]:
        raise InputError(f"{twice[0]} is varied twice")
    if (size := math.prod(map(len, axes.values()))) > MOST_POINTS:
        raise InputError(f"the grid has {size:,} points, and the limit is {MOST_POINTS:,}")
    return axes


def keys_of(names: Iterable[str]) -> list[str]:
    return [key.strip() for name in names for key in name.split("+")]


def points_of(axes: Axes) -> list[dict[str, Any]]:
    """The last axis moves fastest."""
    return [
        {key: value for name, value in zip(axes, values, strict=True) for key in keys_of([name])}
        for values in itertools.product(*axes.values())
    ]


def _values(name: str, given: str | Iterable[Any]) -> list[Any]:
    if isinstance(given, str):
        values = [value for item in given.split(",") for value in _expand(name, item.strip())]
    elif isinstance(given, Iterable):
        values = [_plain(name, value) for value in itertools.islice(given, MOST_POINTS + 1)]
    else:
        values = [_plain(name, given)]
    if not values or "" in values:
        raise InputError(f"{name}: a value is missing from {given!r}")
    return values


def _plain(name: str, value: Any) -> Any:
    """As JSON can hold it."""
    value = value.item() if isinstance(value, np.generic) else value
    if hasattr(value, "__fspath__"):
        return str(value)
    if not isinstance(value, str | int | float):
        raise InputError(f"{name}: give numbers, names or files, not a {type(value).__name__}")
    return value


def _expand(name: str, item: str) -> list[Any]:
    """`1:4` is 1, 2, 3, 4; `0:1:0.25` adds; and `8KB:64KB:x2` multiplies. `..` is as `:`."""
    if item.lower() in ("false", "true"):
        return [item.lower() == "true"]
    first, *rest = re.split(r":|\.\.", item)
    is_geometric = len(rest) == 2 and rest[1].startswith(("x", "*"))
    numbers = [
        number_in(part.lstrip("x*") if n == 2 else part) for n, part in enumerate([first, *rest])
    ]
    if numbers[0] is None:
        return [item]
    if not rest:
        return [_native(numbers[0])]
    if len(rest) > 2 or None in numbers:
        raise InputError(
            f"{name}: a range is FIRST:LAST, FIRST:LAST:STEP or FIRST:LAST:x2, not {item}"
        )
    value, last, step = [*(number or Decimal(0) for number in numbers), Decimal(1)][:3]
    if last < value or (step <= 1 or value <= 0 if is_geometric else step <= 0):
        raise InputError(f"{name}: the range {item} never rises from its first value to its last")
    values: list[Any] = []
    while value <= last:
        if len(values) == MOST_POINTS:
            raise InputError(f"{name}: the range {item} has over {MOST_POINTS:,} values")
        values.append(_native(value))
        value = value * step if is_geometric else value + step
    return values


def _native(number: Decimal) -> int | float:
    return int(number) if number == int(number) else float(number)
