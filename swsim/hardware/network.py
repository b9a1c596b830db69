"""The network between core groups, chips and supernodes.

A message costs both MPEs some work, and queues for each link on its way. Links serve messages
in the order they were sent, then by lowest source. A send never waits for its receive.
"""

from collections import Counter, defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache, partial
from types import coroutine
from typing import Any, Final

import numpy as np

from swsim.hardware.clock import Clock
from swsim.hardware.core import Core, Location, Obstacle, Operation, Origin, Wait
from swsim.hardware.mailbox import Mailbox
from swsim.hardware.message_costs import NO_LINK, Integers, MessageCosts, message_costs
from swsim.hardware.network_load import add_messages, blank_load
from swsim.machine.description import Machine
from swsim.machine.pricing import ASSUMED, Basis
from swsim.records.counters import MESSAGE_BYTES, MESSAGES
from swsim.records.events import CoreId, MessageSent, MessageTaken
from swsim.records.ledger import NETWORK

_SENDING: Final = Wait(NETWORK, "send")
_RECEIVING: Final = Wait(NETWORK, "receive")
_MAX_UNBOOKED: Final = 50_000


@dataclass
class Message:
    """From one core group to another. Its `costs` have one row."""

    source: int
    target: int
    tag: object
    content: Any
    size_bytes: int
    costs: MessageCosts
    location: Location
    origin: Origin
    event: MessageSent | None = None
    """What the observers were told of it."""

    @property
    def flight_basis(self) -> Basis:
        """What the time from its `origin` to its arrival rests on."""
        return ASSUMED * int(self.costs.assumed_flight_cycles.item())


