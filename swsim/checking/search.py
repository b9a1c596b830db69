"""Looking for a timing that fails: the same run again, with something held back."""

import random
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from itertools import chain, islice, zip_longest
from typing import Final, Literal, NamedTuple

from swsim.checking.graph import Deed, Rivalry
from swsim.records.checks import Hold, Holdable

_SHORTEST_CYCLES: Final = 50
_MOST_HOLDS: Final = 64


class BadTiming(NamedTuple):
    """How a run with these holds went wrong."""

    verdict: Literal["deadlock", "differs"]
    outcome: str
    holds: Sequence[Hold]


Attempt = Callable[[Sequence[Hold]], BadTiming | None]


def hold_of(deed: Deed, cycles: int, what: Holdable | None = None) -> Hold:
    """The one that delays this deed, or as `what`, something that follows from it."""
    site, (core_group, cpe) = deed.site, deed.core.id
    what = what or deed.what
    assert what
    return Hold(
        what=what,
        core_group=core_group,
        cpe=cpe,
        number=deed.number,
        cycles=cycles,
        file=site.short_file if site else "",
        line=site.line if site else 0,
    )


def timings(
    rivalries: Sequence[Rivalry], deeds: Sequence[Deed], long_cycles: int
) -> Iterator[list[Hold]]:
    """Endless, and the same each time. Every other one turns one race round, by line in turn.

    The rest hold several things at once, which may be any of the `deeds`.
    """
    rng, by_lines = random.Random(1), defaultdict[object, list[Deed]](list)
    for rivalry in rivalries:
        by_lines[rivalry.kind, rivalry.first.site, rivalry.second.site].append(rivalry.first)
    for firsts in by_lines.values():
        firsts[1:] = rng.sample(firsts[1:], len(firsts) - 1)
    racing = [x for x in dict.fromkeys(chain(*zip_longest(*by_lines.values()))) if x and x.number]
    singles = (
        [hold_of(deed, long_cycles, what)]
        for deed in racing
        for what in (("put", "packet") if deed.what == "put" else (None,))
    )
    while racing or deeds:
        yield from islice(singles, 2)
        for pool in filter(None, (racing, deeds)):
            chosen = rng.sample(pool, rng.randint(1, min(len(pool), _MOST_HOLDS)))
            yield [
                hold_of(
                    deed,
                    round(long_cycles ** rng.uniform(0.3, 1)),
                    "packet" if deed.what == "put" and rng.random() < 0.5 else None,
                )
                for deed in chosen
            ]


def shortest(failure: BadTiming, attempt: Attempt) -> BadTiming:
    """The same verdict with fewer and shorter holds, so that a replay is easy to follow."""

    def same(holds: Sequence[Hold]) -> BadTiming | None:
        found = attempt(holds)
        return found if found and found.verdict == failure.verdict else None

    while (half := len(holds := failure.holds) // 2) and (
        fewer := same(holds[:half]) or same(holds[half:])
    ):
        failure = fewer
    most_cycles = _SHORTEST_CYCLES
    while most_cycles < max(each.cycles for each in failure.holds):
        capped = [
            x.model_copy(update={"cycles": min(x.cycles, most_cycles)}) for x in failure.holds
        ]
        if shorter := same(capped):
            return shorter
        most_cycles *= 4
    return failure
