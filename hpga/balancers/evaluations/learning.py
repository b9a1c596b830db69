"""A time law learned from the evaluations that a strategy has run so far."""

from collections.abc import Sequence
from typing import Final

import numpy as np

from hpga.evolution.rules import Floats
from swsim import Ops

_TERMS: Final = 6
# Enough to settle the terms that the observations leave open, and too little to bend the others.
_RIDGE: Final = 1e-6


class ResponseSurface:
    """The logarithm of time, as a quadratic in size and in the logarithm of cores."""

    def __init__(self) -> None:
        self._observations: list[tuple[float, int, float]] = []

    def observe(self, size: float, cores: int, seconds: float) -> None:
        self._observations.append((size, cores, seconds))

    def estimate(self, sizes: Sequence[float], max_cores: int) -> tuple[Floats, Ops]:
        """Seconds by individual and number of cores, and the work of fitting and predicting."""
        seen_sizes, seen_cores, seen_seconds = np.array(self._observations).T
        least, most = seen_sizes.min(), seen_sizes.max()

        def terms(sizes: Floats, cores: Floats) -> Floats:
            # A quadratic runs wild beyond its data, so it is held level there.
            x = (np.clip(sizes, least, most) - least) / ((most - least) or 1)
            y = np.log(np.clip(cores, seen_cores.min(), seen_cores.max()))
            return np.stack([np.ones_like(x), x, y, x * x, x * y, y * y], axis=-1)

        seen, logs = terms(seen_sizes, seen_cores), np.log(seen_seconds)
        normal = seen.T @ seen + _RIDGE * np.eye(_TERMS)
        weights = np.linalg.solve(normal, seen.T @ (logs - logs.mean()))
        counts = np.arange(1.0, max_cores + 1)
        wanted = terms(*np.meshgrid(sizes, counts, indexing="ij"))
        # On fewer cores than were ever tried, expect the worst: that each was fully used.
        seconds = np.exp(wanted @ weights + logs.mean()) * np.maximum(seen_cores.min() / counts, 1)
        fitting = Ops(flops=_TERMS**2, accesses=_TERMS**2, logs=2) * (len(seen) + _TERMS)
        return seconds, fitting + Ops(flops=2 * _TERMS, logs=1, exps=1) * seconds.size
