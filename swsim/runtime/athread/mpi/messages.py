"""Sending, waiting and receiving, as an MPE spends its time on them.

A send costs what `Network.send` does, and its data leaves at once. A receive costs what
`Network.take` does, in the call that finishes it. A thread that waits holds its MPE.
"""

from collections import deque
from collections.abc import Sequence
from types import coroutine
from typing import Any

from swsim.hardware.core import Core, Obstacle, Operation, Origin, Wait
from swsim.hardware.network import Message
from swsim.records.ledger import NETWORK
from swsim.runtime.athread.mpi.constants import ANY_TAG, PROC_NULL, STATUS_LAYOUT
from swsim.runtime.athread.mpi.matching import CollectiveTag, MpiEnvelope, MpiRequest
from swsim.runtime.athread.mpi.world import MpiCall


@coroutine
def send(
    call: MpiCall, request: MpiRequest, payload: Any, size_bytes: int, is_synchronous: bool = False
) -> Operation[None]:
    """The request is then ready or, if it is synchronous, will be once a receive has matched it."""
    comm, core, world = request.comm, call.thread.core, call.world
    request.is_ready = request.peer == PROC_NULL or not is_synchronous
    if request.peer is not None and request.peer != PROC_NULL:
        target = comm.group.members[request.peer]
        sender, receiver = call.rank.matcher, world.ranks[target].matcher
        pattern, number = request.pattern._replace(source=comm.rank), sender.number_for(receiver)
        envelope = MpiEnvelope(pattern, sender, receiver, number, payload, request, is_synchronous)
        world.unreceived[envelope] = target, core, core.clock.now, core.site
        core_group = comm.group.mpes[request.peer].id.core_group
        yield from world.network.send(core, core_group, request.tag, envelope, size_bytes)


def post(call: MpiCall, request: MpiRequest) -> MpiRequest:
    """Begin a receive."""
    if request.peer == PROC_NULL:
        request.is_ready = True
    else:
        call.rank.matcher.post(request, call.thread.core.origin())
    return request


@coroutine
def finish(call: MpiCall, request: MpiRequest, status: int = 0) -> Operation[Any]:
    """Wait for a request, and fill its buffer and a status. Gives a receive's payload."""
    if not request.is_ready:
        yield from MpiWaiter(call, [request]).next_ready()
    # A program can only learn that a freed receive is done from a later message.
    while call.rank.freed_receives:
        yield from _take(call, call.rank.freed_receives.popleft())
    if auditor := call.thread.core.clock.auditor:
        auditor.settled(call.thread.core, request)
    payload = yield from _take(call, request)
    write_status(call, status, request, request.message)
    return payload


def write_status(call: MpiCall, status: int, request: MpiRequest, message: Message | None) -> None:
    """Unless it is to be ignored."""
    if status and message:
        _, source, tag = message.content.pattern
        call.thread.pack(STATUS_LAYOUT, status, source, tag, 0, message.size_bytes)
    elif status:
        call.thread.pack(STATUS_LAYOUT, status, request.peer, ANY_TAG, 0, 0)


@coroutine
def _take(call: MpiCall, request: MpiRequest) -> Operation[Any]:
    if request.message is None:
        return None
    envelope, core = request.message.content, call.thread.core
    del call.world.unreceived[envelope]
    yield from call.world.network.take(core, request.message)
    if core.clock.auditor and envelope.request.may_wait:
        core.clock.auditor.pair(envelope.request, request)
    if request.buffer:
        sender = f" from {request.comm.name_of(envelope.pattern.source)}"
        sender += "" if request.site == core.site else f" for the receive at {request.site}"
        request.buffer.write(call.thread, envelope.payload, sender)
    return envelope.payload


class MpiWaiter:
    """A call that waits for some requests, and can say why it still does."""

    def __init__(self, call: MpiCall, requests: Sequence[MpiRequest]) -> None:
        self._call, self._requests = call, requests
        self._ready = deque(request for request in requests if request.is_ready)
        self._is_asleep = False
        for request in requests:
            request.on_ready = self._note

    @coroutine
    def next_ready(self) -> Operation[MpiRequest]:
        """Each of them once: first those that were ready, and then the others as they become so."""
        if not self._ready:
            yield from self._sleep()
        return self._ready.popleft()

    @coroutine
    def next_news(self) -> Operation[None]:
        """Until anything comes to this rank."""
        self._call.rank.matcher.listeners.append(self._wake)
        yield from self._sleep()

    def obstacle(self, core: Core) -> Obstacle:
        """The first of the requests that is not ready, and the ranks that could make any so."""
        first, *others = pending = [each for each in self._requests if not each.is_ready]
        state = self._lack(first) + ("" if first.site == core.site else f", for {first.site}")
        state += f", and {len(others):,} more" if others else ""
        mpes = [each.comm.group.mpes[each.peer] for each in pending if each.peer is not None]
        everyone = (each.comm.group.mpes for each in pending if each.peer is None)
        kind, action = "message", "receiving" if first.is_send else "sending"
        if isinstance(first.tag, CollectiveTag):
            kind, action = "collective", f"calling {first.tag.name}"
        cores = next(everyone, list(dict.fromkeys(mpes)))
        return Obstacle(kind, state, cores, needs_all=False, missing_action=action)

    def _lack(self, request: MpiRequest) -> str:
        peer = "any rank" if request.peer is None else request.comm.name_of(request.peer)
        if request.is_send:
            return f"{peer} has not received the message with tag {request.tag}"
        other = self._call.rank.matcher.oldest_unexpected(request.pattern)
        if isinstance(request.tag, CollectiveTag):
            state = f"no message from {peer} for {_described(request.tag)}"
        else:
            tag = "any tag" if request.tag is None else f"tag {request.tag}"
            state = f"no message with {tag} from {peer}"
        if other and isinstance(other.tag, CollectiveTag):
            return f"{state} (it sent one for {_described(other.tag)})"
        return f"{state} (one with tag {other.tag} has come)" if other else state

    def _sleep(self) -> Operation[None]:
        self._is_asleep = True
        yield Wait(NETWORK, self._call.name, self)

    def _note(self, request: MpiRequest, origin: Origin) -> None:
        self._ready.append(request)
        self._wake(origin)

    def _wake(self, origin: Origin) -> None:
        if self._is_asleep:
            self._is_asleep, core = False, self._call.thread.core
            core.follow(origin)
            core.wake(core.clock.now)


def _described(tag: CollectiveTag) -> str:
    root = "" if tag.root is None else f" with root {tag.root}"
    return f"collective {tag.number}, {tag.name}{root}"
