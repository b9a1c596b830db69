"""Counted work. The machine description turns the counts into cycles."""

from dataclasses import dataclass, fields
from numbers import Real

from swkit.errors import InputError
from swsim.machine.limits import MAX_CYCLES

# The plain types come first, since the check against Real is slow.
_NUMBERS = int, float, Real


@dataclass(frozen=True, kw_only=True)
class Ops:
    """How many operations of each kind a piece of code performs, for `compute(ops=...)`.

    The machine gives each kind its cycles. Every count is a keyword, is 0 by default, and may be a
    fraction, such as a mean. Counts add and scale: ``Ops(flops=2, sins=1) * 100 + Ops(sqrts=1)``.

    Raises `InputError` for a count that is negative, not finite, too large or no number.
    """

    int_ops: float = 0
    """Integer adds, shifts, logic, comparisons, conversions and branches."""
    int_multiplies: float = 0
    flops: float = 0
    """Scalar float adds, multiplies and fused multiply-adds that the pipeline can overlap."""
    chained_flops: float = 0
    """The same, where each needs the result of the last, as in a running sum."""
    vector_flops: float = 0
    """The same, in a loop that uses the vector unit. Count float64 elements, not instructions."""
    divides: float = 0
    sqrts: float = 0
    accesses: float = 0
    """Scalar loads and stores, of the LDM on a CPE and of the cache on an MPE."""
    vector_bytes: float = 0
    """Bytes moved by vector loads and stores. A copy counts each byte twice."""
    exps: float = 0
    logs: float = 0
    sins: float = 0
    """Sines and cosines."""
    pows: float = 0

    def __post_init__(self) -> None:
        for kind, count in vars(self).items():
            is_huge = isinstance(count, int) and abs(count) > 2 * MAX_CYCLES  # even for a float
            if is_huge or not (isinstance(count, _NUMBERS) and 0 <= float(count) <= MAX_CYCLES):
                raise InputError(
                    f"Ops({kind}={count!r}): a count must be finite and not negative, "
                    f"and at most {MAX_CYCLES:.0e}"
                )

    def __add__(self, other: "Ops") -> "Ops":
        return Ops(**{kind: count + getattr(other, kind) for kind, count in vars(self).items()})

    def __mul__(self, times: float) -> "Ops":
        return Ops(**{kind: count * times for kind, count in vars(self).items()})

    __rmul__ = __mul__

    def __repr__(self) -> str:
        counts = ((field.name, getattr(self, field.name)) for field in fields(self))
        return f"Ops({', '.join(f'{kind}={count:g}' for kind, count in counts if count)})"
