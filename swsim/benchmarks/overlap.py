"""A benchmark of how much computing hides behind the DMA of other CPEs."""

from typing import Final, Literal

import numpy as np

from swsim.benchmarks.timing import kernel_cycles
from swsim.machine.description import Machine
from swsim.runtime.python.cpe import Cpe

Overlap = Literal["dma_only", "free_running", "with_sync", "with_regcomm"]

_ROUNDS: Final = 12


def overlap_cycles(
    machine: Machine, mode: Overlap, array_bytes: int, compute_cycles: float
) -> float:
    """One round of C = A * B: every CPE gets its A and B, computes, and puts its C."""
    arrays = np.ones((3, machine.mesh.size, array_bytes // 8))

    async def kernel(cpe: Cpe) -> None:
        a, b = cpe.ldm.alloc((2, array_bytes // 8))
        for _ in range(_ROUNDS):
            await cpe.dma_get(arrays[0, cpe.id], a)
            await cpe.dma_get(arrays[1, cpe.id], b)
            if mode == "with_sync":
                await cpe.sync()
            elif mode == "with_regcomm":
                await _hear_from_everyone(cpe)
            if mode != "dma_only":
                await cpe.compute(compute_cycles)
            await cpe.dma_put(a, arrays[2, cpe.id])

    return kernel_cycles(machine, kernel) / _ROUNDS


async def _hear_from_everyone(cpe: Cpe) -> None:
    packet = np.zeros(4)
    await cpe.broadcast_row(packet)
    for _ in range(cpe.cols - 1):
        await cpe.get_row()
    await cpe.broadcast_col(packet)
    for _ in range(cpe.rows - 1):
        await cpe.get_col()
