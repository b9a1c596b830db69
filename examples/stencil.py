"""A five-point stencil, double-buffered: DMA fetches the next strip while a CPE works on this one.

CPEs take strips of rows in turn. With one buffer, each of them fetches, works and stores in
sequence. The gain is modest on a full mesh, where one CPE's work already hides behind the
others' transfers. Compare the two:

    for buffers in (1, 2):
        print(swsim.run("examples/stencil.py", buffers).cycles.total)
"""

from collections import deque

import numpy as np

import swsim

WIDTH = 128
STRIP_ROWS = 8
STRIPS_PER_CPE = 6
# The source term makes the work about as long as the transfers, which is when overlap pays most.
POINT_OPS = swsim.Ops(vector_flops=6, vector_bytes=48, exps=1)


def step(u):
    """Diffusion with a source, for all but the outermost points."""
    centre = u[1:-1, 1:-1]
    neighbours = u[:-2, 1:-1] + u[2:, 1:-1] + u[1:-1, :-2] + u[1:-1, 2:]
    return 0.25 * neighbours + 0.01 * np.exp(centre)


async def sweep(cpe: swsim.Cpe, grid, new_grid, buffers: int) -> None:
    tops = range(cpe.id * STRIP_ROWS, len(new_grid), cpe.rows * cpe.cols * STRIP_ROWS)
    inputs = cpe.ldm.alloc((buffers, STRIP_ROWS + 2, WIDTH + 2))  # with a halo
    outputs = cpe.ldm.alloc((buffers, STRIP_ROWS, WIDTH))

    def fetch(n):
        return cpe.dma_get(grid[tops[n] : tops[n] + STRIP_ROWS + 2], inputs[n % buffers])

    ahead = buffers - 1
    gets, puts = deque(fetch(n) for n in range(ahead)), deque()
    for n, top in enumerate(tops):
        if n + ahead < len(tops):
            gets.append(fetch(n + ahead))
        await gets.popleft()
        if len(puts) == buffers:
            await puts.popleft()  # its buffer is the one about to be written
        strip = outputs[n % buffers]
        strip[:] = step(inputs[n % buffers])
        await cpe.compute(ops=POINT_OPS * strip.size)
        puts.append(cpe.dma_put(strip, new_grid[top : top + STRIP_ROWS]))
    for put in puts:
        await put


async def main(mpe: swsim.Mpe, buffers: int = 2) -> np.ndarray:
    height = STRIP_ROWS * STRIPS_PER_CPE * mpe.machine.mesh.size
    grid = np.random.default_rng(1).random((height + 2, WIDTH + 2))
    new_grid = mpe.alloc((height, WIDTH))
    await mpe.spawn(sweep, grid, new_grid, buffers)
    await mpe.join()
    np.testing.assert_allclose(new_grid, step(grid), rtol=1e-12)
    return new_grid
