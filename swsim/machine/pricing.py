"""From counted operations to whole cycles."""

import math
from collections.abc import Mapping
from typing import Final, Literal, NamedTuple

from swsim.machine.description import Machine, OpCosts
from swsim.machine.ops import Ops

CoreKind = Literal["cpe", "mpe"]

_FLOAT64_BYTES = 8
WORD_BYTES: Final = 32
"""The most that one access to an LDM moves, for its energy."""
_SLOW: Final = "divide", "sqrt", "exp", "log", "sin", "pow"
_CYCLES_A_SLOW_STEP: Final = 7
"""A division or a maths function has the energy of a float instruction for so many cycles."""

Basis = int
"""What some cycles rest on: `ASSUMED` times those that are priced by assumed parameters, plus
`DECLARED` times those that a program stated. One integer, so that one addition carries both."""
ASSUMED: Final[Basis] = 2**64
DECLARED: Final[Basis] = 1


class Cost(NamedTuple):
    """Some cycles, and what they rest on. The two parts may overlap."""

    cycles: int
    assumed_cycles: int = 0
    """The part that is priced by assumed parameters."""
    declared_cycles: int = 0
    """The part that a program stated, as `Ops` or as cycles, and no instruction confirms."""

    @classmethod
    def resting_on(cls, cycles: int, basis: Basis) -> "Cost":
        """The cost of so many cycles, whose two parts are packed in `basis`."""
        return cls(cycles, *divmod(basis, ASSUMED))

    @property
    def basis(self) -> Basis:
        """The two parts, packed."""
        return self.assumed_cycles * ASSUMED + self.declared_cycles

    def times(self, count: int) -> "Cost":
        """The cost of doing the same thing `count` times."""
        return Cost(*(cycles * count for cycles in self))


def whole_cycles(cycles: float) -> int:
    """Round up, but not for the float error in a sum such as 0.1 * 30."""
    return math.ceil(round(cycles, 6))


def fixed_cost(machine: Machine, key: str) -> Cost:
    """The cost that one whole-cycle parameter states."""
    cycles = machine[key]
    return Cost(cycles, cycles if machine.assumes(key) else 0)


def cycle_basis(machine: Machine, *keys: str) -> Basis:
    """The basis of one cycle that these parameters price together."""
    return ASSUMED if machine.assumes(*keys) else 0


def total_cost(machine: Machine, terms: Mapping[str, float]) -> Cost:
    """Add up cycles, each given under the key of the parameter that prices it."""
    total = whole_cycles(sum(terms.values()))
    sourced = whole_cycles(sum(term for key, term in terms.items() if not machine.assumes(key)))
    return Cost(total, total - sourced)


def ldm_distance_cost(machine: Machine) -> Cost:
    """What a large LDM adds to the latency of each of its loads."""
    cpe = machine.cpe
    doublings = ((cpe.ldm_bytes - 1) // cpe.ldm_span_bytes).bit_length()
    if not doublings:
        return Cost(0)
    cycles = whole_cycles(doublings * cpe.ldm_doubling_cycles)
    return Cost(cycles, cycles * machine.assumes("cpe.ldm_span_bytes", "cpe.ldm_doubling_cycles"))


def price(ops: Ops, machine: Machine, core: CoreKind) -> Cost:
    """The sum of count times cost: the two pipes of a core are taken not to overlap."""
    costs: OpCosts = machine[core]
    # Scalar work must not read the width, or a study would take it to depend on that.
    width_bytes = costs.vector_bytes if ops.vector_flops or ops.vector_bytes else _FLOAT64_BYTES
    lanes = width_bytes / _FLOAT64_BYTES
    instructions = {
        "int_op_cycles": ops.int_ops,
        "int_multiply_cycles": ops.int_multiplies,
        "flop_cycles": ops.flops + ops.vector_flops / lanes,
        "chained_flop_cycles": ops.chained_flops,
        "divide_cycles": ops.divides,
        "sqrt_cycles": ops.sqrts,
        "access_cycles": ops.accesses,
        "vector_access_cycles": ops.vector_bytes / width_bytes,
        "exp_cycles": ops.exps,
        "log_cycles": ops.logs,
        "sin_cycles": ops.sins,
        "pow_cycles": ops.pows,
    }
    terms = {
        f"{core}.{key}": count * getattr(costs, key) for key, count in instructions.items() if count
    }
    if core == "cpe" and ops.accesses and (further := ldm_distance_cost(machine).cycles):
        terms["cpe.ldm_doubling_cycles"] = ops.accesses * further
    cycles, assumed_cycles, _ = total_cost(machine, terms)
    return Cost(cycles, assumed_cycles, declared_cycles=cycles)


def slow_steps(machine: Machine) -> tuple[tuple[str, int], ...]:
    """The instructions whose energy a division or a maths function has, by its latency's key."""
    names = *_SLOW, "int_divide"
    keys = (f"{core}.{name}_cycles" for core in ("cpe", "mpe") for name in names)
    return tuple((key, max(1, round(machine[key] / _CYCLES_A_SLOW_STEP))) for key in keys)


class Effort(NamedTuple):
    """What some `Ops` add to the counters of these names."""

    float_operations: int
    implied_instructions: int
    word_accesses: int


def effort(ops: Ops, machine: Machine, core: CoreKind) -> Effort:
    """It reads no parameter that `price` does not."""
    costs: OpCosts = machine[core]
    width_bytes = costs.vector_bytes if ops.vector_flops or ops.vector_bytes else _FLOAT64_BYTES
    slow_cycles = sum(
        count * getattr(costs, f"{name}_cycles")
        for name in _SLOW
        if (count := getattr(ops, f"{name}s"))
    )
    floats = ops.flops + ops.chained_flops + slow_cycles / _CYCLES_A_SLOW_STEP
    vectors = (ops.vector_flops * _FLOAT64_BYTES + ops.vector_bytes) / width_bytes
    return Effort(
        round(floats + ops.vector_flops),
        round(floats + vectors + ops.int_ops + ops.int_multiplies + ops.accesses),
        round(ops.accesses + ops.vector_bytes / min(width_bytes, WORD_BYTES)),
    )


def priced_work(ops: Ops, machine: Machine, core: CoreKind) -> tuple[Cost, Effort]:
    """Both at once."""
    return price(ops, machine, core), effort(ops, machine, core)