class Network:
    """The event-driven model, for programs that send and receive. See also `Timeline`."""

    def __init__(self, machine: Machine, clock: Clock) -> None:
        self._machine, self._clock = machine, clock
        self._mpes: list[Core] = []
        self._mpe_of: dict[int, Core] = {}
        self._priced = lru_cache(maxsize=4096)(partial(message_costs, machine))
        self._per_chip = machine.network.core_groups_per_chip
        self._link_free_cycle: defaultdict[int, int] = defaultdict(int)
        self._leaving: list[Message] = []
        self._load = blank_load(0)
        self._unbooked: Counter[tuple[int, int, int]] = Counter()
        """Messages by size, source and target. Adding them to the load is quicker in bulk."""
        self.mailboxes: defaultdict[int, Mailbox[Message]] = defaultdict(Mailbox)
        self._listeners: dict[int, tuple[Core, int | None, object]] = {}
        self._listening = Wait(NETWORK, "receive", self)
        self.under_way = 0
        """The messages and acknowledgements that have left, and not yet arrived."""
        self.on_arrival: Callable[[Message], None] = self._deliver
        """A library with its own rules of matching puts itself here, in place of `receive`."""

    def connect(self, mpe: Core) -> None:
        """Make an MPE known as one that could send."""
        self._mpes.append(mpe)
        self._mpe_of[mpe.id.core_group] = mpe

    @property
    def load(self) -> Integers:
        """Of all the messages sent, or of those since `forget_load`. See `network_load`."""
        self._book()
        return self._load

    def forget_load(self) -> None:
        """Count the load from here on."""
        self._load = blank_load(0)
        self._unbooked.clear()

    @coroutine
    def send(
        self, core: Core, target: int, tag: object, content: Any, size_bytes: int
    ) -> Operation[None]:
        """The MPE's work to send. The message leaves when that is done."""
        source = core.id.core_group
        costs = self._costs(source, target, size_bytes)
        yield from core.be_late("message")
        yield from core.spend(costs.send, _SENDING)
        core.counters[MESSAGES] += 1
        core.counters[MESSAGE_BYTES] += size_bytes
        self._unbooked[size_bytes, source, target] += 1
        if len(self._unbooked) >= _MAX_UNBOOKED:
            self._book()
        self.under_way += 1
        if not self._leaving:
            self._clock[self._clock.now].arbiters.append(self._route)
        self._leaving.append(
            Message(source, target, tag, content, size_bytes, costs, core.location, core.origin())
        )
        if self._clock.auditor:
            self._clock.auditor.send(core, self._leaving[-1])

    @coroutine
    def receive(self, core: Core, source: int | None, tag: object) -> Operation[Message]:
        """Take the earliest arrival with this tag, from `source` or from anyone."""
        mailbox = self.mailboxes[core.id.core_group]
        while (place := mailbox.find(source, tag)) is None:
            self._listeners[core.id.core_group] = (core, source, tag)
            yield self._listening
        return (yield from self.take(core, mailbox.pop(place), source is None))

    @coroutine
    def take(
        self, core: Core, message: Message, is_from_anyone: bool = False
    ) -> Operation[Message]:
        """The MPE's work to receive a message that has arrived."""
        if self._clock.auditor:
            self._clock.auditor.receive(core, message, is_from_anyone)
        if message.event:
            self._clock.emit(MessageTaken(message.event, self._clock.now))
        yield from core.spend(message.costs.receive, _RECEIVING)
        return message

    def acknowledge(self, message: Message, on_arrival: Callable[[Basis], None]) -> None:
        """Tell a message's sender, after the flight of an empty one, whose basis is passed on.

        This takes no link and no MPE's time.
        """
        costs = self._costs(message.target, message.source, 0)

        def arrive() -> None:
            self.under_way -= 1
            on_arrival(ASSUMED * costs.assumed_flight_cycles.item())

        self.under_way += 1
        # The arrivals of the present cycle may be over.
        self._clock[self._clock.now + max(costs.flight_cycles.item(), 1)].arrivals.append(arrive)

    def obstacle(self, core: Core) -> Obstacle:
        """The message that a receive lacks."""
        _, source, tag = self._listeners[core.id.core_group]
        sender = "any core group" if source is None else f"core group {source}"
        state = f"no message with tag {tag!r} from {sender}"
        if others := len(self.mailboxes[core.id.core_group]):
            state += f" ({others} with another tag or source)"
        senders = self._mpes if source is None else [self._mpe_of[source]]
        return Obstacle("message", state, senders, needs_all=False, missing_action="sending")

    def _costs(self, source: int, target: int, size_bytes: int) -> MessageCosts:
        """Pricing is slow, so all the pairs of core groups that have one way share an answer."""
        source -= source % self._per_chip
        if not 0 <= target - source < self._per_chip:
            target -= target % self._per_chip
        return self._priced((source,), (target,), size_bytes)

    def _book(self) -> None:
        by_size = defaultdict(list)
        for (size_bytes, *ends), times in self._unbooked.items():
            by_size[size_bytes].append((*ends, times))
        self._unbooked.clear()
        for size_bytes, rows in by_size.items():
            sources, targets, counts = np.array(rows, np.int64).T
            if (missing := 1 + max(sources.max(), targets.max()) - len(self._load)) > 0:
                self._load = np.vstack([self._load, blank_load(missing)])
            costs = message_costs(self._machine, sources, targets, size_bytes)
            add_messages(self._load, self._machine, (sources, targets), size_bytes, costs, counts)

    def _route(self) -> None:
        leaving, self._leaving = self._leaving, []
        now = self._clock.now
        for message in sorted(leaving, key=lambda message: message.source):
            start, costs = now, message.costs
            for link, cycles in zip(*costs.links.tolist(), costs.link_cycles.tolist(), strict=True):
                if link != NO_LINK:
                    start = max(start, self._link_free_cycle[link])
                    self._link_free_cycle[link] = start + cycles
            arrival = start + costs.flight_cycles.item()
            self._clock[arrival].arrivals.append(partial(self._arrive, message))
            if self._clock.observers:
                sender, target = message.origin[0], CoreId(message.target, None)
                site = sender.resolve(message.location)
                message.event = MessageSent(
                    sender.id, target, message.size_bytes, now, arrival, site
                )
                self._clock.emit(message.event)

    def _arrive(self, message: Message) -> None:
        self.under_way -= 1
        self.on_arrival(message)

    def _deliver(self, message: Message) -> None:
        self.mailboxes[message.target].add(message.source, message.tag, message)
        if message.target in self._listeners:
            core, source, tag = self._listeners[message.target]
            if message.tag == tag and source in (None, message.source):
                del self._listeners[message.target]
                core.follow(message.origin, message.flight_basis)
                core.wake(self._clock.now)
