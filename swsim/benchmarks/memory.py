"""Benchmarks of one core group's path to main memory."""

import math
from typing import Final, Literal

import numpy as np

from swkit.errors import InputError
from swsim.benchmarks.timing import gb_per_s, kernel_cycles
from swsim.machine.description import Machine
from swsim.machine.limits import MAX_BENCH_TRANSFER_BYTES
from swsim.machine.ops import Ops
from swsim.runtime.python.cpe import Cpe

StreamKernel = Literal["copy", "scale", "add", "triad"]
Overlap = Literal["dma_only", "free_running", "with_sync", "with_regcomm"]

# Each CPE repeats until it has given this many commands or moved this many bytes, so that
# filling and draining the queues is a few percent of the time at most.
_ENOUGH_COMMANDS: Final = 16
_ENOUGH_BYTES: Final = 48 * 1024
# swCandle times a spawn and a join with every 200 chunks. Fewer are simulated, and scaled up.
_STREAM_CHUNKS: Final = 200
_SIMULATED_CHUNKS: Final = 8
_OVERLAP_ROUNDS: Final = 12
_DIRECT_ELEMENTS: Final = 32


def dma_gb_per_s(
    machine: Machine,
    op: Literal["get", "put"],
    size_bytes: int,
    cpes: int,
    block_bytes: int | None = None,
    gap_blocks: int = 1,
) -> float:
    """The total rate when the first `cpes` CPEs each repeat a blocking transfer."""
    if not 1 <= cpes <= machine.mesh.size:
        raise InputError(f"cpes = {cpes}: {machine.name} has from 1 to {machine.mesh.size}")
    _check_size(machine, "bytes", size_bytes, max_bytes=machine.cpe.ldm_bytes)
    block = size_bytes if block_bytes is None else block_bytes
    _check_size(machine, "block", block, max_bytes=size_bytes)
    blocks = size_bytes // block
    # Every command starts on a transaction, as an array of its own does.
    memory = np.zeros((blocks, block * (1 + gap_blocks)), np.uint8)[:, :block]
    repeats = max(2, min(_ENOUGH_COMMANDS, _ENOUGH_BYTES // size_bytes))

    async def kernel(cpe: Cpe) -> None:
        buffer = cpe.ldm.alloc((blocks, block), np.uint8)
        for _ in range(repeats if cpe.id < cpes else 0):
            await (cpe.dma_get(memory, buffer) if op == "get" else cpe.dma_put(buffer, memory))

    return gb_per_s(machine, memory.nbytes * cpes * repeats, kernel_cycles(machine, kernel))


def stream_gb_per_s(machine: Machine, name: StreamKernel, chunk_bytes: int) -> float:
    """STREAM's own count of bytes, when every CPE gets, computes and puts chunk after chunk."""
    inputs = 1 if name in ("copy", "scale") else 2
    _check_size(machine, "chunk", chunk_bytes, machine.cpe.ldm_bytes // inputs, unit_bytes=8)
    length = chunk_bytes // 8
    arrays = np.ones((inputs + 1, _SIMULATED_CHUNKS, machine.mesh.size, length))
    flops = 0 if name == "copy" else length
    work = Ops(vector_flops=flops, vector_bytes=(inputs + 1) * chunk_bytes)

    async def kernel(cpe: Cpe) -> None:
        chunks = cpe.ldm.alloc((inputs, length))
        for turn in range(_SIMULATED_CHUNKS):
            for chunk, array in zip(chunks, arrays, strict=False):
                await cpe.dma_get(array[turn, cpe.id], chunk)
            await cpe.compute(ops=work)
            await cpe.dma_put(chunks[0], arrays[-1, turn, cpe.id])

    scale = _STREAM_CHUNKS / _SIMULATED_CHUNKS
    cycles = kernel_cycles(machine, kernel) * scale + machine.mpe.spawn_join_cycles
    return gb_per_s(machine, arrays.nbytes * scale, cycles)


def overlap_cycles(
    machine: Machine, mode: Overlap, array_bytes: int, compute_cycles: float
) -> float:
    """One round of C = A * B: every CPE gets its A and B, computes, and puts its C."""
    arrays = np.ones((3, machine.mesh.size, array_bytes // 8))

    async def kernel(cpe: Cpe) -> None:
        a, b = cpe.ldm.alloc((2, array_bytes // 8))
        for _ in range(_OVERLAP_ROUNDS):
            await cpe.dma_get(arrays[0, cpe.id], a)
            await cpe.dma_get(arrays[1, cpe.id], b)
            if mode == "with_sync":
                await cpe.sync()
            elif mode == "with_regcomm":
                await _hear_from_everyone(cpe)
            if mode != "dma_only":
                await cpe.compute(compute_cycles)
            await cpe.dma_put(a, arrays[2, cpe.id])

    return kernel_cycles(machine, kernel) / _OVERLAP_ROUNDS


def direct_triad_gb_per_s(machine: Machine) -> float:
    """STREAM Triad with no DMA at all."""
    a, b, c = arrays = np.ones((3, machine.mesh.size, _DIRECT_ELEMENTS))

    async def kernel(cpe: Cpe) -> None:
        for index in ((cpe.id, n) for n in range(_DIRECT_ELEMENTS)):
            value = await cpe.load(b, index) + 3 * await cpe.load(c, index)
            await cpe.compute(ops=Ops(chained_flops=1, int_ops=2))
            await cpe.store(a, index, value)

    return gb_per_s(machine, arrays.nbytes, kernel_cycles(machine, kernel))


async def _hear_from_everyone(cpe: Cpe) -> None:
    packet = np.zeros(4)
    await cpe.broadcast_row(packet)
    for _ in range(cpe.cols - 1):
        await cpe.get_row()
    await cpe.broadcast_col(packet)
    for _ in range(cpe.rows - 1):
        await cpe.get_col()


def _check_size(
    machine: Machine, name: str, size_bytes: int, max_bytes: int, unit_bytes: int = 1
) -> None:
    unit_bytes = math.lcm(unit_bytes, machine.dma.alignment_bytes)
    max_bytes = min(max_bytes, MAX_BENCH_TRANSFER_BYTES)
    if not 0 < size_bytes <= max_bytes or size_bytes % unit_bytes:
        raise InputError(
            f"{name} = {size_bytes:,}: should be a multiple of {unit_bytes}, "
            f"from {unit_bytes} to {max_bytes:,}"
        )
