"""The lines of a sweep's grid."""

from collections import defaultdict
from collections.abc import Sequence

from swkit.inputs.grid import keys_of
from swsim.records.studies import Point


def lines_along(axis: str, points: Sequence[Point]) -> list[list[Point]]:
    """The points in groups, each of which differ only along this axis. Their order is kept."""
    own, lines = keys_of([axis]), defaultdict(list)
    for point in points:
        # As text, since a value may be a list.
        lines[repr([value for key, value in point.set.items() if key not in own])].append(point)
    return list(lines.values())


def parameter_of(key: str) -> str:
    """A varied key as the machine knows it, if it is one of its parameters."""
    return key.removeprefix("machine.")
