"""The stencil program computes what NumPy does, and the quick timing is its exact time."""

import numpy as np
import pytest

import swsim
from hpga.problems.rtm.program import (
    FILL_PHASE,
    GridBlock,
    Shape,
    Wavefield,
    max_tile_lines,
    sweep,
    time_step,
)
from hpga.problems.rtm.settings import Rtm
from hpga.problems.rtm.timing import TimeStepTimer

# Central differences for the second derivative, from the centre outwards (Fornberg's table).
WEIGHTS = {
    2: [-2, 1],
    4: [-5 / 2, 4 / 3, -1 / 12],
    8: [-205 / 72, 8 / 5, -1 / 5, 8 / 315, -1 / 560],
}
SMALL_MESH = {"mesh.rows": 2, "mesh.cols": 3}
ONE_ROW = {"mesh.rows": 1, "mesh.cols": 3}
ODD_MEMORY = {"memory.transaction_bytes": 96, "memory.gb_per_s": 11.3, "dma.queue_depth": 1}

CASES = {
    "the whole mesh": ({}, Shape(44, 19, 3), Shape(36, 19, 2), {"tile_lines": 2}),
    "ragged on every axis": (SMALL_MESH, Shape(52, 13, 7), Shape(20, 9, 4), {"tile_lines": 2}),
    "thinner than the halo": (SMALL_MESH, Shape(8, 3, 3), Shape(4, 1, 1), {}),
    "larger than the volume": (SMALL_MESH, Shape(12, 5, 4), Shape(500, 90, 90), {"order": 2}),
    "one row, many bands": (ONE_ROW, Shape(24, 7, 3), Shape(24, 6, 3), {"tile_lines": 2}),
    "a full LDM": (SMALL_MESH, Shape(192, 61, 3), Shape(192, 56, 3), {"tile_lines": 99}),
    "other memory": (SMALL_MESH | ODD_MEMORY, Shape(100, 40, 5), Shape(76, 40, 3), {"order": 4}),
}


def numpy_step(volume, order):
    current, previous, courant2 = (field.astype(float) for field in volume)
    weights = WEIGHTS[order][:0:-1] + WEIGHTS[order]

    def second_derivative(line):
        return np.convolve(np.pad(line, order // 2), weights, "valid")

    laplacian = sum(np.apply_along_axis(second_derivative, axis, current) for axis in range(3))
    return 2 * current - previous + courant2 * laplacian


@pytest.mark.parametrize(("changes", "size", "block", "choices"), CASES.values(), ids=CASES)
def test_values_equal_numpy_and_cycles_equal_the_sum_of_pieces(changes, size, block, choices):
    machine = swsim.load_machine("sw26010", set=changes)
    rtm = Rtm(volume_x=size.x, volume_y=size.y, volume_z=size.z, **choices)
    volume = Wavefield(*np.random.default_rng(1).random((3, *size[::-1]), np.float32))
    whole = swsim.run(time_step, volume, block, rtm, machine=machine)
    np.testing.assert_allclose(whole.value, numpy_step(volume, rtm.order), rtol=0, atol=1e-5)
    assert TimeStepTimer(rtm, machine).step_cycles(block) == whole.cycles.total


def test_the_tallest_tile_fits_the_ldm_and_one_more_line_would_not():
    machine, rtm = swsim.load_machine("sw26010", set=SMALL_MESH), Rtm(tile_lines=99)
    lines = max_tile_lines(192, rtm, machine)
    volume = Wavefield(*np.zeros((3, 1, 2 * lines, 192), np.float32))
    result = swsim.run(time_step, volume, Shape(192, 1000, 1), rtm, machine=machine)
    spare_bytes = machine.cpe.ldm_bytes - max(core.ldm_peak_bytes or 0 for core in result.cores)
    assert 0 <= spare_bytes < 4 * (9 * (64 + 8) + 2 * 64)


def test_filling_the_window_takes_a_dma_command_for_each_plane():
    one_at_a_time = {"mesh.rows": 1, "mesh.cols": 1, "dma.queue_depth": 1}
    costs = {"dma.command_cycles": 100, "dma.startup_cycles": 400, "dma.link_bytes_per_cycle": 8}
    machine = swsim.load_machine("sw26010", set=one_at_a_time | costs | {"barrier.cycles": 10})
    result = swsim.run(sweep, GridBlock(Shape(64, 8, 1), Rtm(order=8), machine), machine=machine)
    # A plane with its halo has 16 lines of 72 floats, and the link is the slowest part of its way.
    plane_cycles = 100 + 400 + 16 * 72 * 4 // 8
    assert result.cycles.by_phase[FILL_PHASE] == 8 * plane_cycles + 2 * 10
    assert result.counters["dma_commands"] == 8 + 3 + 1
