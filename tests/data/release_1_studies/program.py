async def kernel(cpe, cycles=10):
    await cpe.compute(cycles=cycles)
