"""A benchmark of the pipeline and the register buses together: a matrix product on the mesh."""

from swkit.errors import InputError
from swsim.benchmarks.native import kernel_cycles, run_benchmark
from swsim.machine.description import Machine
from swsim.machine.energy import STANDING
from swsim.machine.loading import load_machine
from swsim.records.results import Result


def gemm_gflops(machine: Machine, m: int, n: int, k: int) -> float:
    """The rate of one block product with no DMA, on the largest square that the mesh holds.

    Each CPE has tiles of m by k and k by n. Raises `InputError` if they are of no use or too large.
    """
    result = _product(machine, m, n, k)
    (cycles,), side = kernel_cycles(result), result.settings.machine.mesh.rows
    return float(2 * m * n * k * side**3 / cycles * machine.clock_hz / 1e9)


def gemm_node_watts(machine: Machine, m: int, n: int, k: int) -> float:
    """What a node draws while each of its core groups does that."""
    result = _product(machine, m, n, k)
    assert result.energy
    (cycles,), energy = kernel_cycles(result), result.energy
    working_watts = energy.by_phase.get("work", 0) / cycles * machine.clock_hz
    standing_watts = energy.by_component[STANDING] / result.simulated_seconds
    return (working_watts + standing_watts) * machine.network.core_groups_per_chip


def _product(machine: Machine, m: int, n: int, k: int) -> Result:
    if m < 4 or m % 4 or n < 16 or n % 16 or k < 2:
        raise InputError(f"tiles of {m}, {n} and {k}: 4 must divide m, 16 divide n, and k exceed 1")
    tile_bytes = 8 * (m * k + k * n + m * n)
    if tile_bytes > machine.cpe.ldm_bytes:
        raise InputError(f"the tiles take {tile_bytes:,} bytes, which is more than the LDM")
    side = min(machine.mesh.rows, machine.mesh.cols)
    square = load_machine(machine, set={"mesh.rows": side, "mesh.cols": side})
    return run_benchmark(square, "gemm", (m, n, k), [1], tile_bytes)
