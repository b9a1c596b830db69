"""The MPE's side of the offload in one core group: it feeds its CPEs, and serves other groups.

This code calls the hardware directly, so that the program's own line stays the site of each wait.
"""

from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Final

from swsim.machine.pricing import fixed_cost
from swsim.records.events import Site
from swsim.records.faults import BadCall, UnfinishedWork, quote
from swsim.runtime.offload.kernel import DONE, POSTED, Share, run_shares
from swsim.runtime.offload.layout import Rows
from swsim.runtime.python.mpe import Mpe

_ORDER_TAG: Final = ("offload", "order")
# An order names its function, its buffers and their sizes: eight words.
_ORDER_HEADER_BYTES: Final = 64


@dataclass(frozen=True, eq=False)
class Order:
    """One message to another core group: store these rows, run this share, send those back."""

    deliveries: Sequence[tuple[Rows, Rows]] = ()
    """Each is the rows that travel, and their place in the target's main memory."""
    share: Share | None = None
    wanted: Rows | None = None
    """The reply is tagged with the order itself."""


class Dispatcher:
    """Keeps one core group's queue of shares. Get it from `dispatcher_of`."""

    def __init__(self, mpe: Mpe) -> None:
        self.uncollected: dict[object, Site] = {}
        """The jobs that this group's program has neither collected nor fed to another job."""
        self._mpe, self._core, self._network = mpe, mpe._core, mpe._simulation.network
        self._flag_cost = fixed_cost(mpe.machine, "mpe.flag_cycles")
        self._queue: deque[Share] = deque()
        self._shares_posted = self._shares_seen_done = self._orders_due = 0

    async def post(self, share: Share) -> int:
        """Queue a share for this group's own CPEs. Gives a ticket for `wait_for`."""
        if self._shares_seen_done == self._shares_posted:
            await self._mpe._spawn(run_shares, (self._queue,))
        self._queue.append(share)
        await self._mpe._group.flags.signal(self._core, POSTED, self._flag_cost)
        self._shares_posted += 1
        return self._shares_posted

    async def wait_for(self, ticket: int) -> None:
        """After the last share the kernel is joined, so that the program may spawn its own."""
        if ticket <= self._shares_seen_done:
            return
        flags = self._mpe._group.flags
        await flags.wait(self._core, DONE, ticket - self._shares_seen_done, self._flag_cost)
        self._shares_seen_done = ticket
        if ticket == self._shares_posted:
            await flags.signal(self._core, POSTED, self._flag_cost)
            await self._mpe._join()

    async def send(self, order: Order, to: int) -> None:
        """Send an order to another core group, whose MPE serves it."""
        dispatcher_of(self._mpe._simulation.mpe(to))._expect_order()
        size_bytes = _ORDER_HEADER_BYTES + sum(rows.nbytes for rows, _ in order.deliveries)
        await self._network.send(self._core, to, _ORDER_TAG, order, size_bytes)

    async def reply_to(self, order: Order) -> Rows:
        """Wait for the rows that an order wanted."""
        message = await self._network.receive(self._core, None, order)
        rows: Rows = message.content
        return rows

    def check_cpes_free(self) -> None:
        """Raises `BadCall` while the CPEs have shares to do."""
        if self._shares_seen_done < self._shares_posted:
            jobs = [f"submitted at {quote(site)}" for site in self.uncollected.values()]
            fix = "await job.collect() before you spawn or join."
            raise BadCall("the CPEs are busy with offloaded jobs", fix, details=jobs)

    def check_can_serve(self) -> None:
        """Raises `BadCall` if this core group runs a program of its own."""
        number, has_program = self._mpe.id, self._core.program is not None
        if number < self._mpe.core_groups or (has_program and not self._orders_due):
            problem = f"core group {number} runs a program of its own, so it cannot take jobs"
            fix = "run the program on one core group, or give this one a weight of 0."
            raise BadCall(problem, fix)

    def check_all_collected(self) -> None:
        """Raises `UnfinishedWork` for a job that was neither collected nor fed to another."""
        for site in self.uncollected.values():
            problem = "the main program ended without collecting this job"
            raise UnfinishedWork(problem, "await job.collect() before returning.", site)

    def _expect_order(self) -> None:
        # A server that waited for ever would cost the same, but would look like a deadlock.
        if not self._orders_due:
            self._mpe._start(self._serve)
        self._orders_due += 1

    async def _serve(self, mpe: Mpe) -> None:
        while self._orders_due:
            message = await self._network.receive(self._core, None, _ORDER_TAG)
            order: Order = message.content
            self._core.location = message.location
            for rows, home in order.deliveries:
                home[...] = rows
            if order.share:
                await self.wait_for(await self.post(order.share))
            if (rows_wanted := order.wanted) is not None:
                reply = rows_wanted.copy()
                await self._network.send(self._core, message.source, order, reply, reply.nbytes)
            self._orders_due -= 1


def dispatcher_of(mpe: Mpe) -> Dispatcher:
    """The offload's state on an MPE, which is made at the first call."""
    if not isinstance(mpe._library, Dispatcher):
        mpe._library = Dispatcher(mpe)
    return mpe._library
