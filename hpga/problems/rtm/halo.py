"""What filling a block's halo costs the MPE, from running hpga/routines/rtm_halo.c on samples.

Between two time steps the whole volume passes through memory, so no cache holds any of a face. The
samples are as cold, and a face is charged in proportion to them.
"""

from typing import Final, NamedTuple

from hpga.routines import ROUTINES, built_vector_bytes
from swsim import Machine
from swsim.internal import Measured, TimingCache, packaged_routines

# Enough that the first miss, which nothing overlaps, is lost in the rest.
_SAMPLE_POINTS: Final = 2**18
_SAMPLE_LINES: Final = 2**12
# Lines this far apart share no line of a cache, and none is prefetched with the one before.
_SAMPLE_PITCH_POINTS: Final = 544
_POINT_BYTES: Final = 4


class HaloRates(NamedTuple):
    """The work of the two samples."""

    radius: int
    lines: Measured
    ends: Measured

    def copies(self, x: int, y: int, z: int) -> tuple[Measured, Measured]:
        """Of the six faces of a block of this size: all the halo that a star stencil reads."""
        points, ends = 2 * self.radius * x * (y + z), 2 * y * z
        return self.lines.times(points / _SAMPLE_POINTS), self.ends.times(ends / _SAMPLE_LINES)


def halo_rates(radius: int, machine: Machine) -> HaloRates:
    """For a halo of this depth. A process measures them once."""
    cache = TimingCache(machine)
    return cache.once((HaloRates, radius), lambda: _rehearse(radius, cache.machine))


def _rehearse(radius: int, machine: Machine) -> HaloRates:
    from swsim.internal import Rehearsal  # Numba is slow to import.

    routines = packaged_routines((ROUTINES / "rtm_halo.c",), "mpe", built_vector_bytes(machine.mpe))
    sample_points = _SAMPLE_POINTS + _SAMPLE_LINES * _SAMPLE_PITCH_POINTS
    mpe = Rehearsal(machine, routines, 2 * sample_points * _POINT_BYTES)

    def fresh_pair(points: int) -> list[int]:
        return [mpe.allocate(points * _POINT_BYTES)[0] for _ in range(2)]

    lines = [*fresh_pair(_SAMPLE_POINTS), _SAMPLE_POINTS * _POINT_BYTES]
    ends = [*fresh_pair(_SAMPLE_LINES * _SAMPLE_PITCH_POINTS), _SAMPLE_LINES, _SAMPLE_PITCH_POINTS]
    return HaloRates(
        radius,
        mpe.measure(routines.copy_lines, lines),
        mpe.measure(routines.copy_ends, [*ends, radius]),
    )
