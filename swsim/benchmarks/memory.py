"""Benchmarks of one core group's path to main memory.

Those with DMA simulate two short runs, and extend the line through them. One alone would
mislead: STREAM's first turn, in which all CPEs get and none puts, is up to a quarter quicker.
"""

import math
from collections.abc import Sequence
from typing import Final, Literal, get_args

from swkit.errors import InputError
from swsim.benchmarks.native import work_cycles
from swsim.benchmarks.timing import gb_per_s
from swsim.machine.description import Machine
from swsim.machine.limits import MAX_BENCH_TRANSFER_BYTES

StreamKernel = Literal["copy", "scale", "add", "triad"]
STREAM_KERNELS: Final[tuple[StreamKernel, ...]] = get_args(StreamKernel)
"""In the order of programs/stream/job.h."""

_FEW_TURNS: Final = (1, 3)
_STREAM_TURNS: Final = (4, 8)
"""Small chunks take longer to settle."""
_STREAM_OFFSET_BYTES: Final = 112
"""Past a line, where the arrays of swCandle's binary start. So puts have ragged ends."""
_STRIDED_STREAM_BYTES: Final = 24 * 1024
_STRIDED_STREAM_TURNS: Final = 64
_TILE_BLOCKS: Final = 10
_DIRECT_TURNS: Final = 64
_DOUBLE_BYTES: Final = 8
_VECTOR_BYTES: Final = 32


def dma_gb_per_s(
    machine: Machine,
    op: Literal["get", "put"],
    size_bytes: int,
    cpes: int,
    block_bytes: int | None = None,
    gap_bytes: int | None = None,
) -> float:
    """The steady total rate when the first `cpes` CPEs repeat a blocking transfer on one buffer.

    The gaps are as long as the blocks, unless they are given. Raises `InputError`.
    """
    job = _transfers(machine, op, size_bytes, cpes, block_bytes, gap_bytes)
    return gb_per_s(machine, job[1] * cpes, _line(machine, "transfers", job, job[1])[1])


def tile_gb_per_s(machine: Machine, block_bytes: int, tiles_across: int) -> float:
    """The steady rate when each CPE gets its own tile of a matrix, 10 blocks tall, over and over.

    Raises `InputError`.
    """
    size_bytes, cpes = _TILE_BLOCKS * block_bytes, machine.mesh.size
    gap_bytes = (tiles_across - 1) * block_bytes
    job = _transfers(machine, "get", size_bytes, cpes, block_bytes, gap_bytes, tiles_across)
    return gb_per_s(machine, size_bytes * cpes, _line(machine, "transfers", job, size_bytes)[1])


def shared_read_gb_per_s(
    machine: Machine, block_bytes: int, gap_bytes: int, blocks: int, turns: int
) -> float:
    """The rate when every CPE gets the same blocks `turns` times, with the spawn and the join.

    Raises `InputError`.
    """
    size_bytes, cpes = blocks * block_bytes, machine.mesh.size
    job = _transfers(machine, "get", size_bytes, cpes, block_bytes, gap_bytes)
    line = _line(machine, "transfers", job, size_bytes)
    return _with_spawn(machine, line, size_bytes * cpes, turns)


def stream_gb_per_s(machine: Machine, name: StreamKernel, chunk_bytes: int) -> float:
    """STREAM's own count of bytes, when the CPEs take consecutive chunks in each turn.

    One spawn and join covers 2,000 turns, or 200 with chunks above 1 KB. Raises `InputError`.
    """
    most_bytes = machine.cpe.ldm_bytes // _operands(name)
    _check_size(machine, "chunk", chunk_bytes, most_bytes, unit_bytes=_DOUBLE_BYTES)
    layout = chunk_bytes, 0, chunk_bytes, chunk_bytes * machine.mesh.size
    turns = 2000 if chunk_bytes <= 1024 else 200
    return _stream(machine, name, chunk_bytes, layout, _STREAM_TURNS, turns)


