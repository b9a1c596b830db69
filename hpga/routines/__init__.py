"""HPGA's work on the simulated cores, as C. The algorithms and the problems both build from it."""

from pathlib import Path
from typing import Final

from swsim.internal import OpCosts

ROUTINES: Final = Path(__file__).parent


def built_vector_bytes(core: OpCosts) -> int:
    """The width of the vectors that the routines use on a kind of core: 64, 32, or 8 for none."""
    return next(width for width in (64, 32, 8) if width <= core.vector_bytes)
