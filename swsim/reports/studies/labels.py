"""A sweep's keys and values, as short as a plot needs them."""

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from statistics import median
from typing import Any, Final

from swkit.inputs.grid import Axes, axis_value, keys_of
from swkit.inputs.units import format_si
from swkit.output.plotting import drawable
from swsim.machine.description import PARAMETERS
from swsim.studies.lines import parameter_of

_MAX_LETTERS: Final = 22
_UNITS_IN_NAMES: Final = ("count", "factor", "switch", "bytes", "Hz", "cycles", "ns")


@dataclass(frozen=True)
class GridAxis:
    """One axis of a sweep."""

    name: str
    values: Sequence[Any]

    @property
    def title(self) -> str:
        """Its keys, and their unit where neither the keys nor the ticks have it."""
        unit = f" ({self._unit})" if self._unit not in ("", *_UNITS_IN_NAMES) else ""
        return " = ".join(map(parameter_of, keys_of([self.name]))) + unit

    @property
    def is_numeric(self) -> bool:
        """If not, its values lie evenly, in the order given."""
        return all(
            type(value) is not bool and isinstance(value, int | float) for value in self.values
        )

    @cached_property
    def is_log(self) -> bool:
        """Whether its values multiply: their middle is nearer the ends' geometric mean."""
        if not self.is_numeric or (low := min(self.values)) <= 0:
            return False
        middle, high = median(self.values), max(self.values)
        is_nearer = abs(middle - math.sqrt(low * high)) < abs(middle - (low + high) / 2)
        return bool(is_nearer and high >= 3 * low)

    @cached_property
    def ordered(self) -> list[Any]:
        """Its values as they are drawn, each once."""
        once = list({repr(value): value for value in self.values}.values())
        return sorted(once) if self.is_numeric else once

    def index(self, setting: Mapping[str, Any]) -> int:
        """Of a point, in `ordered`."""
        return self._indices[repr(axis_value(setting, self.name))]

    def label(self, setting: Mapping[str, Any]) -> str:
        """Of a point."""
        return self.labels[self.index(setting)]

    @cached_property
    def labels(self) -> list[str]:
        """Of `ordered`."""
        return short_names([self._with_unit(value) for value in self.ordered])

    @cached_property
    def _indices(self) -> dict[str, int]:
        return {repr(value): place for place, value in enumerate(self.ordered)}

    @property
    def _unit(self) -> str:
        parameter = PARAMETERS.get(parameter_of(keys_of([self.name])[0]))
        return parameter.unit if parameter else ""

    def _with_unit(self, value: object) -> str:
        if isinstance(value, bool):
            return str(value).lower()
        if not isinstance(value, int | float):
            return str(value)
        if self._unit == "bytes":
            power = max(
                n for n in range(4) if not n or (value >= 1024**n and not 8 * value % 1024**n)
            )
            return f"{value / 1024**power:,.12g} {' KMG'[power].strip()}B"
        return format_si(value, "Hz") if self._unit == "Hz" else f"{value:,.6g}"


def grid_axes(vary: Axes | Mapping[str, list[Any]]) -> list[GridAxis]:
    """Those that move, the longest first. A sweep of one point has its first."""
    axes = [GridAxis(name, values) for name, values in vary.items()]
    moving = [axis for axis in axes if len(axis.ordered) > 1]
    return sorted(moving, key=lambda axis: -len(axis.ordered)) or axes[:1]


def short_names(names: Sequence[str], letters: int = _MAX_LETTERS) -> list[str]:
    """Each different from the rest. A long path keeps only the parts in which it differs."""
    names = list(map(drawable, names))
    if max(map(len, names)) > letters and all(
        re.search(r"[/\\]", x) for x in names if len(x) > letters
    ):
        paths = [re.split(r"[/\\]", name) for name in names]
        names = [path[-1] for path in paths]
        if len(set(names)) < len(names):
            shared = set(paths[0]).intersection(*paths)
            names = [
                "/".join(part for part in path if part not in shared) or path[-1] for path in paths
            ]
    half = letters // 2
    names = [x if len(x) <= letters else f"{x[:half]}…{x[1 - half :]}" for x in names]
    is_unique = len(set(names)) == len(names)
    return names if is_unique else [f"{name} ({n})" for n, name in enumerate(names, start=1)]


def spaced(places: Sequence[float], room: int) -> list[int]:
    """The indices of those of the rising `places` that leave each tick a `room`th of the span."""
    kept, gap = [0], (places[-1] - places[0]) / max(room, 1)
    for index, place in enumerate(places):
        if index and place - places[kept[-1]] >= 0.999 * gap:
            kept.append(index)
    return kept
