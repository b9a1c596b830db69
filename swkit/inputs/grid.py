"""`--vary`: from lists and ranges to the points of a grid."""

import itertools
import math
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from decimal import Decimal
from typing import Any, Final

import numpy as np

from swkit.errors import InputError, shortened
from swkit.inputs.units import as_typed, number_in
from swkit.limits import MAX_POINTS

# A comma inside quotes or brackets separates nothing.
_LIST_TOKEN: Final = re.compile(r""""[^"]*"|(?<!\w)'[^']*'|.""", re.DOTALL)
# Nobody starts a value with a zero, so this is 1,000 or 0,05.
_COMMA_IN_NUMBER: Final = re.compile(r"\d+,0\d+")

Vary = Mapping[str, str | Iterable[Any]]
Axes = dict[str, list[Any]]


def parse_vary(options: Iterable[str]) -> dict[str, str]:
    """The arguments of `--vary` as a dict from each axis to its values, still as text.

    Raises `InputError` if one is not KEY=VALUES, or if an axis comes twice.
    """
    vary: dict[str, str] = {}
    for option in options:
        keys, _, values = (part.strip() for part in option.partition("="))
        if not keys or not values:
            raise InputError(f"--vary takes KEY=A,B,C or KEY=FIRST:LAST:STEP, not {option!r}")
        if keys in vary:
            raise InputError(f"{keys} is varied twice: list all its values in one --vary")
        vary[keys] = values
    return vary


def axes_of(vary: Vary, is_text: Callable[[str], bool] = lambda _: False) -> Axes:
    """The values along each axis of a grid, with lists and ranges in text expanded.

    An axis is named by a key, or by several joined with `+`, which move together. `is_text` picks
    the keys for which `-5:5` or `007` is no range and no number. Raises `InputError` for a bad
    range, a key that comes twice, or too many points.
    """
    axes = {
        name: _values(name, values, any(map(is_text, keys_of([name]))))
        for name, values in vary.items()
    }
    if not axes:
        raise InputError("there is nothing to vary: add --vary KEY=A,B,C")
    if twice := [key for key, count in Counter(keys_of(axes)).items() if count > 1]:
        raise InputError(f"{twice[0]} is varied twice")
    if (size := math.prod(map(len, axes.values()))) > MAX_POINTS:
        raise InputError(f"the grid has {size:,} points, and the limit is {MAX_POINTS:,}")
    return axes


def keys_of(names: Iterable[str]) -> list[str]:
    """The keys of all these axes. The axis `a+b` has the two keys `a` and `b`."""
    return [key.strip() for name in names for key in name.split("+")]


def axis_value(point: Mapping[str, Any], axis: str) -> Any:
    """Where a point lies along the axis of this name."""
    return point[keys_of([axis])[0]]


def points_of(axes: Axes) -> list[dict[str, Any]]:
    """Every point of the grid, as a value for each key. The last axis moves fastest."""
    return [
        {key: value for name, value in zip(axes, values, strict=True) for key in keys_of([name])}
        for values in itertools.product(*axes.values())
    ]


def _values(name: str, given: str | Iterable[Any], is_text: bool) -> list[Any]:
    if isinstance(given, str):
        values = list(itertools.islice(_typed_values(name, given, is_text), MAX_POINTS + 1))
    elif isinstance(given, Iterable):
        values = [_plain(name, value) for value in itertools.islice(given, MAX_POINTS + 1)]
    else:
        values = [_plain(name, given)]
    if not values or "" in values:
        raise InputError(f"{name}: a value is missing from {shortened(given)!r}")
    if len(values) > MAX_POINTS:
        raise InputError(f"{name}: {shortened(given)} has over {MAX_POINTS:,} values")
    return values


def _typed_values(name: str, typed: str, is_text: bool) -> Iterator[Any]:
    if not is_text and (grouped := _COMMA_IN_NUMBER.search(typed)):
        raise InputError(
            f"{name}: commas separate the values, so {grouped[0]} is not one number. "
            "Write thousands as in 1000, and fractions as in 0.05"
        )
    for item in _items(typed):
        if len(item) > 1 and item[0] == item[-1] and item[0] in "\"'":
            yield item[1:-1]
        else:
            yield from [item] if is_text else _expand(name, item)


def _items(typed: str) -> list[str]:
    items, depth = [""], 0
    for token in _LIST_TOKEN.findall(typed):
        depth += {"[": 1, "]": -1}.get(token, 0)
        if token == "," and depth <= 0:
            items.append("")
        else:
            items[-1] += token
    return [item.strip() for item in items]


def _plain(name: str, value: Any) -> Any:
    """As JSON can hold it."""
    value = value.item() if isinstance(value, np.generic) else value
    if hasattr(value, "__fspath__"):
        return str(value)
    if not isinstance(value, str | int | float):
        raise InputError(f"{name}: give numbers, names or files, not a {type(value).__name__}")
    return value


def _expand(name: str, item: str) -> Iterable[Any]:
    """`1:4` is 1, 2, 3, 4; `0:1:0.25` adds; and `8KB:64KB:x2` multiplies. `..` is as `:`."""
    if item.lower() in ("false", "true"):
        return [item.lower() == "true"]
    first, *rest = (part.strip() for part in re.split(r":|\.\.", item.lower()))
    is_geometric = len(rest) == 2 and rest[1].startswith(("x", "*"))
    numbers = [
        number_in(part.lstrip("x*") if n == 2 else part) for n, part in enumerate([first, *rest])
    ]
    if numbers[0] is None:
        return [item]
    if not rest:
        return [as_typed(_native(numbers[0]), item)]
    if len(rest) > 2 or None in numbers:
        raise InputError(
            f"{name}: a range is FIRST:LAST, FIRST:LAST:STEP or FIRST:LAST:x2, not {item}"
        )
    value, last, step = [*(number or Decimal(0) for number in numbers), Decimal(1)][:3]
    if last < value or (step <= 1 or value <= 0 if is_geometric else step <= 0):
        raise InputError(f"{name}: the range {item} never rises from its first value to its last")
    return (as_typed(each, first, *rest) for each in _steps(value, last, step, is_geometric))


def _steps(value: Decimal, last: Decimal, step: Decimal, is_geometric: bool) -> Iterator[Any]:
    while value <= last:
        yield _native(value)
        value = value * step if is_geometric else value + step


def _native(number: Decimal) -> int | float:
    return int(number) if number == int(number) else float(number)
