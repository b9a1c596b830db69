"""Races: pairs of events that came in one order, though neither is in the past of the other.

A run without any is a proof for every timing. In another timing, take the first event that comes
out of place. All before it is as recorded, so whatever had to precede it has happened: a
contradiction. This is Kahn's result for queues that have one writer.
"""

from bisect import bisect_right
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import pairwise

from swsim.checking.graph import BY_NAME, NOTHING, Arrival, Edge, EventGraph, Rivalry
from swsim.checking.recording import Recorder
from swsim.checking.sharing import conflicts
from swsim.hardware.regbus import Port

Question = tuple[int, int]
"""An event, and the actor whose last event in its past is wanted."""


@dataclass
class Ordering:
    """What is, and is not, the same in every timing."""

    races: list[Rivalry] = field(default_factory=list)
    blocks: dict[Port, list[list[Arrival]]] = field(default_factory=dict)
    """Each buffer's packets, in blocks that keep their order. Within a block, packets may not."""
    harmless: list[Rivalry] = field(default_factory=list)
    """Races within a block whose gets name their senders, or allow any order."""


def order(recorder: Recorder, send_slots: int, receive_slots: int) -> Ordering:
    """Of a run that ended, on buffers of these depths."""
    graph = recorder.graph
    rooms = list(_room_edges(graph, send_slots, receive_slots))
    flags = _flags_in_order(graph, rooms)
    shared = sorted(conflicts(recorder.accesses, graph.actors))
    asking = {port: list(_rivals(graph, each)) for port, each in graph.arrivals.items()}
    pairs = [*shared, *((receive, rival) for receive, _, rival in recorder.wildcards)]
    questions = [(second, graph.actors[first]) for first, second in pairs]
    questions += [question for each in asking.values() for _, question in each]
    answers = iter(graph.pasts([*rooms, *flag_edges(graph, flags)], questions))
    found, deed = Ordering(list(recorder.rivalries)), graph.deed
    for first, second in shared:
        if next(answers) < first:
            found.races.append(Rivalry("memory", deed(first), deed(second)))
    for receive, got, rival in recorder.wildcards:
        if next(answers) < receive:
            found.races.append(Rivalry("message", deed(got), deed(rival), deed(receive)))
    for port, asked in asking.items():
        known = [(place, actor, next(answers)) for place, (_, actor) in asked]
        found.blocks[port] = _blocks(graph, graph.arrivals[port], known, found)
    return found


def flag_edges(graph: EventGraph, flags: Sequence[Hashable]) -> Iterator[Edge]:
    """A wait follows the first signals of its flag, beyond those that its core has waited for."""
    for flag in flags:
        had: dict[int, int] = {}
        for wait, wanted in graph.waits[flag]:
            actor = graph.actors[wait]
            yield from ((x, wait) for x in graph.signals[flag][had.get(actor, 0) : wanted])
            had[actor] = wanted


def _room_edges(graph: EventGraph, send_slots: int, receive_slots: int) -> Iterator[Edge]:
    """Only a plain get is sure to free the same slot in every timing."""
    for port, departures in graph.departures.items():
        yield from zip(departures, graph.puts[port][send_slots:], strict=False)
    for arrivals in graph.arrivals.values():
        for leaving, entering in zip(arrivals, arrivals[receive_slots:], strict=False):
            if leaving.group == entering.group == NOTHING:
                yield leaving.get, entering.departure


def _flags_in_order(graph: EventGraph, rooms: Sequence[Edge]) -> list[Hashable]:
    """Those whose every wait is ended by the same signals in any timing.

    A wait for another flag is no race, since a signal carries nothing. It only orders nothing.
    """
    flags = list(graph.waits)
    while True:
        pairs = [(flag, pair) for flag in flags for pair in _signal_pairs(graph, flag)]
        questions = [(second, graph.actors[first]) for _, (first, second) in pairs]
        edges = [*rooms, *flag_edges(graph, flags)] if pairs else []
        answers = zip(pairs, graph.pasts(edges, questions), strict=True)
        if not (loose := {flag for (flag, (first, _)), past in answers if past < first}):
            return flags
        flags = [flag for flag in flags if flag not in loose]


def _signal_pairs(graph: EventGraph, flag: Hashable) -> Iterator[Edge]:
    """Across each count that is waited for: each core's last signal before, and first after."""
    signals, actors = graph.signals[flag], graph.actors
    cuts = sorted({0, len(signals), *(wanted for _, wanted in graph.waits[flag])})
    for before, after in pairwise(signals[start:end] for start, end in pairwise(cuts)):
        lasts = {actors[each]: each for each in before}.values()
        firsts = {actors[each]: each for each in reversed(after)}.values()
        yield from ((a, b) for a in lasts for b in firsts if actors[a] != actors[b])


def _rivals(graph: EventGraph, arrivals: Sequence[Arrival]) -> Iterator[tuple[int, Question]]:
    """For each place in a buffer, the other senders that it must be known to follow.

    Among plain gets any race will do, so the sender before is enough.
    """
    is_plain = all(each.group == NOTHING for each in arrivals)
    seen: dict[int, None] = {}
    for place, arrival in enumerate(arrivals):
        sender = graph.actors[arrival.ready]
        yield from ((place, (arrival.ready, other)) for other in seen if other != sender)
        if is_plain:
            seen.clear()
        seen[sender] = None


def _blocks(
    graph: EventGraph,
    arrivals: list[Arrival],
    known: Sequence[tuple[int, int, int]],
    found: Ordering,
) -> list[list[Arrival]]:
    """`known` has places, each with another sender and its last event in that packet's past."""
    departures: dict[int, list[int]] = {}
    places: dict[int, list[int]] = {}
    for place, arrival in enumerate(arrivals if known else ()):
        departures.setdefault(graph.actors[arrival.ready], []).append(arrival.departure)
        places.setdefault(graph.actors[arrival.ready], []).append(place)
    # The earliest place that each packet may take.
    reach = list(range(len(arrivals)))
    for place, sender, past in known:
        own, second = departures[sender], arrivals[place]
        unknown, stop = bisect_right(own, past), bisect_right(own, second.departure)
        if unknown < stop:
            reach[place] = min(reach[place], places[sender][unknown])
            rivals = [arrivals[places[sender][each]] for each in (stop - 1, unknown)]
            first = next((x for x in rivals if x.group != second.group), rivals[0])
            events = first.departure, second.departure, first.get
            is_harmless = first.group == second.group != NOTHING
            kind = "any order" if is_harmless and first.group != BY_NAME else "packet"
            rivalry = Rivalry(kind, *map(graph.deed, events))
            (found.harmless if is_harmless else found.races).append(rivalry)
    # A packet that is asked for before an earlier one shares a block with it.
    blocks: list[list[Arrival]] = []
    starts: list[int] = []
    last_gets: list[int] = []
    for place, arrival in enumerate(arrivals):
        block, start, last_get = [arrival], place, arrival.get
        while blocks and (start > reach[place] or last_gets[-1] > arrival.get):
            blocks[-1].extend(block)
            block, start, last_get = blocks.pop(), starts.pop(), max(last_get, last_gets.pop())
        blocks.append(block)
        starts.append(start)
        last_gets.append(last_get)
    return blocks
