"""Replaying a run without time, to see whether it ends with buffers of a given depth.

A packet whose place in its buffer is fixed needs a slot there. One in a block with others has none:
it leaves only when its target waits for it. If even that ends, every timing does, since a core that
waits for such a packet empties its buffer. Smaller buffers only remove timings, so what was proved
of the machine's own depth holds for any smaller one at which the replay ends.
"""

from bisect import bisect_left
from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from swsim.checking.graph import NOTHING, Edge, EventGraph
from swsim.checking.ordering import Ordering, flag_edges


class TimelessReplay:
    """It ends if its events have an order, that is, if their graph has no cycle."""

    def __init__(self, graph: EventGraph, ordering: Ordering, more: Sequence[Edge] = ()) -> None:
        edges: list[Edge] = [*graph.edges, *more, *flag_edges(graph, list(graph.waits))]
        edges += [(each, event) for event, each in enumerate(graph.earlier) if each != NOTHING]
        self._sends = [
            (np.array(departures), np.array(graph.puts[port]))
            for port, departures in graph.departures.items()
        ]
        self._receives = []
        self._is_mixed = False
        """Whether a get might have a packet that is meant for another kind of get."""
        for blocks in ordering.blocks.values():
            for block in (block for block in blocks if len(block) > 1):
                self._is_mixed |= any(
                    x.group != block[0].group or x.group == NOTHING for x in block
                )
                edges += [(x.before_get, x.departure) for x in block if x.before_get != NOTHING]
            for before, after in pairwise(blocks):
                last = max(x.get for x in before) if len(before) > 1 else before[0].departure
                if graph.actors[last] != graph.actors[after[0].departure] or len(after) > 1:
                    edges += [(last, each.departure) for each in after]
            slotted = [
                (each.get, each.departure) if len(block) == 1 else (NOTHING, NOTHING)
                for block in blocks
                for each in block
            ]
            self._receives.append(tuple(np.array(slotted).T))
        self._followers: list[list[int]] = [[] for _ in graph.actors]
        for cause, event in edges:
            self._followers[cause].append(event)
        effects = np.array([event for _, event in edges], np.int64)
        self._waits = np.bincount(effects, minlength=len(graph.actors))

    def ends(self, send_slots: int, receive_slots: int) -> bool:
        """Whether every event can happen."""
        waits, rooms = self._waits.copy(), np.full(len(self._waits), NOTHING)
        for lists, slots in ((self._sends, send_slots), (self._receives, receive_slots)):
            for leaving, entering in lists:
                leaving, entering = leaving[: max(len(entering) - slots, 0)], entering[slots:]
                needs_room = (leaving != NOTHING) & (entering != NOTHING)
                rooms[leaving[needs_room]] = entering[needs_room]
                waits[entering[needs_room]] += 1
        ready, left, room_for = np.flatnonzero(waits == 0).tolist(), waits.tolist(), rooms.tolist()
        followers = self._followers
        for event in ready:  # It grows as it is walked.
            for follower in followers[event]:
                left[follower] -= 1
                if not left[follower]:
                    ready.append(follower)
            if (follower := room_for[event]) != NOTHING:
                left[follower] -= 1
                if not left[follower]:
                    ready.append(follower)
        return len(ready) == len(left)

    def least_slots(self, send_slots: int, receive_slots: int) -> tuple[int, int] | None:
        """The fewest send slots, and then the fewest receive slots with those, at which it ends.

        None if it does not end at the depths given.
        """
        if self._is_mixed:
            return None
        if self.ends(1, 1):
            return 1, 1
        sends = range(1, send_slots + 1)
        send = 1 + bisect_left(sends, True, key=lambda each: self.ends(each, receive_slots))
        if send > send_slots:
            return None
        return send, 1 + bisect_left(
            range(1, receive_slots), True, key=lambda x: self.ends(send, x)
        )
