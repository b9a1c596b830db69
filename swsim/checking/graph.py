"""One run as a graph: its events, and which of them wait for which in every timing.

An *actor* does one thing after another: a core, a send port, or a CPE's DMA queue. Events are
numbered so that each comes after all that it waits for.
"""

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Final, NamedTuple

import numpy as np
from numpy.typing import NDArray

from swsim.hardware.core import Core, Location
from swsim.hardware.regbus import Port
from swsim.records.checks import Holdable
from swsim.records.events import Site

NOTHING: Final = -1
Edge = tuple[int, int]
"""The second event waits for the first."""


class Deed(NamedTuple):
    """Something that a core did, as a message can name it and as another run can find it again."""

    core: Core
    what: Holdable | None
    number: int
    """Among this core's of that kind, from 1."""
    location: Location

    @property
    def site(self) -> Site | None:
        """Its line."""
        return self.core.resolve(self.location)


class Rivalry(NamedTuple):
    """Two deeds that came in this order, and need not."""

    kind: str
    first: Deed
    second: Deed
    taker: Deed | None = None
    """The get or the receive that would then have the other."""


@dataclass(slots=True)
class Arrival:
    """A packet in one receive buffer."""

    ready: int
    """When nothing but the buffers of its targets keeps it from leaving."""
    departure: int
    get: int = NOTHING
    before_get: int = NOTHING
    """The event of the receiving core that came just before."""
    group: int = NOTHING
    """The gets of one group may have their packets in any order. A plain get is in none."""


BY_NAME: Final = -2
"""The group of all gets that name their sender."""


@dataclass
class EventGraph:
    """The edges that depend on the depth of a buffer are left to `ordering` and `depths`."""

    actors: list[int] = field(default_factory=list)
    """Of each event, as are the next two."""
    earlier: list[int] = field(default_factory=list)
    """The same actor's event before it."""
    deeds: list[Deed | None] = field(default_factory=list)
    edges: list[Edge] = field(default_factory=list)
    """Between actors."""
    puts: dict[Port, list[int]] = field(default_factory=dict)
    """By port, as are the next two."""
    departures: dict[Port, list[int]] = field(default_factory=dict)
    arrivals: dict[Port, list[Arrival]] = field(default_factory=dict)
    signals: dict[Hashable, list[int]] = field(default_factory=dict)
    """By flag, as are the waits, each with the signals that it needs in all."""
    waits: dict[Hashable, list[tuple[int, int]]] = field(default_factory=dict)
    _latest: dict[Hashable, int] = field(default_factory=dict)
    _actor_count: int = 0

    def add(self, actor: Hashable, deed: Deed | None = None, after: Iterable[int] = ()) -> int:
        """The actor's next event, which also waits for those that it comes `after`."""
        event, earlier = len(self.actors), self._latest.get(actor, NOTHING)
        if earlier == NOTHING:
            self._actor_count += 1
        self.actors.append(self._actor_count - 1 if earlier == NOTHING else self.actors[earlier])
        self.earlier.append(earlier)
        self.deeds.append(deed)
        self._latest[actor] = event
        for cause in after:
            if cause != NOTHING:
                self.edges.append((cause, event))
        return event

    def latest(self, actor: Hashable) -> int:
        """Its last event so far."""
        return self._latest.get(actor, NOTHING)

    def deed(self, event: int) -> Deed:
        """Of an event that has one."""
        deed = self.deeds[event]
        assert deed
        return deed

    def pasts(self, edges: Iterable[Edge], questions: Sequence[tuple[int, int]]) -> list[int]:
        """For each event and actor, that actor's last event in its past, given these further edges.

        This passes vector clocks along the graph. A clock is kept only while an event that waits
        for it is still to come, so their number does not grow with the run.
        """
        actors = self.actors
        causes: dict[int, list[int]] = {}
        readers = [0] * len(actors)
        for cause, event in (*self.edges, *edges):
            causes.setdefault(event, []).append(cause)
            readers[cause] += 1
        asked: dict[int, list[int]] = {}
        for number, (event, _) in enumerate(questions):
            asked.setdefault(event, []).append(number)
        answers = [NOTHING] * len(questions)
        # No clock is changed once it is shared, and none has its own actor's entry up to date.
        clocks = [np.full(self._actor_count, NOTHING, np.int32)] * self._actor_count
        kept: dict[int, NDArray[np.int32]] = {}
        for event, actor in enumerate(actors if questions else ()):
            clock = clocks[actor]
            for cause in causes.get(event, ()):
                other = actors[cause]
                readers[cause] -= 1
                theirs = kept[cause] if readers[cause] else kept.pop(cause)
                if other != actor and clock.item(other) < cause:
                    clock = clocks[actor] = np.maximum(clock, theirs)
                    clock[other] = cause
            if readers[event]:
                kept[event] = clock
            for number in asked.get(event, ()):
                other = questions[number][1]
                answers[number] = event if other == actor else clock.item(other)
        return answers
