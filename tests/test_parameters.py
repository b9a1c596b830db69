"""Every machine parameter changes the result of some program."""

from dataclasses import fields
from functools import cache
from pathlib import Path

import numpy as np
import pytest

import hpga
import swsim
from helpers import PACKET, small_machine
from swsim.machine.description import PARAMETERS

MACHINE = small_machine(
    rows=2,
    cols=4,
    changes={
        "network.core_groups_per_chip": 2,
        "network.chips_per_supernode": 2,
        "network.supernodes": 2,
        "network.oversubscription": 1,
    },
)
EVERY_OPERATION = swsim.Ops(**{field.name: 640 for field in fields(swsim.Ops)})


async def kernel(cpe, memory):
    """Each part ends at a barrier, so that it is on the critical path."""
    buffers = cpe.ldm.alloc((6, 256))
    await cpe.compute(ops=EVERY_OPERATION)
    for pause in (0, 500):  # A steady stream, then one into full buffers.
        await cpe.compute(pause * (cpe.id == 1))
        for _ in range(30 * (cpe.id < 2)):
            await (cpe.get_row() if cpe.id else cpe.put_row(PACKET, 1))
            await cpe.compute(200 if pause and not cpe.id else 0)
        await cpe.sync()
    await (cpe.get_col() if cpe.row else cpe.broadcast_col(PACKET))
    await cpe.sync()
    await cpe.dma_get(memory[0], buffers[0], mode="broadcast")
    for cpes in (1, 8):
        if cpe.id < cpes:
            transfers = [cpe.dma_get(memory[n], buffers[n]) for n in range(4)]
            transfers.append(cpe.dma_put(buffers[4], memory[8 + cpe.id]))
            transfers.append(cpe.dma_put(buffers[5, :16], memory[16:20, 0:4]))
            for transfer in transfers:
                await transfer
        await cpe.sync()
    await cpe.store(memory, (0, 0), await cpe.load(memory, (1, 1)))
    await cpe.signal()


async def main(mpe):
    if mpe.id == 0:
        await mpe.compute(ops=EVERY_OPERATION)
        await mpe.spawn(kernel, mpe.alloc((20, 256)))
        await mpe.wait(count=8)
        await mpe.join()
    for distance in (1, 2, 4):
        for size_bytes in (100, 100_000):
            await mpe.send(bytes(size_bytes), mpe.id ^ distance)
            await mpe.receive(mpe.id ^ distance)


def outcome(run):
    try:
        result = run()
    except (swsim.InputError, swsim.ProgramFault):
        return "refused"
    return result.simulated_seconds, result.cycles.by_cause, result.energy.joules, result.area_mm2


async def long_row(cpe):
    """Eight pairs stream across the middle of a row of 16."""
    for _ in range(20):
        await (cpe.put_row(PACKET, cpe.col + 8) if cpe.col < 8 else cpe.get_row())


async def scattered(cpe, memory):
    """Blocks that share a line, then blocks a DRAM row apart, then loads from the LDM."""
    await cpe.dma_get(memory[0, :32:2], cpe.ldm.alloc(16))
    await cpe.dma_get(memory[:, 0], cpe.ldm.alloc(len(memory)))
    await cpe.compute(ops=swsim.Ops(accesses=100))


async def streams(cpe, memory):
    await cpe.dma_get(memory[cpe.id], cpe.ldm.alloc(256))


def on_variant(changes, program, *args):
    """A workload on a machine that differs in keys which other workloads cover."""
    return lambda machine: swsim.run(program, *args, machine=machine, set=changes)


EVERY_COST = Path(__file__).parent / "data" / "c_programs" / "every_cost.c"
SHARED_MEMORY = EVERY_COST.with_name("shared_memory.c")
PROGRAMS = (
    lambda machine: swsim.run(main, machine=machine, core_groups=8),
    lambda machine: hpga.run(
        problem="cec2013:12", dim=50, islands=1, generations=1, machine=machine
    ),
    lambda machine: hpga.run(
        dim=10, islands=1, generations=1, machine=machine, set={"machine.regbus.diagonal_links": 1}
    ),
    lambda machine: hpga.minimize(
        sum, [(0, 1)] * 2, cost=EVERY_OPERATION, islands=1, generations=1, machine=machine
    ),
    lambda machine: swsim.run(swsim.CProgram(EVERY_COST, EVERY_COST), machine=machine),
    on_variant({"cpe.vector_bytes": 64, "regbus.send_slots": 9}, streams, np.zeros((8, 256))),
    on_variant({"mesh.rows": 1, "mesh.cols": 16}, long_row),
    on_variant({"cpe.ldm_span_bytes": 4096}, scattered, np.zeros((16, 256))),
    on_variant({"dma.bridge_bytes_per_cycle": 8}, streams, np.zeros((8, 256))),
    on_variant({"memory.bytes": "1GB"}, swsim.CProgram(SHARED_MEMORY, SHARED_MEMORY)),
)


@cache
def unchanged(program):
    result = outcome(lambda: program(MACHINE))
    assert result != "refused"
    return result


def other_values(value):
    if isinstance(value, bool):
        return [not value]
    return [
        type(value)(np.ceil((value or 1) * factor)) for factor in (2, 0.5, 64, 1 / 64, 1 / 4096)
    ]


@pytest.mark.thorough
@pytest.mark.parametrize("key", PARAMETERS)
def test_the_parameter_matters(key):
    machines = []
    for value in other_values(MACHINE[key]):
        try:
            machines.append(swsim.load_machine(MACHINE, set={key: value}))
        except swsim.InputError:
            continue  # A value that the loader refuses proves nothing.
    assert any(
        outcome(lambda: program(machine)) != unchanged(program)  # noqa: B023
        for program in PROGRAMS
        for machine in machines
    )
