"""The neighbour exchange through main memory: what the register buses are measured against.

Commands queue at one server and bytes at one controller, so this spends few of either. The CPEs
of a row share each command, and fetch a row of the mesh once between them. If each CPE got its
own neighbours, there would be eight times the gets and nearly three times the bytes.
"""

from hpga.algorithms.cellular.state import Cell


async def exchange_through_memory(cell: Cell) -> None:
    cpe, plan, record_bytes = cell.cpe, cell.plan, cell.plan.wire.record_bytes
    mesh_rows = cell.memory.population.reshape(cpe.rows, cpe.cols, record_bytes)
    await cpe.dma_put(cell.own, mesh_rows[cpe.row], mode="row", piece_bytes=record_bytes)
    await cpe.sync()
    # One row at a time, since three would crowd the LDM. Other rows' gets fill the pauses.
    landing = cpe.ldm.alloc((cpe.cols, record_bytes), mesh_rows.dtype)
    for down in sorted({down for down, _ in plan.neighborhood.offsets}):
        if (other := plan.neighborhood.cell_at(cpe.id, (down, 0))) is not None:
            await cpe.dma_get(mesh_rows[other // cpe.cols], landing, mode="row-broadcast")
            wanted = [offset for offset in cell.neighbors if offset[0] == down]
            for offset in wanted:
                cell.records[offset][:] = landing[cell.neighbors[offset] % cpe.cols]
            await cpe.compute(ops=plan.costs.copy_record * len(wanted))
            await cpe.sync("row")  # The next broadcast overwrites every CPE's copy.
    cpe.ldm.free(landing)
