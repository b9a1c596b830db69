"""The network between core groups, chips and supernodes.

A message costs both MPEs some work, and queues for each link on its way. Links serve messages
in the order they were sent, then by lowest source. A send never waits for its receive.
"""

from collections import defaultdict
from dataclasses import dataclass
from functools import lru_cache, partial
from types import coroutine
from typing import Any, NamedTuple

from swsim.hardware.blame import Call, locate
from swsim.hardware.clock import Clock
from swsim.hardware.core import Core, Obstacle, Operation, Wait
from swsim.hardware.mailbox import Mailbox
from swsim.hardware.tariffs import NO_LINK, tariff
from swsim.machine.description import Machine
from swsim.machine.pricing import Cost
from swsim.records.events import CoreId, MessageSent, MessageTaken, Moment
from swsim.records.ledger import NETWORK

_SENDING = Wait(NETWORK, "send")
_RECEIVING = Wait(NETWORK, "receive")


class Fare(NamedTuple):
    """One row of a `Tariff`, as plain numbers."""

    send: Cost
    receive: Cost
    link_cycles: dict[int, int]
    flight: Cost


def _fare(machine: Machine, source: int, target: int, size_bytes: int) -> Fare:
    prices = tariff(machine, [source], [target], size_bytes)
    held = zip(prices.links[0].tolist(), prices.link_cycles.tolist(), strict=True)
    flight = Cost(int(prices.flight_cycles[0]), int(prices.assumed_flight_cycles[0]))
    links = {link: cycles for link, cycles in held if link != NO_LINK}
    return Fare(prices.send, prices.receive, links, flight)


@dataclass
class Message:
    source: int
    target: int
    tag: object
    content: Any
    size_bytes: int
    fare: Fare
    call: Call | None
    assumed_cycles: int
    event: MessageSent | None = None
    """What an observer was told of it."""


class Network:
    """The event-driven model, for programs that send and receive."""

    def __init__(self, machine: Machine, clock: Clock) -> None:
        self._clock = clock
        self._mpes: list[Core] = []
        self._mpe_of: dict[int, Core] = {}
        self._fare = lru_cache(maxsize=4096)(partial(_fare, machine))
        self._link_free_cycle: defaultdict[int, int] = defaultdict(int)
        self._leaving: list[Message] = []
        self.mailboxes: defaultdict[int, Mailbox[Message]] = defaultdict(Mailbox)
        self._listeners: dict[int, tuple[Core, int | None, object]] = {}
        self._listening = Wait(NETWORK, "receive", self)

    def connect(self, mpe: Core) -> None:
        self._mpes.append(mpe)
        self._mpe_of[mpe.id.core_group] = mpe

    @coroutine
    def send(
        self, core: Core, target: int, tag: object, content: Any, size_bytes: int
    ) -> Operation[None]:
        source = core.id.core_group
        fare = self._fare(source, target, size_bytes)
        yield from core.spend(fare.send, _SENDING)
        if not self._leaving:
            self._clock[self._clock.now].arbiters.append(self._route)
        self._leaving.append(
            Message(source, target, tag, content, size_bytes, fare, core.call, core.assumed_cycles)
        )

    @coroutine
    def receive(self, core: Core, source: int | None, tag: object) -> Operation[Message]:
        """Take the earliest arrival with this tag, from `source` or from anyone."""
        mailbox = self.mailboxes[core.id.core_group]
        place = mailbox.find(source, tag)
        if place is None:
            place = yield from self._listen(core, source, tag)
        message = mailbox.pop(place)
        if (observer := self._clock.observer) and message.event:
            observer(MessageTaken(message.event, self._clock.now))
        yield from core.spend(message.fare.receive, _RECEIVING)
        return message

    def obstacle(self, core: Core) -> Obstacle:
        _, source, tag = self._listeners[core.id.core_group]
        sender = "any core group" if source is None else f"core group {source}"
        state = f"no message with tag {tag!r} from {sender}"
        if others := len(self.mailboxes[core.id.core_group]):
            state += f" ({others} with another tag or source)"
        senders = self._mpes if source is None else [self._mpe_of[source]]
        fix = "each receive needs a send to this core group, with the same tag."
        return Obstacle(state, senders, False, fix, "sending")

    @coroutine
    def _listen(self, core: Core, source: int | None, tag: object) -> Operation[int]:
        self._listeners[core.id.core_group] = (core, source, tag)
        yield self._listening
        mailbox = self.mailboxes[core.id.core_group]
        place = mailbox.find(source, tag)
        assert place is not None
        core.assumed_cycles = mailbox[place].assumed_cycles
        return place

    def _route(self) -> None:
        leaving, self._leaving = self._leaving, []
        now = self._clock.now
        for message in sorted(leaving, key=lambda message: message.source):
            start = now
            for link, cycles in message.fare.link_cycles.items():
                start = max(start, self._link_free_cycle[link])
                self._link_free_cycle[link] = start + cycles
            arrival = start + message.fare.flight.cycles
            message.assumed_cycles += message.fare.flight.assumed_cycles
            self._clock[arrival].arrivals.append(partial(self._deliver, message))
            if observer := self._clock.observer:
                ends = CoreId(message.source, None), CoreId(message.target, None)
                site = locate(message.call)
                message.event = MessageSent(*ends, message.size_bytes, now, arrival, site)
                observer(message.event)

    def _deliver(self, message: Message) -> None:
        self.mailboxes[message.target].add(message.source, message.tag, message)
        if message.target in self._listeners:
            core, source, tag = self._listeners[message.target]
            if message.tag == tag and source in (None, message.source):
                del self._listeners[message.target]
                if message.event:
                    core.waited_for = Moment(message.event.source, message.event.sent_cycle)
                core.wake(self._clock.now)
