"""The cycles of `program.time_step`, from simulating each distinct piece of it once.

A barrier leaves the memory system idle, and every line of a block is aligned alike. So filling
the window and doing a plane cost the same each time, given the block's width and the tile's
lines. The sum is exact.
"""

import threading
from functools import cache, lru_cache, partial
from itertools import product
from math import prod

from hpga.problems.rtm.halo import halo_rates
from hpga.problems.rtm.program import FILL_PHASE, PLANE_PHASE, GridBlock, Shape, bands_of, sweep
from hpga.problems.rtm.settings import Rtm
from swsim import Machine, run
from swsim.internal import TimingCache

_CACHED_BLOCKS = 100_000
# Threads would only simulate the same piece twice, and each run swaps the warning filters.
_SIMULATION_LOCK = threading.Lock()


class TimeStepTimer:
    """Times one volume on one machine, and remembers what it has simulated."""

    def __init__(self, rtm: Rtm, machine: Machine) -> None:
        self._rtm, self._machine = rtm, machine
        self._cache = TimingCache(machine)
        self._halo_rates = halo_rates(rtm.radius, machine)
        self._pieces = cache(self._find_pieces)
        self._block_cycles = lru_cache(_CACHED_BLOCKS)(self._add_up_block)

    def step_cycles(self, block_size: Shape) -> int:
        """The cycles of `time_step` with blocks of this size, whose tile must fit the LDM."""
        volume = self._rtm.volume_x, self._rtm.volume_y, self._rtm.volume_z
        cycles = 0
        with _SIMULATION_LOCK:
            for cuts in product(*map(_block_lengths, volume, block_size)):
                lengths, counts = zip(*cuts, strict=True)
                cycles += prod(counts) * self._block_cycles(Shape(*lengths))
        return cycles

    def _add_up_block(self, block: Shape) -> int:
        bands = bands_of(block, self._rtm, self._machine)
        launch_cycles, fill_cycles, plane_cycles = self._pieces(block.x, bands.tile_lines)
        halo_cycles = sum(copy.cost.cycles for copy in self._halo_rates.copies(*block))
        return halo_cycles + launch_cycles + bands.number * (fill_cycles + block.z * plane_cycles)

    def _find_pieces(self, width: int, tile_lines: int) -> tuple[int, int, int]:
        simulate = partial(self._simulate_pieces, width, tile_lines)
        return self._cache.once((self._rtm, width, tile_lines), simulate)

    def _simulate_pieces(self, width: int, tile_lines: int) -> tuple[int, int, int]:
        """The launch, the fill and the plane of a block of one band and one plane."""
        machine = self._cache.machine
        block = GridBlock(Shape(width, tile_lines * machine.mesh.rows, 1), self._rtm, machine)
        cycles = run(sweep, block, machine=machine).cycles
        # These are means over the CPEs, which all end each phase at the same barrier.
        fill_cycles, plane_cycles = (round(cycles.by_phase[p]) for p in (FILL_PHASE, PLANE_PHASE))
        return cycles.total - fill_cycles - plane_cycles, fill_cycles, plane_cycles


def _block_lengths(length: int, longest: int) -> list[tuple[int, int]]:
    """The lengths of the blocks along one axis, each with how often it occurs."""
    whole_blocks, rest = divmod(length, longest)
    return [(part, count) for part, count in ((longest, whole_blocks), (rest, 1)) if part and count]
