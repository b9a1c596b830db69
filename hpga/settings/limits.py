"""The largest run that may be asked for. docs/limits.md lists these."""

from typing import Final

MAX_ISLANDS: Final = 10**7
MAX_POPULATION: Final = 10**7
MAX_GENERATIONS: Final = 10**8
MAX_EDGES: Final = 10**6
"""Of a topology that is given as a list or a graph."""
MAX_EVALUATIONS: Final = 10**18
