"""Lesson 8: three ways to move the same values. An array not from `ldm.alloc` is main memory."""

import numpy as np
from numpy.typing import NDArray

import swsim

VALUES = 32
TABLE = np.arange(VALUES, dtype=np.float64)


async def add_up(cpe: swsim.Cpe, table: NDArray[np.float64]) -> float:
    """Returns the sum of a table in main memory. Runs on CPE 0.

    Exercise: take at most 3 cycles a value, on tables too large for the LDM.
    """
    total = 0.0
    for index in range(len(table)):
        total += await cpe.load(table, index)
    return total


async def kernel(cpe: swsim.Cpe) -> None:
    if cpe.id == 0:
        local = cpe.ldm.alloc(VALUES, np.float64)
        start = cpe.now
        total = await add_up(cpe, TABLE)
        print(f"add_up:    {cpe.now - start:5,} cycles, and the sum is {total}")
        start = cpe.now
        await cpe.dma_get(TABLE, local)
        print(f"DMA:       {cpe.now - start:5,} cycles")
    await cpe.sync()
    start = cpe.now
    for first in range(0, VALUES, 4):  # 4 float64 fill a packet
        if cpe.id == 0:
            await cpe.put_row(local[first : first + 4], to_col=1)
        if cpe.id == 1:
            await cpe.get_row()
    if cpe.id == 1:
        print(f"registers: {cpe.now - start:5,} cycles")
