"""What the CPEs run when the MPE offloads its evaluations to them."""

import numpy as np
from numpy.typing import NDArray

from hpga.algorithms.arena import Arena, ProblemData
from hpga.algorithms.generational.plan import reserved_bytes
from hpga.evolution.wire import Record, Wire
from swsim import Cpe
from swsim.internal import ItemPart, Routine, Worker, address_of


class OffloadedEvaluation(Routine):
    """If the island `is_only_timed`, the host's objective is not called."""

    phase = "evaluate"

    def __init__(self, data: ProblemData, is_only_timed: bool) -> None:
        self._data, self._is_only_timed = data, is_only_timed
        self.ldm_bytes = reserved_bytes(data.plan.ldm)
        self.is_lockstep = bool(data.plan.ldm.tile_rows)

    async def begin(self, cpe: Cpe) -> Worker:
        """Load the settings and the constants."""
        arena = Arena(cpe, cpe.ldm.alloc(self._data.plan.ldm.arena_bytes, np.uint8), self._data)
        await arena.load()
        return _Worker(arena, self._data, self._is_only_timed)


def checksums(wire: Wire, bits: Record, genes: slice) -> NDArray[np.uint64]:
    """Of each row of `bits`, which has a byte for each bit of these genes."""
    # Odd weights: a change to any one byte changes the sum, even modulo 2**64.
    weights = np.arange(1, 2 * wire.chromosome_bytes, 2, dtype=np.uint64).reshape(wire.genes, -1)
    return np.asarray(bits @ weights[genes].ravel())


class _Worker:
    def __init__(self, arena: Arena, data: ProblemData, is_only_timed: bool) -> None:
        self._arena, self._plan, self._is_only_timed = arena, data.plan, is_only_timed

    async def work(self, items: Record, part: ItemPart, results: Record) -> None:
        """A member of a team evaluates its genes as if they were a whole point, for the time."""
        arena, plan, values = self._arena, self._plan, results[:, :8].view(np.float64)[:, 0]
        is_in_team, fields = plan.settings.offload.cpes_per_item > 1, arena.fields
        if is_in_team:
            fields.dim, fields.chromosome_bytes = part.shape[0], part.shape[0] * part.shape[1]
        records = address_of(arena.cpe, items), items.shape[1]
        if plan.code and plan.code.is_exact:
            answers = address_of(arena.cpe, results), results.shape[1]
            await arena.call("evaluate_records", len(items), *records, *answers)
        else:
            for row in range(len(items)):
                point = await arena.call("point_of", records[0] + row * records[1])
                if plan.code:
                    await arena.call("objective", point)
                else:
                    await arena.spend_stated(fields.dim / plan.objective.dim)
                if not (is_in_team or self._is_only_timed):
                    values[row] = plan.objective(arena.point[None])[0]
        if is_in_team:
            bits = items[:, part.offset_bytes :][:, : fields.chromosome_bytes]
            values.view(np.uint64)[:] = checksums(plan.wire, bits, part.indices)

    async def stand_by(self, count: int) -> None:
        for _ in range(count):
            await self._arena.call("skip_tiles")
            if not self._plan.code:
                await self._arena.spend_stated(0)
