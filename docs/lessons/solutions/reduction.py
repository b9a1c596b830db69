"""A solution to lesson 7."""

import struct

import swsim

BEST = struct.Struct("<dq16x")  # a fitness and a CPE's id, padded to 32 bytes


async def find_best(cpe: swsim.Cpe, fitness: float) -> tuple[float, int]:
    """Returns the best fitness and its CPE's id. A tie goes to the lowest id, as `min` has it."""
    best = (fitness, cpe.id)
    if cpe.col > 0:
        await cpe.put_row(BEST.pack(*best), to_col=0)
        return BEST.unpack(await cpe.get_row())
    for _ in range(cpe.cols - 1):
        best = min(best, BEST.unpack(await cpe.get_row()))
    if cpe.row > 0:
        await cpe.put_col(BEST.pack(*best), to_row=0)
        best = BEST.unpack(await cpe.get_col())
    else:
        for _ in range(cpe.rows - 1):
            best = min(best, BEST.unpack(await cpe.get_col()))
        await cpe.broadcast_col(BEST.pack(*best))
    await cpe.broadcast_row(BEST.pack(*best))
    return best


async def kernel(cpe: swsim.Cpe) -> None:
    start = cpe.now
    fitness, owner = await find_best(cpe, abs(cpe.id - 43) + 0.5)
    if cpe.id in (0, 63):
        print(f"At cycle {cpe.now - start}, CPE {cpe.id} says: {fitness} on CPE {owner}")
