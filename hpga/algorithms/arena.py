"""A CPE's LDM as the plan lays it out, and the routines that the CPE runs on it."""

from collections.abc import Awaitable
from functools import cached_property

import numpy as np

from hpga.algorithms.cell import (
    CellFields,
    ldm_image,
    routines_of,
    streamed_places,
    streamed_tables,
)
from hpga.algorithms.ldm import stored_bytes
from hpga.algorithms.plan import Plan
from hpga.algorithms.stated import stated_work
from hpga.evolution.rules import Floats
from hpga.evolution.wire import Record
from swsim import Cpe
from swsim.internal import Measured, Routines, address_of, call_with, replay


class ProblemData:
    """What an island's CPEs fetch from main memory: their settings, and the constant data."""

    def __init__(self, plan: Plan, island: int) -> None:
        self.plan, self._island = plan, island
        self._images: dict[int, Record] = {}

    @cached_property
    def routines(self) -> Routines:
        """The CPEs' own."""
        return routines_of(self.plan, "cpe")

    @cached_property
    def streamed(self) -> Record:
        """The tables that do not fit the LDM."""
        return streamed_tables(self.plan)

    def image(self, cpe: Cpe, address: int) -> Record:
        """What the CPEs of a core group load, to this address of their LDMs."""
        if cpe.core_group not in self._images:
            streamed = address_of(cpe, self.streamed) if self.streamed.size else 0
            self._images[cpe.core_group] = ldm_image(self.plan, self._island, address, streamed)
        return self._images[cpe.core_group]

    @cached_property
    def stated_parts(self) -> list[tuple[Record, Measured]]:
        """An evaluation without code: each tile of its data that streams, and the work on it."""
        plan, machine = self.plan, self.plan.machine
        work, data = stated_work(plan), plan.objective.stated.data
        if not data or 1 not in plan.ldm.tile_rows:
            return [(np.zeros(0, np.uint8), work)]
        whole = self.streamed[streamed_places(plan)[1]]
        tile_bytes = plan.ldm.tile_rows[1] * stored_bytes(data.row_bytes, machine)
        tiles = [whole[start : start + tile_bytes] for start in range(0, whole.size, tile_bytes)]
        shares = work.split([tile.size for tile in tiles])
        return list(zip(tiles, shares, strict=True))


class Arena:
    """`memory` is an array of the LDM, of the plan's `arena_bytes`."""

    def __init__(self, cpe: Cpe, memory: Record, data: ProblemData) -> None:
        self.cpe, self.memory, self._data = cpe, memory, data
        self._places, self._address = data.plan.ldm.places, address_of(cpe, memory)
        self.fields = CellFields.from_buffer(memory.data)

    def view(self, name: str) -> Record:
        """The buffer of this name."""
        return self.memory[self._places[name]]

    @property
    def point(self) -> Floats:
        """As the latest decoding left it."""
        return self.view("point").view(np.float64)[: self.fields.dim]

    def address(self, name: str) -> int:
        """Of the buffer of this name, for a routine."""
        return self._address + int(self._places[name].start)

    def call(self, routine: str, *arguments: int) -> Awaitable[int]:
        """Run a routine whose first argument is the cell."""
        return self.call_plain(routine, self._address, *arguments)

    def call_plain(self, routine: str, *arguments: int) -> Awaitable[int]:
        """Run any routine."""
        return call_with(self.cpe, getattr(self._data.routines, routine), *arguments)

    async def load(self) -> None:
        """Fetch the settings and all that stays resident. Every CPE must call this."""
        image = self._data.image(self.cpe, self._address)
        await self.cpe.dma_get(image, self.memory[: image.size], mode="broadcast")
        self._locate()

    def preload(self) -> None:
        """The same at no cost, so that a step can be timed without those before it."""
        image = self._data.image(self.cpe, self._address)
        self.memory[: image.size] = image
        self._locate()

    async def spend_stated(self, share: float = 1) -> None:
        """Spend a `share` of the time of an evaluation that has no code.

        Data that is not resident streams through two tiles: one is used while the other fills. So
        every CPE must call this, even with no share.
        """
        cpe, parts = self.cpe, self._data.stated_parts
        arriving = self._fetch(0) if parts[0][0].size else None
        for number, (_, work) in enumerate(parts):
            if arriving:
                await arriving
            if number + 1 < len(parts):
                await cpe.sync()  # A broadcast overwrites every CPE's copy of the other tile.
                arriving = self._fetch(number + 1)
            if share:
                await replay(cpe, work if share == 1 else work.times(share))
        if arriving and self._data.plan.ldm.needs.evaluation.grid:
            await cpe.sync()  # The grid may stream through the same tiles next.

    def _fetch(self, number: int) -> Awaitable[None]:
        source, _ = self._data.stated_parts[number]
        target = self.view(f"tiles {number % 2}")[: source.size]
        return self.cpe.dma_get(source, target, mode="broadcast")

    def _locate(self) -> None:
        self.fields.id, self.fields.row, self.fields.col = self.cpe.id, self.cpe.row, self.cpe.col
