"""DMA as one CPE sees it: a queue of transfers that it starts, polls and awaits."""

from collections import Counter, deque
from collections.abc import Generator, Sequence
from types import coroutine
from typing import TYPE_CHECKING

from swsim.hardware.blame import locate
from swsim.hardware.clock import Server
from swsim.hardware.core import Core, Obstacle, Operation, Wait
from swsim.hardware.transfers import Copy
from swsim.records.events import Moment
from swsim.records.faults import BadDma, CoreFault, quote
from swsim.records.ledger import DMA_WAIT

if TYPE_CHECKING:
    from swsim.hardware.dma import Command, DmaEngine

# No program that lets time pass reads one reply word this often in a cycle.
_MAX_POLLS = 100_000


class Transfer:
    """A DMA under way. Await it before touching its buffer."""

    def __init__(self, channel: "Channel", copy: Copy) -> None:
        self._channel, self._copy, self._call = channel, copy, channel.core.call
        self._command: Command
        self._is_finished = False
        self._polls = self._polled_cycle = 0

    @property
    def done(self) -> bool:
        """The reply word: whether the transfer has finished. Reading it takes no time."""
        if self._is_finished:
            self._channel.confirm(self)
            return True
        now = self._channel.core.clock.now
        self._polls = self._polls + 1 if self._polled_cycle == now else 1
        self._polled_cycle = now
        if self._polls > _MAX_POLLS:
            problem = "this loop polls a transfer but lets no time pass, so it would never end"
            raise BadDma(problem, "await the transfer, or await compute(...) inside the loop.")
        return False

    def __await__(self) -> Generator[Wait, None, None]:
        yield from self._channel.core.issue(self._channel.wait_for(self))  # type: ignore[misc]


class Channel:
    """One CPE's queue of transfers, and its link."""

    def __init__(self, engine: "DmaEngine", core: Core, bus: Server) -> None:
        self.engine, self.core, self.bus = engine, core, bus
        self.link = Server()
        self.queue: deque[Transfer] = deque()
        self.unconfirmed: deque[Transfer] = deque()
        """Transfers that the program has not yet seen to be finished."""
        self.collectives: Counter[str] = Counter()
        self.last_end = (0, 0)
        """The cycle at which the last transfer ended, and the assumed cycles behind that."""
        self.last_origin: Moment | None = None
        """The `origin` of that transfer's command."""
        self.awaited: Transfer | None = None
        self._waiting = Wait(DMA_WAIT, "dma", self)

    def start(self, copy: Copy, members: Sequence["Channel"]) -> Transfer:
        for earlier in self.queue:
            if copy.conflicts_with(earlier._copy):
                problem = "its LDM buffer is still in use by an unfinished transfer"
                started = [f"which began at {quote(locate(earlier._call))}"]
                raise BadDma(problem, "await that transfer first.", details=started)
        transfer = Transfer(self, copy)
        transfer._command = self.engine.command_for(transfer, members)
        copy.begin()
        self.queue.append(transfer)
        self.unconfirmed.append(transfer)
        if len(self.queue) <= self.engine.spec.queue_depth:
            self.engine.post(transfer)
        else:
            self.core.owed = self._wait_for_room
        return transfer

    @coroutine
    def wait_for(self, transfer: Transfer) -> Operation[None]:
        yield from self._stall_until(transfer)
        self.confirm(transfer)

    def confirm(self, transfer: Transfer) -> None:
        while transfer in self.unconfirmed:
            self.unconfirmed.popleft()

    def finish_oldest(self, assumed_cycles: int) -> None:
        now, transfer = self.core.clock.now, self.queue.popleft()
        try:
            transfer._copy.land()
        except CoreFault as fault:
            raise fault.at(self.core.id, now, locate(transfer._call)) from None
        transfer._is_finished = True
        self.last_end, self.last_origin = (now, assumed_cycles), transfer._command.origin
        if self.awaited is transfer:
            self.awaited, self.core.assumed_cycles = None, assumed_cycles
            self.core.waited_for = self.last_origin
            self.core.wake(now)
        if len(self.queue) >= self.engine.spec.queue_depth:
            self.engine.post(self.queue[self.engine.spec.queue_depth - 1], self.last_end)

    def obstacle(self, core: Core) -> Obstacle:
        command = self.queue[0]._command
        mode = command.copy.sharing.mode
        absent = [
            member.core
            for member in command.members
            if not (member.queue and member.queue[0]._command is command)
        ]
        count = len(command.members)
        state = f"{count - len(absent)} of {count} CPEs have reached this {mode} transfer"
        fix = f"every CPE that a {mode} transfer spans must start it, in the same order."
        return Obstacle(state, absent, fix=fix)

    @coroutine
    def _wait_for_room(self) -> Operation[None]:
        if (excess := len(self.queue) - self.engine.spec.queue_depth) > 0:
            yield from self._stall_until(self.queue[excess - 1])

    @coroutine
    def _stall_until(self, transfer: Transfer) -> Operation[None]:
        if not transfer._is_finished:
            self.awaited = transfer
            yield self._waiting
