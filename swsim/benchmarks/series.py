"""Each published series of measurements, paired with the benchmark that repeats it."""

import csv
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import lru_cache, partial
from itertools import product
from typing import Any, Final

from swkit.inputs.units import counted
from swsim.benchmarks import gemm, memory, messages, overlap, registers
from swsim.machine.description import Machine
from swsim.machine.loading import MODELS

_STRIDED_COMMAND_BYTES: Final = 32 * 1024
_STRIDED_PITCH_BYTES: Final = 8 * 1024
"""The least. swCaffe does not give its gaps, so this is assumed."""
_LARGE_BLOCK_BYTES: Final = 64
_LARGE_CHUNK_BYTES: Final = 2048
_GEMM_SIDE: Final = 8
# Blocks among which swGEMM chooses, from its smallest to one that nearly fills the LDM.
_GEMM_FACES: Final = ((32, 128), (128, 128), (128, 256), (256, 256))
_GEMM_DEPTHS: Final = (32, 128, 384)


@dataclass(frozen=True)
class Measurement:
    """One published figure, and the function that simulates it on a machine."""

    curve: str
    size_bytes: int
    measured: float
    simulate: Callable[[Machine], float]


@dataclass(frozen=True)
class Series:
    """Published measurements of one kind, whose errors are reported together."""

    name: str
    unit: str
    size: str
    """What the sizes are the size of."""
    is_fitted: bool
    """Whether any parameter was fitted to it or derived from it, or it shaped a rule."""
    target: float | None
    """The mean relative error that the model should stay within."""
    measurements: Callable[[], Iterator[Measurement]]
    worst_target: float | None = None
    """The same for its worst point."""


def _rows(file: str) -> list[dict[str, Any]]:
    text = (MODELS / "measurements" / f"{file}.csv").read_text(encoding="utf-8")
    return list(csv.DictReader(text.splitlines()))


def _dma(file: str, size_column: str) -> Iterator[Measurement]:
    for row in _rows(file):
        size = int(row[size_column])
        sizes: dict[str, Any] = {"size_bytes": size}
        if size_column == "block_bytes":
            gap = max(_STRIDED_PITCH_BYTES - size, size)
            sizes = {"size_bytes": _STRIDED_COMMAND_BYTES, "block_bytes": size, "gap_bytes": gap}
        for cpes in (1, 8, 16, 32, 64):
            simulate = partial(memory.dma_gb_per_s, op=row["op"], cpes=cpes, **sizes)
            measured = float(row[f"gbps_{cpes}cpe"])
            yield Measurement(f"{row['op']}, {counted(cpes, 'CPE')}", size, measured, simulate)


def _sawtooth(large: bool) -> Iterator[Measurement]:
    for row in _rows("dma_sawtooth"):
        block = int(row["block_bytes"])
        if (block >= _LARGE_BLOCK_BYTES) != large:
            continue
        for gap in (1, 7):
            simulate = partial(memory.tile_gb_per_s, block_bytes=block, tiles_across=gap + 1)
            measured = float(row[f"gbps_stride_{gap}x_block"])
            yield Measurement(f"gap of {gap}", block, measured, simulate)


def _swdnn_read() -> Iterator[Measurement]:
    for row in _rows("dma_swdnn_read"):
        block, blocks = int(row["block_bytes"]), int(row["blocks_per_command"])
        simulate = partial(
            memory.shared_read_gb_per_s,
            block_bytes=block,
            gap_bytes=int(row["gap_bytes"]),
            blocks=blocks,
            turns=int(row["commands_per_spawn"]),
        )
        yield Measurement(
            f"blocks of {block} B", blocks * block, float(row["median_gbps"]), simulate
        )


def _stream(large: bool) -> Iterator[Measurement]:
    for row in _rows("stream"):
        chunk = int(row["chunk_bytes"])
        if (chunk >= _LARGE_CHUNK_BYTES) != large:
            continue
        for name in memory.STREAM_KERNELS:
            simulate = partial(memory.stream_gb_per_s, name=name, chunk_bytes=chunk)
            yield Measurement(name, chunk, float(row[f"{name}_mbps"]) / 1000, simulate)


def _strided_stream() -> Iterator[Measurement]:
    for row in _rows("stream_strided"):
        block, gap = int(row["block_bytes"]), int(row["gap_bytes"])
        for name in memory.STREAM_KERNELS:
            simulate = partial(
                memory.strided_stream_gb_per_s, name=name, block_bytes=block, gap_bytes=gap
            )
            measured = float(row[f"{name}_mbps"]) / 1000
            yield Measurement(f"{name}, blocks of {block} B", gap, measured, simulate)


def _overlap() -> Iterator[Measurement]:
    """The source gives no repeat counts, so times are relative to DMA alone.

    How much there is to compute is an input, taken from the time of computing alone.
    """

    @lru_cache(maxsize=1)
    def dma_cycles(machine: Machine, size: int) -> float:
        return overlap.overlap_cycles(machine, "dma_only", size, 0)

    def ratio(machine: Machine, mode: overlap.Overlap, size: int, compute_share: float) -> float:
        alone = dma_cycles(machine, size)
        return overlap.overlap_cycles(machine, mode, size, compute_share * alone) / alone

    modes: list[overlap.Overlap] = ["free_running", "with_sync", "with_regcomm"]
    for row in _rows("overlap"):
        size, dma_ms = int(row["array_kb"]) * 1024, float(row["dma_only_ms"])
        share = float(row["compute_only_ms"]) / dma_ms
        for mode in modes:
            simulate = partial(ratio, mode=mode, size=size, compute_share=share)
            yield Measurement(mode, size, float(row[f"{mode}_ms"]) / dma_ms, simulate)


