async def kernel(cpe):
    if cpe.id == 0:
        await cpe.put_row(bytes(32), to_col=1)
    elif cpe.id == 1:
        await cpe.get_row()
