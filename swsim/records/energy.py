"""The energy of a run."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import Final

from pydantic import Field

from swkit.storage.results import Record
from swsim.machine.area import AS_GIVEN, Factors
from swsim.machine.description import Machine
from swsim.machine.energy import ASSUMED_RANGES, STANDING, EnergyTerm, counted_terms, standing_terms

_NOT_PRICED: Final = {"barrier_arrivals": "barriers", "messages": "messages"}


class Energy(Record):
    """What the core groups in use draw from the wall, with their share of memory and network."""

    joules: float
    watts: float
    """The mean over the run."""
    core_groups: int
    """Those in use."""
    by_component: Mapping[str, float]
    """Joules, summing to the whole. `standing` is what is spent whatever happens."""
    by_phase: Mapping[str, float] = Field(repr=False)
    """The same joules, but for the standing ones."""
    assumed_share: float
    """The part that rests on assumed prices."""
    range: tuple[float, float]
    """The joules at the two ends of the chip's standing power, where that is assumed."""
    not_priced: Sequence[str] = Field(default=(), repr=False)
    """What the run did that has no price, and so is not in the sum."""


def energy_of(
    counts_by_phase: Mapping[str, Mapping[str, int]],
    seconds: float,
    core_groups: int,
    machine: Machine,
    not_priced: Sequence[str] = (),
) -> Energy:
    """From each phase's counters. `not_priced` adds to what those show."""
    counts = sum(map(Counter, counts_by_phase.values()), Counter[str]())
    counted = counted_terms(counts, machine)
    standing = standing_terms(chip_seconds(seconds, core_groups, machine), machine)
    terms = [*counted.values(), *standing.values()]
    joules = _sum(terms)
    sourced = _sum(term for term in terms if not term.is_assumed)
    if machine.assumes("energy.supply_efficiency"):
        sourced *= machine.energy.supply_efficiency
    key = "energy.standing_watts"
    low, high = (
        joules_of(counts, seconds, core_groups, machine, {key: factor})
        for factor in ASSUMED_RANGES[key]
    )
    by_phase = {
        phase: _sum(counted_terms(each, machine).values())
        for phase, each in counts_by_phase.items()
    }
    return Energy(
        joules=joules,
        # A run of no time draws what an idle one does.
        watts=joules / seconds if seconds else joules_of(Counter(), 1, core_groups, machine),
        core_groups=core_groups,
        by_component={name: term.joules for name, term in counted.items()}
        | {STANDING: _sum(standing.values())},
        by_phase={phase: spent for phase, spent in by_phase.items() if spent},
        assumed_share=min(1, 1 - sourced / joules) if joules else 0,
        range=(low, high),
        not_priced=[*(what for name, what in _NOT_PRICED.items() if counts[name]), *not_priced],
    )


def joules_of(
    counts: Mapping[str, int],
    seconds: float,
    core_groups: int,
    machine: Machine,
    factors: Factors = AS_GIVEN,
) -> float:
    """The whole, with some assumed prices multiplied by `factors`."""
    standing = standing_terms(chip_seconds(seconds, core_groups, machine), machine, factors)
    return _sum([*counted_terms(counts, machine, factors).values(), *standing.values()])


def chip_seconds(seconds: float, core_groups: int, machine: Machine) -> float:
    """For how long one whole chip would draw the standing power of these core groups."""
    return seconds * core_groups / machine.network.core_groups_per_chip


def _sum(terms: Iterable[EnergyTerm]) -> float:
    return sum(term.joules for term in terms)