def _direct_access() -> Iterator[Measurement]:
    for row in _rows("direct_triad"):
        size, measured = int(row["access_bytes"]), float(row["gbps"])
        yield Measurement(row["kernel"], size, measured, memory.direct_triad_gb_per_s)


def _gemm() -> Iterator[Measurement]:
    """The source is its author's fit to the time of one block product, and not the times."""
    (fit,) = _rows("gemm_fit")
    for (m, n), k in product(_GEMM_FACES, _GEMM_DEPTHS):
        terms = {"": 1, "_per_n": n, "_per_mn": m * n, "_per_mnk": m * n * k}
        seconds = sum(float(fit[f"seconds{term}"]) * count for term, count in terms.items())
        simulate = partial(
            gemm.gemm_gflops, m=m // _GEMM_SIDE, n=n // _GEMM_SIDE, k=k // _GEMM_SIDE
        )
        yield Measurement(f"C of {m} x {n}", 8 * k, 2 * m * n * k / seconds / 1e9, simulate)


def _node_power() -> Iterator[Measurement]:
    """HPL is mostly a matrix product. Ours is the largest block of `_gemm`."""
    (row,) = _rows("node_power")
    m, n, k = (size // _GEMM_SIDE for size in (*_GEMM_FACES[-1], _GEMM_DEPTHS[-1]))
    watts = float(row["system_watts"]) / int(row["nodes"])
    yield Measurement("HPL, and our GEMM", 0, watts, partial(gemm.gemm_node_watts, m=m, n=n, k=k))


def _regbus(column: str, scale: float, benchmark: Callable[..., float]) -> Iterator[Measurement]:
    for row in _rows("regbus"):
        simulate = partial(benchmark, broadcast=row["mode"] == "broadcast")
        yield Measurement(row["mode"], 32, float(row[column]) * scale, simulate)


def _mpi_bandwidth() -> Iterator[Measurement]:
    for row in _rows("mpi_bandwidth"):
        size = int(row.pop("bytes"))
        for column, measured in row.items():
            across, both = "oversub" in column, "bidir" in column
            curve = "both ways" if both else "one way"
            curve += ", across supernodes" if across else ""
            simulate = partial(
                messages.mpi_gb_per_s, size_bytes=size, across_supernodes=across, both_ways=both
            )
            yield Measurement(curve, size, float(measured), simulate)


def _mpi_latency() -> Iterator[Measurement]:
    for row in _rows("mpi_latency"):
        simulate = partial(messages.mpi_latency_us, size_bytes=int(row["bytes"]))
        yield Measurement("ping-pong", int(row["bytes"]), float(row["sunway_us"]), simulate)


_contiguous = partial(_dma, "dma_contiguous", "bytes_per_cpe")
_strided = partial(_dma, "dma_strided", "block_bytes")
_large_blocks, _small_blocks = partial(_sawtooth, large=True), partial(_sawtooth, large=False)
_large_chunks, _small_chunks = partial(_stream, large=True), partial(_stream, large=False)
_regbus_latency = partial(_regbus, "latency_cycles", 1, registers.regbus_latency_cycles)
# The source's rates are for the four core groups of a chip.
_regbus_rate = partial(_regbus, "chip_gbps", 1 / 4, registers.regbus_gb_per_s)

SERIES: Final = {
    series.name: series
    for series in (
        Series("dma_contiguous", "GB/s", "command", True, 0.10, _contiguous),
        Series("dma_strided", "GB/s", "block", True, 0.10, _strided),
        Series("dma_sawtooth", "GB/s", "block", True, 0.05, _large_blocks),
        Series("dma_sawtooth_small_blocks", "GB/s", "block", False, None, _small_blocks),
        Series("dma_swdnn_read", "GB/s", "command", False, 0.08, _swdnn_read),
        Series("stream", "GB/s", "chunk", True, 0.03, _large_chunks),
        Series("stream_small_chunks", "GB/s", "chunk", True, 0.15, _small_chunks),
        Series("stream_strided", "GB/s", "gap", True, 0.05, _strided_stream, worst_target=0.20),
        Series("overlap", "time / DMA alone", "array", False, None, _overlap),
        Series("direct_access", "GB/s", "access", True, 0.25, _direct_access),
        Series("gemm", "GFlop/s", "row of A", True, None, _gemm),
        Series("node_power", "W", "block", False, None, _node_power),
        Series("regbus_latency", "cycles", "packet", True, 0.0, _regbus_latency),
        Series("regbus_throughput", "GB/s", "packet", True, 0.05, _regbus_rate),
        Series("mpi_bandwidth", "GB/s", "message", True, 0.10, _mpi_bandwidth),
        Series("mpi_latency", "µs", "message", True, 0.10, _mpi_latency),
    )
}
