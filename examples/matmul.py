"""A matrix product over the register buses (the SUMMA algorithm).

Each CPE holds one block of C, and its share of A and of B. For each index k, the CPEs that hold
column k of A broadcast it along their rows, those that hold row k of B broadcast it down their
columns, and every CPE adds the outer product to its block. Main memory is read only once.

    swsim run examples/matmul.py --set machine.mesh.cols=4
"""

import numpy as np

import swsim

PACKET_FLOATS = 4
BLOCK = 2 * PACKET_FLOATS  # each CPE has BLOCK x BLOCK elements of C


async def share(vector, is_owner, broadcast, get):
    """Copy the owner's vector to the rest of its row or column, a packet at a time."""
    for packet in vector.reshape(-1, PACKET_FLOATS):
        if is_owner:
            await broadcast(packet)
        else:
            packet[:] = np.frombuffer(await get())


async def multiply(cpe: swsim.Cpe, a, b, c) -> None:
    rows = slice(cpe.row * BLOCK, (cpe.row + 1) * BLOCK)
    cols = slice(cpe.col * BLOCK, (cpe.col + 1) * BLOCK)
    depth = len(b)
    a_depth, b_depth = depth // cpe.cols, depth // cpe.rows
    my_a, my_b = cpe.ldm.alloc((BLOCK, a_depth)), cpe.ldm.alloc((b_depth, BLOCK))
    my_c = cpe.ldm.alloc((BLOCK, BLOCK))
    a_column, b_row = cpe.ldm.alloc((2, BLOCK))
    outer_product = swsim.Ops(vector_flops=my_c.size, vector_bytes=2 * my_c.nbytes)

    with cpe.phase("load"):
        a_loaded = cpe.dma_get(a[rows, cpe.col * a_depth : (cpe.col + 1) * a_depth], my_a)
        b_loaded = cpe.dma_get(b[cpe.row * b_depth : (cpe.row + 1) * b_depth, cols], my_b)
        await a_loaded
        await b_loaded
    with cpe.phase("multiply"):
        for k in range(depth):
            # A packet does not name its sender, so a new owner waits for the last one's to land.
            if k % a_depth == 0 or k % b_depth == 0:
                await cpe.sync()
            a_column[:], b_row[:] = my_a[:, k % a_depth], my_b[k % b_depth]
            await share(a_column, cpe.col == k // a_depth, cpe.broadcast_row, cpe.get_row)
            await share(b_row, cpe.row == k // b_depth, cpe.broadcast_col, cpe.get_col)
            my_c += np.outer(a_column, b_row)
            await cpe.compute(ops=outer_product)
    with cpe.phase("store"):
        await cpe.dma_put(my_c, c[rows, cols])


async def main(mpe: swsim.Mpe) -> np.ndarray:
    mesh, random = mpe.machine.mesh, np.random.default_rng(1)
    depth = BLOCK * np.lcm(mesh.rows, mesh.cols)  # so that rows and columns both divide it
    a = random.normal(size=(BLOCK * mesh.rows, depth))
    b = random.normal(size=(depth, BLOCK * mesh.cols))
    c = mpe.alloc((len(a), b.shape[1]))
    await mpe.spawn(multiply, a, b, c)
    await mpe.join()
    np.testing.assert_allclose(c, a @ b, atol=1e-10)
    return c
