"""Counter-based random numbers: a draw is a hash of who asks, when and what for.

There is no generator state to share, save or advance. So a run is the same on either engine and
on any number of ranks or threads. The hash is the output function of SplitMix64 (Steele, Lea
and Flood, 2014).
"""

from typing import Final

import numpy as np

from hpga.evolution.compiler import inlined

INITIALISE, BREED, MUTATE, EMIGRATE, MAKE_ROOM, SEND = range(6)

_GOLDEN_GAMMA: Final = np.uint64(0x9E3779B97F4A7C15)


@inlined
def draw(stream: np.uint64, counter: int) -> np.uint64:
    """The stream's 64 random bits at position `counter`."""
    bits = stream + (np.uint64(counter) + np.uint64(1)) * _GOLDEN_GAMMA
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return bits ^ (bits >> np.uint64(31))


@inlined
def open_stream(seed: int, island: int, cell: int, generation: int, purpose: int) -> np.uint64:
    """The stream of one cell in one generation, for one `purpose`, such as BREED."""
    # The cell comes last, so that a loop over cells can hoist the rest.
    return draw(draw(draw(draw(draw(np.uint64(0), seed), island), generation), purpose), cell)


@inlined
def uniform(stream: np.uint64, counter: int) -> float:
    """The stream's draw at position `counter`, as a float in [0, 1)."""
    return float(np.int64(draw(stream, counter) >> np.uint64(11))) * 2.0**-53


@inlined
def below(stream: np.uint64, counter: int, limit: int) -> int:
    """The stream's draw at position `counter`, as a whole number from 0 to `limit` - 1."""
    return int(uniform(stream, counter) * limit)
