"""Which receive gets which message. None of this takes an MPE's time.

A message goes to the earliest posted receive that fits it, and a receive to the earliest arrival.
Messages from one rank to another count as arriving in the order in which they were sent.
"""

from collections import Counter, deque
from collections.abc import Callable, Hashable
from dataclasses import dataclass
from itertools import count, product
from typing import Any, NamedTuple

from swsim.hardware.core import Origin
from swsim.hardware.mailbox import Mailbox
from swsim.hardware.network import Message, Network
from swsim.machine.pricing import Basis
from swsim.records.events import Site
from swsim.runtime.athread.mpi.datatypes import MpiBuffer
from swsim.runtime.athread.mpi.handles import MpiCommunicator, MpiGroup


class CollectiveTag(NamedTuple):
    """Ranks that disagree on any part never match, and so show as a deadlock."""

    number: int
    name: str
    root: int | None


class MpiPattern(NamedTuple):
    """What a message is matched by. In a receive's, None stands for any source or tag."""

    context: tuple[MpiGroup, bool]
    """The communicator, and whether this is part of a collective."""
    source: int | None
    tag: int | CollectiveTag | None


@dataclass(eq=False)
class MpiRequest:
    """A send or a receive. It is ready once finishing it needs nothing from another rank."""

    comm: MpiCommunicator
    peer: int | None
    tag: int | CollectiveTag | None
    site: Site | None
    is_send: bool = False
    is_ready: bool = False
    may_wait: bool = False
    """Whether a real MPI might keep this send waiting for its receive."""
    buffer: MpiBuffer | None = None
    message: Message | None = None
    on_ready: Callable[["MpiRequest", Origin], None] | None = None

    @property
    def pattern(self) -> MpiPattern:
        """Of a receive."""
        context = self.comm.group, isinstance(self.tag, CollectiveTag)
        return MpiPattern(context, self.peer, self.tag)

    def make_ready(self, origin: Origin) -> None:
        """Because of what happened at `origin`."""
        self.is_ready = True
        if self.on_ready:
            self.on_ready(self, origin)


@dataclass(eq=False, slots=True)
class MpiEnvelope:
    """The content of a message on the network."""

    pattern: MpiPattern
    sender: "MpiMatcher"
    receiver: "MpiMatcher"
    number: int
    """Among those from this sender to this receiver."""
    payload: Any
    request: MpiRequest
    is_synchronous: bool
    """Whether that send waits to hear of the match."""


class MpiMatcher:
    """The posted receives and the unexpected messages of one rank."""

    def __init__(self, network: Network) -> None:
        self._network = network
        self._posted: dict[Hashable, deque[tuple[int, MpiRequest]]] = {}
        self._post_numbers = count()
        self._unexpected: dict[Hashable, Mailbox[Message]] = {}
        self._sent: Counter[MpiMatcher] = Counter()
        self._arrived: Counter[MpiMatcher] = Counter()
        self._early: dict[tuple[MpiMatcher, int], Message] = {}
        self.news = 0
        """Counts the messages and acknowledgements that have come."""
        self.listeners: list[Callable[[Origin], None]] = []
        """Each is called once, at the next news."""

    def number_for(self, receiver: "MpiMatcher") -> int:
        """That of this rank's next message to another."""
        self._sent[receiver] += 1
        return self._sent[receiver] - 1

    def post(self, request: MpiRequest, origin: Origin) -> None:
        """Begin a receive."""
        pattern = request.pattern
        if (place := self._find(pattern)) is None:
            self._posted.setdefault(pattern, deque()).append((next(self._post_numbers), request))
            return
        self._match(request, self._unexpected[pattern.context].pop(place), origin)
        if not self._unexpected[pattern.context]:
            del self._unexpected[pattern.context]

    def probe(self, pattern: MpiPattern) -> Message | None:
        """What a receive would get now."""
        place = self._find(pattern)
        return None if place is None else self._unexpected[pattern.context].peek(place)

    def oldest_unexpected(self, pattern: MpiPattern) -> MpiPattern | None:
        """That of a message which would fit but for its tag."""
        message = self.probe(pattern._replace(tag=None))
        return message.content.pattern if message else None

    def arrive(self, message: Message) -> None:
        """One that has overtaken another of its sender's is held until that comes."""
        sender, origin = message.content.sender, _later(message.origin, message.flight_basis)
        self._early[sender, message.content.number] = message
        while due := self._early.pop((sender, self._arrived[sender]), None):
            self._arrived[sender] += 1
            self._accept(due, origin)
            self._announce(origin)

    def _find(self, pattern: MpiPattern) -> int | None:
        context, source, tag = pattern
        if (mailbox := self._unexpected.get(context)) is None:
            return None
        return mailbox.find_any(source) if tag is None else mailbox.find(source, tag)

    def _accept(self, message: Message, origin: Origin) -> None:
        context, source, tag = message.content.pattern
        patterns = product([context], (source, None), (tag, None))
        if fitting := [each for each in patterns if each in self._posted]:
            first = min(fitting, key=lambda each: self._posted[each][0][0])
            _, request = self._posted[first].popleft()
            if not self._posted[first]:
                del self._posted[first]
            self._match(request, message, origin)
        else:
            self._unexpected.setdefault(context, Mailbox()).add(source, tag, message)

    def _match(self, request: MpiRequest, message: Message, origin: Origin) -> None:
        request.message = message
        request.make_ready(origin)
        if message.content.is_synchronous:
            send = message.content.request

            def acknowledged(flight: Basis) -> None:
                send.make_ready(_later(origin, flight))
                message.content.sender._announce(_later(origin, flight))

            self._network.acknowledge(message, acknowledged)

    def _announce(self, origin: Origin) -> None:
        self.news += 1
        listeners, self.listeners = self.listeners, []
        for listener in listeners:
            listener(origin)


def _later(origin: Origin, since_then: Basis) -> Origin:
    core, cycle, basis = origin
    return core, cycle, basis + since_then
