"""Lesson 11: CPE 0 calls `sphere`, of pipeline.S in this folder, on values in its LDM."""

from pathlib import Path

import swsim

VALUES = 4096
ROUTINES = swsim.compile(Path(__file__).with_name("pipeline.S"))


async def kernel(cpe: swsim.Cpe) -> None:
    if cpe.id == 0:
        x = cpe.ldm.alloc(VALUES)
        x[:] = range(VALUES)
        start = cpe.now
        total = await cpe.call(ROUTINES.sphere, x, VALUES, returns=float)
        cycles, turns = cpe.now - start, VALUES // 32
        print(f"The sum is {'right' if total == x @ x else 'wrong'}.")
        print(f"{VALUES:,} values take {cycles:,} cycles, or {cycles / turns:.1f} a turn.")
