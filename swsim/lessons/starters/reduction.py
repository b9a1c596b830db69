"""Lesson 7: reductions. Each CPE has a fitness, and the lowest is the best."""

import struct

import swsim

BEST = struct.Struct("<dq16x")  # a fitness and a CPE's id, padded to 32 bytes


async def find_best(cpe: swsim.Cpe, fitness: float) -> tuple[float, int]:
    """Returns the best fitness and its CPE's id. A tie goes to the lowest id, as `min` has it.

    Exercise: only CPE 0 learns the answer here. Have all 64 return it, within 100 cycles.
    """
    best = (fitness, cpe.id)
    # Along each row, from right to left.
    if cpe.col < cpe.cols - 1:
        best = min(best, BEST.unpack(await cpe.get_row()))
    if cpe.col > 0:
        await cpe.put_row(BEST.pack(*best), to_col=cpe.col - 1)
    # Then up the first column.
    if cpe.col == 0 and cpe.row < cpe.rows - 1:
        best = min(best, BEST.unpack(await cpe.get_col()))
    if cpe.col == 0 and cpe.row > 0:
        await cpe.put_col(BEST.pack(*best), to_row=cpe.row - 1)
    return best


async def kernel(cpe: swsim.Cpe) -> None:
    start = cpe.now
    fitness, owner = await find_best(cpe, abs(cpe.id - 43) + 0.5)
    if cpe.id in (0, 63):
        print(f"At cycle {cpe.now - start}, CPE {cpe.id} says: {fitness} on CPE {owner}")
