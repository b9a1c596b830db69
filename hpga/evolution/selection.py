"""Choosing individuals by their values: parents, emigrants, and those that make room."""

import math
from typing import Final

from hpga.evolution.compiler import inlined
from hpga.evolution.rules import EXTREME, RANDOM, Floats, Rules
from hpga.evolution.streams import BREED, EMIGRATE, open_stream, uniform

# Keeps the weight of an individual at the optimum finite.
_MIN_ERROR: Final = 1e-12
_MAX_SLOTS_TO_SCAN: Final = 32


@inlined
def is_better(value: float, other: float) -> bool:
    """Whether `value` is strictly lower than `other`. NaN ranks last."""
    return value < other or (math.isnan(other) and not math.isnan(value))


@inlined
def outranks(value: float, place: int, other: float, other_place: int) -> bool:
    """Whether `value` is better than `other`, or ties with it and has the lower place."""
    return is_better(value, other) or (place < other_place and not is_better(other, value))


@inlined
def choose_parents(
    rules: Rules, island: int, cell: int, generation: int, running_weights: Floats
) -> tuple[int, int]:
    """The slots of two parents, by independent spins of a wheel from `accumulate_weights`."""
    stream = open_stream(rules.seed, island, cell, generation, BREED)
    return spin(running_weights, uniform(stream, 0)), spin(running_weights, uniform(stream, 1))


@inlined
def accumulate_weights(values: Floats, lower_bound: float) -> None:
    """Replace fitness values, lower being better, by the running sum of roulette weights.

    A weight is 1 / (value - `lower_bound`), or, if that bound is NaN, the distance below the worst
    finite value. A value that is not finite weighs nothing.
    """
    worst = -math.inf
    if math.isnan(lower_bound):
        for value in values:
            if worst < value < math.inf:
                worst = value
    total = 0.0
    for place in range(len(values)):
        total += weight_of(values[place], lower_bound, worst)
        values[place] = total


@inlined
def spin(running_weights: Floats, fraction: float) -> int:
    """The slot that lies `fraction` of the way round the wheel. No weight means equal slots."""
    last = len(running_weights) - 1
    total = running_weights[last]
    if not 0 < total < math.inf:
        return int(fraction * (last + 1))
    mark, first = fraction * total, 0
    while last - first > _MAX_SLOTS_TO_SCAN:
        middle = (first + last) // 2
        first, last = (middle + 1, last) if running_weights[middle] <= mark else (first, middle)
    slot = first
    for weight in running_weights[first:last]:  # A count compiles to no branch.
        if weight <= mark:
            slot += 1
    return slot


@inlined
def migration_score(
    rules: Rules,
    purpose: int,
    island: int,
    cell: int,
    generation: int,
    value: float,
    extremes: tuple[float, float],
) -> float:
    """A cell's score, never NaN. The lowest are chosen for the `purpose`: EMIGRATE or MAKE_ROOM.

    A choice by weight is a race of exponential times (Efraimidis and Spirakis, 2006), so each
    cell can score itself from its `value` and the island's `extremes`, the best and the worst.
    """
    leaves, (best, worst) = purpose == EMIGRATE, extremes
    choice = rules.emigrants if leaves else rules.replaced
    value = math.inf if math.isnan(value) else value
    if choice == EXTREME:
        return value if leaves else -value
    time = -math.log(1.0 - uniform(open_stream(rules.seed, island, cell, generation, purpose), 0))
    if choice == RANDOM:
        return time
    if not leaves:
        weight = value - best
    elif math.isfinite(worst) or not math.isnan(rules.lower_bound):
        weight = weight_of(value, rules.lower_bound, worst)
    else:  # Beside a value that is not finite, window weights are all alike.
        weight = 1.0 if value < math.inf else 0.0
    return time / weight if weight > 0 else math.inf


@inlined
def weight_of(value: float, lower_bound: float, worst: float) -> float:
    """As `accumulate_weights` says. `worst` matters only without a lower bound."""
    if not math.isfinite(value):
        return 0.0
    if math.isnan(lower_bound):
        return worst - value
    return 1.0 / (max(value - lower_bound, 0.0) + _MIN_ERROR)
