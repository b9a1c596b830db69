"""Several metrics at once: limits, the Pareto front, and how far the prices decide them."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Final

import numpy as np

from swkit.errors import InputError, shortened
from swkit.inputs.units import real_number
from swsim.machine.area import PRICED_PARTS, PRICES, Factors
from swsim.machine.description import PARAMETERS, Machine
from swsim.machine.energy import ASSUMED_RANGES
from swsim.records.studies import Metric
from swsim.studies.metrics import PRICED_METRICS

Values = Mapping[str, float | None]
"""A design's metrics, by name. One that was not simulated has only its area."""

_MAX_NAMED: Final = 6


@dataclass(frozen=True)
class Goals:
    """What a study is to make best, and what it may not pass."""

    metrics: Sequence[Metric]
    limits: Mapping[Metric, float]
    """The most that each may be, or the least where higher is better."""

    @classmethod
    def named(
        cls, metrics: str | Iterable[str], limits: Mapping[str, Any], find: Callable[[str], Metric]
    ) -> "Goals":
        """`metrics` may be one text with commas. Raises `InputError`."""
        names = metrics.split(",") if isinstance(metrics, str) else list(metrics)
        chosen = list(dict.fromkeys(find(name) for name in names if str(name).strip()))
        if not chosen:
            raise InputError("metric is empty: name one or more, as in seconds,energy")
        if not isinstance(limits, Mapping):
            raise InputError(f'limit = {shortened(limits)}: should be as in {{"area_mm2": 600}}')
        bounds = {find(name): real_number(f"limit {name}", most) for name, most in limits.items()}
        return cls(chosen, bounds)

    @property
    def shown(self) -> list[Metric]:
        """The metrics, and then any others that have a limit."""
        return list(dict.fromkeys([*self.metrics, *self.limits]))

    @property
    def is_priced(self) -> bool:
        """Whether energy or area bears on it."""
        return any(metric in PRICED_METRICS or "energy" in metric.name for metric in self.shown)

    def passed(self, values: Values) -> list[Metric]:
        """Those whose limit the design is past."""
        return [
            metric
            for metric, bound in self.limits.items()
            if (value := values.get(metric.name)) is not None
            and (value < bound if metric.higher_is_better else value > bound)
        ]

    def breach(self, values: Values) -> str:
        """The same in words, or else nothing."""
        return "; ".join(
            f"{metric.name} is {values[metric.name]:{metric.number_format}}, past the limit of "
            f"{self.limits[metric]:,.12g}"
            for metric in self.passed(values)
        )

    def eligible(self, designs: Sequence[Values]) -> list[int]:
        """The places of those that have every figure, and are within every limit."""
        names = [metric.name for metric in self.shown]
        return [
            place
            for place, values in enumerate(designs)
            if all(values.get(name) is not None for name in names) and not self.passed(values)
        ]

    def best(self, designs: Sequence[Values], metric: Metric) -> int | None:
        """The first of the best among the eligible."""
        eligible = self.eligible(designs)
        return min(eligible, key=lambda place: _loss(designs[place], metric), default=None)

    def front(self, designs: Sequence[Values]) -> list[int]:
        """The eligible designs that no other beats on one metric without losing on another."""
        losses = {
            place: [_loss(designs[place], metric) for metric in self.metrics]
            for place in self.eligible(designs)
        }
        kept, front = np.zeros((len(losses), len(self.metrics))), list[int]()
        # Whatever beats a design sorts before it.
        for place in sorted(losses, key=losses.__getitem__):
            rivals, own = kept[: len(front)], losses[place]
            if not ((rivals <= own).all(axis=1) & (rivals < own).any(axis=1)).any():
                kept[len(front)] = own
                front.append(place)
        return sorted(front)


def across_ranges(
    goals: Goals, names: Sequence[str], priced: Callable[[Factors], Sequence[Values]]
) -> tuple[dict[str, bool], list[str]]:
    """For each metric, whether its winner stays so at the ends of the assumed prices, and words.

    `priced` gives every design's values under some factors on the prices.
    """
    given = priced({})
    winners = {metric: goals.best(given, metric) for metric in goals.metrics}
    if not goals.is_priced or None in winners.values():
        return {}, []
    upsets: dict[Metric, str] = {}
    front, moved_front = goals.front(given), ""
    for words, factors in _ends_of_ranges():
        designs = priced(factors)
        admitted = [
            name
            for name, before, after in zip(names, given, designs, strict=True)
            if len(before) == 1 < len(goals.shown)
            and goals.passed(before)
            and not goals.passed(after)
        ]
        for metric, winner in winners.items():
            best = goals.best(designs, metric)
            assert winner is not None
            if best is None:
                upsets.setdefault(metric, f"with {words}, no design is within the limits")
            elif goals.passed(designs[winner]) or (
                _loss(designs[best], metric) < _loss(designs[winner], metric)
            ):
                upsets.setdefault(metric, f"with {words}, it is {names[best]}")
            elif admitted:
                outcome = f"{admitted[0]} would fit, and was not simulated"
                upsets.setdefault(metric, f"with {words}, {outcome}")
        if len(goals.metrics) > 1 and not moved_front and goals.front(designs) != front:
            moved_front = f"The front changes with {words}."
    findings = [
        f"The best in {metric.name} may not hold across the assumed ranges: {upset}."
        for metric, upset in upsets.items()
    ]
    if steady := [metric.name for metric in winners if metric not in upsets]:
        findings.insert(0, f"The best in {_listed(steady)} holds across the assumed ranges.")
    findings += filter(None, [moved_front])
    findings.append("That tries the assumed prices. For the assumed times, run a sensitivity.")
    return {metric.name: metric not in upsets for metric in winners}, findings


def front_finding(names: Sequence[str], among: int, metrics: Sequence[Metric]) -> str:
    """`names` are those of the designs on the front."""
    named = f": {'; '.join(names)}" if 0 < len(names) <= _MAX_NAMED else ""
    by = _listed([metric.name for metric in metrics])
    return f"The Pareto front by {by} has {len(names):,} of the {among:,}{named}."


def free_changes(machine: Machine, base: Machine) -> list[str]:
    """The parameters in which the two differ, and whose change has no price."""
    priced = {*PRICED_PARTS, *PRICES}
    return [key for key in PARAMETERS if machine[key] != base[key] and key not in priced]


def not_priced_finding(keys: Sequence[str]) -> list[str]:
    """A warning about these parameters, if there are any."""
    if not keys:
        return []
    named = list(keys[:_MAX_NAMED])
    if len(keys) > _MAX_NAMED:
        named.append(f"{len(keys) - _MAX_NAMED} more")
    return [
        f"Not priced: {_listed(named)}. Such a change adds no area and no standing power here, "
        "and would on a real chip."
    ]


def _ends_of_ranges() -> Iterator[tuple[str, Factors]]:
    """Each price alone, and then all of them together."""
    ends = list(enumerate(("low", "high")))
    for key, factors in ASSUMED_RANGES.items():
        yield from ((f"{key} at its {word} end", {key: factors[end]}) for end, word in ends)
    for end, word in ends:
        together = {key: factors[end] for key, factors in ASSUMED_RANGES.items()}
        yield f"every assumed price at its {word} end", together


def _loss(values: Values, metric: Metric) -> float:
    value = values[metric.name] or 0
    return -value if metric.higher_is_better else value


def _listed(words: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(words[:-1]), words[-1]]))
