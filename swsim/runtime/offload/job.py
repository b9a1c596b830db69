"""The handle that a program holds: rows spread over core groups, and the way to get them back."""

from collections.abc import Awaitable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from swsim.records.events import Site
from swsim.records.faults import BadCall, quote
from swsim.runtime.offload.dispatcher import Order, dispatcher_of
from swsim.runtime.offload.layout import Layout, Rows
from swsim.runtime.python.mpe import Mpe

Split = dict[int, range]
"""The items of each core group, by its number."""


class Job:
    """What `submit` and `place` give: items that are, or will be, in core groups' memories.

    `collect` fetches them. A job that was submitted must be collected, or fed to another job.
    """

    def __init__(self, mpe: Mpe, layout: Layout, split: Split, *, is_shared: bool = False) -> None:
        self._mpe, self._layout, self._split, self._is_shared = mpe, layout, split, is_shared
        self._pieces = {number: layout.blank(len(span)) for number, span in split.items() if span}
        self._stays = True
        """Whether the pieces stay where they are until they are asked for."""
        self._orders: dict[int, Order] = {}
        """Those whose replies bring the other groups' pieces."""
        self._ticket = 0
        self._collected_at: Site | None = None

    def collect(self) -> Awaitable[NDArray[Any]]:
        """Wait for the job, and give its results in the order of its items."""
        if self._collected_at:
            earlier = [f"it was collected at {quote(self._collected_at)}"]
            fix = "keep the array that the first collect gave."
            raise BadCall("this job is collected twice", fix, details=earlier)
        return self._mpe._core.issue(self._collect())

    async def _collect(self) -> NDArray[Any]:
        mpe, dispatcher = self._mpe, dispatcher_of(self._mpe)
        self._collected_at = mpe._core.site
        dispatcher.uncollected.pop(self, None)
        numbers = list(self._pieces)[: 1 if self._is_shared else None]
        for number in numbers:
            if number != mpe.id and number not in self._orders:
                self._orders[number] = Order(wanted=self._pieces[number])
                await dispatcher.send(self._orders[number], number)
        await dispatcher.wait_for(self._ticket)
        pieces: list[Rows] = [self._layout.blank(0)]
        for number in numbers:
            order = self._orders.get(number)
            pieces.append(await dispatcher.reply_to(order) if order else self._pieces[number])
        items = self._layout.view(np.concatenate(pieces)).copy()
        await pay_for_packing(mpe, self._layout, len(items))
        return items[0, ...] if self._is_shared else items


async def pay_for_packing(mpe: Mpe, layout: Layout, count: int) -> None:
    """The MPE's time to add or strip the padding of so many items."""
    cost, _ = mpe._price(ops := layout.packing_ops(count))
    if cost.cycles:
        await mpe._work(ops)
