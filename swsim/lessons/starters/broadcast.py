"""Lesson 3: broadcast. One put reaches a whole row, or a whole column."""

import swsim

ROOT = 18
NEWS = b"news".ljust(32)


async def spread(cpe: swsim.Cpe, root: int, data: bytes) -> bytes:
    """Only the root is given the 32 bytes of data. Each CPE returns what it has at the end.

    Exercise: have all 64 CPEs return the data, within 28 cycles.
    """
    root_row, _ = divmod(root, cpe.cols)
    if cpe.id == root:
        await cpe.broadcast_row(data)
    elif cpe.row == root_row:
        data = await cpe.get_row()
    return data


async def kernel(cpe: swsim.Cpe) -> str:
    start = cpe.now
    data = await spread(cpe, ROOT, NEWS if cpe.id == ROOT else b"")
    return str(cpe.now - start) if data == NEWS else "."


async def main(mpe: swsim.Mpe) -> None:
    await mpe.spawn(kernel)
    cycles = await mpe.join()
    print("The cycle at which each CPE is done, if it has the news:")
    cols = mpe.machine.mesh.cols
    for first in range(0, len(cycles), cols):
        print(*(each.rjust(3) for each in cycles[first : first + cols]))