def strided_stream_gb_per_s(
    machine: Machine, name: StreamKernel, block_bytes: int, gap_bytes: int
) -> float:
    """STREAM's count of the bytes in blocks, when each CPE walks its own part of each array.

    One spawn and join covers 64 turns, of 24 KB an array. Raises `InputError`.
    """
    if (buffer_bytes := _operands(name) * _STRIDED_STREAM_BYTES) > machine.cpe.ldm_bytes:
        raise InputError(f"the buffers take {buffer_bytes:,} bytes, which is more than the LDM")
    _check_size(machine, "block", block_bytes, _STRIDED_STREAM_BYTES, unit_bytes=_DOUBLE_BYTES)
    _check_gap(machine, gap_bytes, unit_bytes=_DOUBLE_BYTES)
    blocks = _STRIDED_STREAM_BYTES // block_bytes
    turn_bytes = blocks * (block_bytes + gap_bytes)
    layout = block_bytes, gap_bytes, _STRIDED_STREAM_TURNS * turn_bytes, turn_bytes
    return _stream(machine, name, blocks * block_bytes, layout, _FEW_TURNS, _STRIDED_STREAM_TURNS)


def direct_triad_gb_per_s(machine: Machine) -> float:
    """STREAM Triad by direct loads and stores of vectors, each CPE in its own part."""
    (cycles,) = work_cycles(machine, "direct", (), [_DIRECT_TURNS])
    return gb_per_s(machine, 3 * _VECTOR_BYTES * _DIRECT_TURNS * machine.mesh.size, cycles)


def _transfers(
    machine: Machine,
    op: Literal["get", "put"],
    size_bytes: int,
    cpes: int,
    block_bytes: int | None,
    gap_bytes: int | None,
    tiles_across: int = 0,
) -> tuple[int, ...]:
    """The job of programs/transfers, in whole blocks. Raises `InputError`."""
    if not 1 <= cpes <= machine.mesh.size:
        raise InputError(f"cpes = {cpes}: {machine.name} has from 1 to {machine.mesh.size}")
    _check_size(machine, "bytes", size_bytes, max_bytes=machine.cpe.ldm_bytes)
    block = size_bytes if block_bytes is None else block_bytes
    _check_size(machine, "block", block, max_bytes=size_bytes)
    gap = block if gap_bytes is None else gap_bytes
    _check_gap(machine, gap)
    blocks = size_bytes // block
    return int(op == "put"), blocks * block, block, gap if blocks > 1 else 0, cpes, tiles_across


def _stream(
    machine: Machine,
    name: StreamKernel,
    size_bytes: int,
    layout: Sequence[int],
    simulated_turns: tuple[int, int],
    turns: int,
) -> float:
    """`layout` is the block, the gap, and the steps from CPE to CPE and from turn to turn."""
    offset = _STREAM_OFFSET_BYTES - _STREAM_OFFSET_BYTES % machine.dma.alignment_bytes
    job, operands = (STREAM_KERNELS.index(name), size_bytes, *layout, offset), _operands(name)
    line = _line(machine, "stream", job, operands * size_bytes, simulated_turns)
    return _with_spawn(machine, line, (operands + 1) * size_bytes * machine.mesh.size, turns)


def _operands(name: StreamKernel) -> int:
    return 1 if name in ("copy", "scale") else 2


def _line(
    machine: Machine,
    program: str,
    job: Sequence[int],
    buffer_bytes: int,
    turns: tuple[int, int] = _FEW_TURNS,
) -> tuple[float, float]:
    """A kernel's fixed cycles, and those of each turn, from runs of two lengths."""
    short, long = work_cycles(machine, program, job, turns, buffer_bytes)
    each = (long - short) / (turns[1] - turns[0])
    return short - turns[0] * each, each


def _with_spawn(machine: Machine, line: tuple[float, float], turn_bytes: int, turns: int) -> float:
    fixed, each = line
    cycles = machine.mpe.spawn_join_cycles + fixed + turns * each
    return gb_per_s(machine, turns * turn_bytes, cycles)


def _check_gap(machine: Machine, gap_bytes: int, unit_bytes: int = 1) -> None:
    if gap_bytes:
        _check_size(machine, "gap", gap_bytes, MAX_BENCH_TRANSFER_BYTES, unit_bytes)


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
