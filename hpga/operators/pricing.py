"""What a CPE is charged for an operator: its declared cost, or its routine's time on a sample."""

import hashlib
import struct
from collections.abc import Sequence
from typing import Any, Final, NamedTuple

import numpy as np

from hpga.evolution.rules import Floats
from hpga.operators.breeding import OperatorError, OperatorSet
from hpga.operators.operator import ChosenOperator
from hpga.routines import ROUTINES
from swsim import Cpe, Machine, Mpe, Ops, ProgramFault, compile as compile_c
from swsim.internal import Cost, Measured, Stepper, address_of

_LEAST_SAMPLES: Final = 64
_MOST_CYCLES: Final = 10**8
_CELL: Final = struct.Struct("<qqqdqqQ")


class Sampling(NamedTuple):
    """What the inputs of a sample are drawn from."""

    breeder: OperatorSet
    box: Floats
    traits: Floats
    neighbors: int


class _Input(NamedTuple):
    """The cell's own point is the first, and its value too."""

    points: Floats
    values: Floats
    stream: int


def probe(chosen: ChosenOperator, sampling: Sampling) -> str:
    """A digest of what it gives for some fixed inputs. Raises `OperatorError`."""
    outputs = [_in_python(chosen, sampling, each) for each in _inputs(sampling, 8)]
    return hashlib.sha256(
        " ".join(f"{x:.9g}" for x in np.concatenate(outputs)).encode()
    ).hexdigest()


def sampled_work(chosen: ChosenOperator, sampling: Sampling, machine: Machine) -> Measured:
    """All CPEs call its routine at once. Each is charged their mean, and the wait for the last.

    Raises `InputError` if it does not compile, faults, or gives other results than its Python.
    """
    assert chosen.routine
    path, name = chosen.routine
    try:
        routine = getattr(compile_c(path, include=[ROUTINES / "include"]), name)
    except AttributeError as error:
        raise OperatorError(f"the routine of {chosen.title}: in {path.name}, {error}") from None
    cpes, stepper = machine.mesh.size, Stepper(machine, range(1), _MOST_CYCLES)
    inputs = _inputs(sampling, rounds := cpes * -(-_LEAST_SAMPLES // cpes))
    outputs: dict[int, Floats] = {}

    async def kernel(cpe: Cpe) -> None:
        while True:
            first = await stepper.pause(cpe)
            own = inputs[first + cpe.id]
            outputs[first + cpe.id] = await _in_c(cpe, chosen, routine, sampling, own)

    async def main(mpe: Mpe) -> None:
        await mpe.spawn(kernel)
        while True:
            await stepper.pause(mpe)

    try:
        stepper.start(main)
        steps = [stepper.run(first) for first in range(0, rounds, cpes)]
    except ProgramFault as fault:
        raise OperatorError(f"the routine of {chosen.title} failed on a CPE. {fault}") from None
    finally:
        stepper.close()
    _check_same(chosen, sampling, inputs, outputs)
    parts = [
        Measured(
            Cost(*(cpes * x for x in each.elapsed)),
            each.ledger[1:].sum(axis=0).tolist(),
            each.counters.sum(axis=0).tolist(),
            each.routines,
        )
        for each in steps
    ]
    return Measured.sum_of(parts).times(1 / rounds).idle_at_a_barrier()


def placeholder(chosen: ChosenOperator, dim: int) -> Ops:
    """For one that declares nothing. It counts as assumed."""
    return Ops(flops=10 if chosen.role == "selection" else 10 * dim)


def _inputs(sampling: Sampling, count: int) -> list[_Input]:
    """Each has the most neighbours that a cell has, since the slowest cell sets the time."""
    rng, (lower, upper) = np.random.Generator(np.random.PCG64(0)), sampling.box
    rows = 1 + max(sampling.neighbors, 1)
    return [
        _Input(
            lower + (upper - lower) * rng.random((rows, len(lower))),
            1 + rng.random(rows),
            int(rng.integers(2**63)),
        )
        for _ in range(count)
    ]


def _in_python(chosen: ChosenOperator, sampling: Sampling, given: _Input) -> Floats:
    """Its result, and then the traits."""
    points, values = given.points.copy(), given.values.copy()
    cell = sampling.breeder.cell(sampling.traits, values[0], given.stream)
    arguments = {
        "selection": (values[1:],),
        "crossover": (points[0], points[1]),
        "mutation": (points[0],),
        "update": (points[0], points[1:], values[1:]),
    }
    result = sampling.breeder.checked[chosen.role](*arguments[chosen.role], cell)
    return np.append(result, cell.traits)


async def _in_c(
    cpe: Cpe, chosen: ChosenOperator, routine: Any, sampling: Sampling, given: _Input
) -> Floats:
    def placed(contents: Any, dtype: Any = np.float64) -> Any:
        array = cpe.ldm.alloc(np.shape(contents) or 1, dtype)
        array[...] = contents
        return array

    count, dim = len(given.values) - 1, given.points.shape[1]
    rows = [placed(row) for row in given.points[: None if chosen.role == "update" else 2]]
    child, values = placed(np.zeros(dim)), placed(given.values[1:])
    lower, upper, traits = map(placed, (*sampling.box, np.append(sampling.traits, 0)))
    places = [address_of(cpe, each) for each in (lower, upper, traits)]
    fields = _CELL.pack(*places, given.values[0], dim, 1, given.stream)
    cell = placed(np.frombuffer(fields, np.uint8), np.uint8)
    others = placed([address_of(cpe, row) for row in rows[1:]], np.int64).view(np.uint8)
    arguments, result = {
        "selection": ((values, count), None),
        "crossover": ((rows[0], rows[1], child), child),
        "mutation": ((rows[0],), rows[0]),
        "update": ((rows[0], others, values, count, child), child),
    }[chosen.role]
    returned = await cpe.call(routine, *arguments, cell)
    output = np.append(np.nan if returned is None else returned, traits[:-1])
    output = output if result is None else np.append(result, traits[:-1])
    cpe.ldm.clear()
    return output


def _check_same(
    chosen: ChosenOperator, sampling: Sampling, inputs: Sequence[_Input], outputs: dict[int, Floats]
) -> None:
    """Otherwise the cost would be that of some other code."""
    tolerance = 1e-9 * float(np.abs(sampling.box).max())
    for number, given in enumerate(inputs):
        expected, found = _in_python(chosen, sampling, given), outputs[number]
        if len(differing := np.flatnonzero(~np.isclose(found, expected, 1e-9, tolerance))):
            place, size = differing[0], len(expected) - len(sampling.traits)
            what = f"trait {place - size}" if place >= size else f"x[{place}]"
            what = "the index" if chosen.role == "selection" and not place else what
            raise OperatorError(
                f"{chosen.title} and its routine disagree: for one input, {what} is "
                f"{expected[place]:.12g} in Python and {found[place]:.12g} in C. They must draw "
                "their random numbers in the same order."
            )
