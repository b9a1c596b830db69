"""The box that is searched, as people write it."""

import math
from typing import Any, Final

import numpy as np

from swkit.inputs.units import plain_signs

MAX_VARIABLES: Final = 100_000

Pairs = tuple[tuple[float, float], ...]


def as_pairs(bounds: Any) -> Pairs:
    """The (lower, upper) pairs in "LO:HI,LO:HI", one pair, a sequence of pairs or SciPy's Bounds.

    Raises ValueError if they are malformed, too many, not finite or in the wrong order. Its message
    is worded to follow the word "bounds".
    """
    if isinstance(bounds, str):
        bounds = [pair.split(":") for pair in plain_signs(bounds).split(",")]
    elif hasattr(bounds, "lb") and hasattr(bounds, "ub"):
        bounds = np.column_stack(np.broadcast_arrays(bounds.lb, bounds.ub))
    try:
        table = np.array(bounds, np.float64, ndmin=2)
    except (OverflowError, TypeError, ValueError):
        table = np.empty(0)
    if table.ndim != 2 or table.shape[1] != 2 or not len(table):
        raise ValueError("should be pairs of numbers, as in -5:5 or [(-5, 5), (0, 1)]")
    if len(table) > MAX_VARIABLES:
        raise ValueError(f"should be for at most {MAX_VARIABLES:,} variables")
    pairs = tuple((low, high) for low, high in table.tolist())
    for variable, (low, high) in enumerate(pairs):
        where = f" for x[{variable}]" if len(pairs) > 1 else ""
        if not math.isfinite(high - low):
            raise ValueError(f"should be finite, and are {low:g}:{high:g}{where}")
        if low > high:
            raise ValueError(f"should have the lower first, and are {low:g}:{high:g}{where}")
    return pairs
