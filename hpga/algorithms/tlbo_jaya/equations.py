"""The paper's equations for one individual. Both engines call these.

As in its Algorithms 2 to 4, where a thread holds one variable, each variable has its own draws.
"""

from typing import NamedTuple

from hpga.evolution.compiler import inlined
from hpga.evolution.rules import Floats
from hpga.evolution.selection import is_better
from hpga.evolution.streams import BREED, INITIALISE, MUTATE, open_stream, uniform


class Turn(NamedTuple):
    """Whose random numbers to draw."""

    seed: int
    island: int
    cell: int
    generation: int


@inlined
def initialise(turn: Turn, box: Floats, new: Floats) -> None:
    """`box` has the lower bounds in one row, and the upper in the next."""
    stream = open_stream(turn.seed, turn.island, turn.cell, turn.generation, INITIALISE)
    for j in range(len(new)):
        new[j] = _clip(box[0, j] + uniform(stream, j) * (box[1, j] - box[0, j]), box, j)


@inlined
def teach(turn: Turn, box: Floats, x: Floats, teacher: Floats, mean: Floats, new: Floats) -> None:
    """Equations 1 and 2."""
    stream = open_stream(turn.seed, turn.island, turn.cell, turn.generation, BREED)
    for j in range(len(new)):
        factor = 1.0 + (uniform(stream, 2 * j + 1) >= 0.5)
        new[j] = _clip(x[j] + uniform(stream, 2 * j) * (teacher[j] - factor * mean[j]), box, j)


@inlined
def learn(
    turn: Turn,
    box: Floats,
    x: Floats,
    value: float,
    partner: Floats,
    partner_value: float,
    new: Floats,
) -> None:
    """Equation 3: towards the partner, unless it is worse."""
    stream = open_stream(turn.seed, turn.island, turn.cell, turn.generation, MUTATE)
    sign = -1.0 if is_better(value, partner_value) else 1.0
    for j in range(len(new)):
        new[j] = _clip(x[j] + uniform(stream, j) * (sign * (partner[j] - x[j])), box, j)


@inlined
def jaya(turn: Turn, box: Floats, x: Floats, best: Floats, worst: Floats, new: Floats) -> None:
    """Equation 4."""
    stream = open_stream(turn.seed, turn.island, turn.cell, turn.generation, BREED)
    for j in range(len(new)):
        towards = uniform(stream, 2 * j) * (best[j] - abs(x[j]))
        away = uniform(stream, 2 * j + 1) * (worst[j] - abs(x[j]))
        new[j] = _clip(x[j] + towards - away, box, j)


@inlined
def _clip(value: float, box: Floats, j: int) -> float:
    """A NaN, which an overflow can leave, goes to the lower bound."""
    return min(value, box[1, j]) if value > box[0, j] else float(box[0, j])
