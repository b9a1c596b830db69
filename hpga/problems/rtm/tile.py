"""A CPE's part of a block, as it lies in the LDM for hpga/routines/rtm.c."""

from collections import deque
from collections.abc import Awaitable
from functools import cache
from math import comb, prod
from typing import Final

import numpy as np
from numpy.typing import NDArray

from hpga.routines import ROUTINES, built_vector_bytes
from swsim import Cpe, Machine
from swsim.internal import Routines, address_of, call_with, packaged_routines

POINT_TYPE: Final = np.dtype(np.float32)

Field = NDArray[np.float32]

_SOURCES: Final = (ROUTINES / "rtm.c",)
_MAX_RADIUS: Final = 8
_LANE_BYTES: Final = 8
_MAX_LANES: Final = 8
"""The window starts up to so many points late, to align the inside of its halo."""
# The routine's `Tile`.
_HEADER: Final = np.dtype(
    [
        ("weights", POINT_TYPE, 12),
        *((name, np.int64) for name in ("radius", "lines", "width", "previous", "courant2")),
        ("window", np.int64, 2 * _MAX_RADIUS + 1),
    ]
)
_STACK_BYTES: Final = 64
_STACK_ALIGNMENT_BYTES: Final = 32


def fitting_lines(width: int, radius: int, machine: Machine) -> int:
    """The most lines of a tile this wide that the LDM holds beside the routine's stack."""
    ldm_bytes = machine.cpe.ldm_bytes
    room_bytes = ldm_bytes - ldm_bytes % _STACK_ALIGNMENT_BYTES - _STACK_BYTES
    room_bytes -= room_bytes % machine.cpe.vector_bytes  # The allocator pads to whole vectors.
    none, one = (_size_bytes(lines, width, radius) for lines in (0, 1))
    return max(0, (room_bytes - none) // (one - none))


class Tile:
    """A window of planes with their halos, and one plane each of `previous` and `courant2`."""

    def __init__(self, cpe: Cpe, lines: int, width: int, radius: int) -> None:
        memory = cpe.ldm.alloc(_size_bytes(lines, width, radius), np.uint8)
        header = memory[: _HEADER.itemsize].view(_HEADER)
        self.weights: Field = header["weights"][0]
        points = memory[_HEADER.itemsize :].view(POINT_TYPE)
        self.previous, self.courant2 = points[: 2 * lines * width].reshape(2, lines, width)
        shape, first = _window_shape(lines, width, radius), 2 * lines * width + -radius % _MAX_LANES
        ring = points[first : first + prod(shape)].reshape(shape)
        self.window: deque[Field] = deque(ring)

        self._cpe, self._address = cpe, address_of(cpe, memory)
        start = self._address + _HEADER.itemsize
        header["radius"], header["lines"], header["width"] = radius, lines, width
        header["previous"], header["courant2"] = start, start + self.previous.nbytes
        inside = start + (first + radius * shape[2] + radius) * POINT_TYPE.itemsize
        planes = slice(_MAX_RADIUS - radius, _MAX_RADIUS + radius + 1)
        header["window"][0, planes] = inside + ring[0].nbytes * np.arange(len(ring))
        self._routine = _routines(width, radius, built_vector_bytes(cpe.machine.cpe)).advance

    def advance(self) -> Awaitable[int]:
        """Replace `previous` by the next time step of the middle plane, and move the window on."""
        self.window.rotate(-1)
        return call_with(self._cpe, self._routine, self._address)


@cache
def laplacian_weights(radius: int) -> Field:
    """Of the central difference, from the centre outwards, as `Tile.weights` must hold them."""
    outer = [
        -2 * (-1) ** step * comb(2 * radius, radius - step) / (step**2 * comb(2 * radius, radius))
        for step in range(1, radius + 1)
    ]
    weights = np.zeros(_HEADER["weights"].shape, POINT_TYPE)
    weights[: radius + 1] = -6 * sum(outer), *outer  # The centre is on all three axes.
    return weights


def _routines(width: int, radius: int, vector_bytes: int) -> Routines:
    # A narrow tile waits for its chains of sums, so more lanes would only add unaligned loads.
    if width < 32:
        vector_bytes = min(vector_bytes, _LANE_BYTES if width <= 8 and radius % 2 else 32)
    lanes = vector_bytes // _LANE_BYTES
    macros = ["ALIGNED"] if width % lanes == 2 * radius % lanes == 0 else []
    return packaged_routines(_SOURCES, "cpe", vector_bytes, *macros)


def _window_shape(lines: int, width: int, radius: int) -> tuple[int, int, int]:
    return 2 * radius + 1, lines + 2 * radius, width + 2 * radius


def _size_bytes(lines: int, width: int, radius: int) -> int:
    points = prod(_window_shape(lines, width, radius)) + 2 * lines * width + _MAX_LANES
    return _HEADER.itemsize + points * POINT_TYPE.itemsize
