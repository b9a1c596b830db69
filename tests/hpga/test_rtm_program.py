"""The stencil program computes what NumPy does, and the quick timing is its exact time."""

from bisect import bisect_left

import numpy as np
import pytest
from numpy.polynomial import Polynomial

import swsim
from hpga.problems.rtm.halo import halo_rates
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
from hpga.problems.rtm.tile import Tile, fitting_lines, laplacian_weights
from hpga.problems.rtm.timing import TimeStepTimer

SMALL_MESH = {"mesh.rows": 2, "mesh.cols": 3}
ONE_ROW = {"mesh.rows": 1, "mesh.cols": 3}
ODD_MEMORY = {"memory.transaction_bytes": 96, "memory.gb_per_s": 11.3, "dma.queue_depth": 1}
QUICK = {"dma.command_cycles": 1, "dma.startup_cycles": 1, "cpe.chained_flop_cycles": 90}
WIDE, SCALAR = {"cpe.vector_bytes": 64}, {"cpe.vector_bytes": 16}
ROOMY = {"ldm_bytes": 2**21, "ldm_span_bytes": 2**21}

CASES = {
    "the whole mesh": ({}, Shape(44, 19, 3), Shape(36, 19, 2), {"tile_lines": 2}),
    "ragged on every axis": (SMALL_MESH, Shape(52, 13, 7), Shape(20, 9, 4), {"tile_lines": 2}),
    "thinner than the halo": (SMALL_MESH, Shape(8, 3, 3), Shape(4, 1, 1), {}),
    "larger than the volume": (SMALL_MESH, Shape(12, 5, 4), Shape(500, 90, 90), {"order": 2}),
    "one row, many bands": (ONE_ROW, Shape(24, 7, 3), Shape(24, 6, 3), {"tile_lines": 2}),
    "a full LDM": (SMALL_MESH, Shape(192, 61, 3), Shape(192, 56, 3), {"tile_lines": 99}),
    "other memory": (SMALL_MESH | ODD_MEMORY, Shape(100, 40, 5), Shape(76, 40, 3), {"order": 4}),
    "wide vectors": (SMALL_MESH | WIDE, Shape(100, 9, 9), Shape(64, 9, 8), {"order": 6}),
    "no vectors": (SMALL_MESH | SCALAR, Shape(40, 5, 4), Shape(28, 4, 4), {"order": 16}),
    "memory faster than the stencil": (ONE_ROW | QUICK, Shape(96, 5, 11), Shape(96, 5, 11), {}),
}


def numpy_step(volume, order):
    current, previous, courant2 = (field.astype(float) for field in volume)
    # The second derivative, at its middle, of the polynomial through order + 1 points.
    places = np.arange(order + 1) - order // 2
    weights = [
        Polynomial.fromroots(others).deriv(2)(0) / np.prod(place - others)
        for place in places
        for others in [places[places != place]]
    ]

    def second_derivative(line):
        return np.convolve(np.pad(line, order // 2), weights, "valid")

    laplacian = sum(np.apply_along_axis(second_derivative, axis, current) for axis in range(3))
    return 2 * current - previous + courant2 * laplacian


@pytest.mark.thorough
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
    assert result.counters["dma_commands"] == 1 + 8 + 3 + 1  # the weights, the fill, and a plane


def one_cpe(**changes):
    return swsim.load_machine("sw26010", set={"mesh": {"rows": 1, "cols": 1}, "cpe": changes})


async def advance_once(cpe, volume, radius):
    """The next step of the volume's middle plane, and the routine's cycles."""
    _, lines, width = volume.current.shape
    tile = Tile(cpe, lines, width, radius)
    tile.weights[:] = laplacian_weights(radius)
    for plane, values in zip(tile.window, volume.current, strict=True):
        plane[:] = np.pad(values, radius)
    tile.previous[:], tile.courant2[:] = volume.previous[radius], volume.courant2[radius]
    start = cpe.now
    await tile.advance()
    assert np.array_equal(tile.courant2, volume.courant2[radius])
    return tile.previous.copy(), cpe.now - start


@pytest.mark.thorough
@pytest.mark.parametrize("order", range(2, 17, 2))
def test_every_length_of_strip_is_right_and_a_wider_vector_is_never_slower(order):
    random = np.random.default_rng(order).random
    volumes = [Wavefield(*random((3, order + 1, 2, x), np.float32)) for x in range(4, 73, 4)]
    expected = [numpy_step(volume, order)[order // 2] for volume in volumes]

    async def kernel(cpe):
        return [await advance_once(cpe, volume, order // 2) for volume in volumes]

    cycles = []
    for vector_bytes in (8, 32, 64):
        result = swsim.run(kernel, machine=one_cpe(vector_bytes=vector_bytes, **ROOMY))
        assert not result.cycles.by_cause.get("busy_pipe")  # no trap
        planes, times = zip(*result.value[0], strict=True)
        np.testing.assert_allclose(np.hstack(planes), np.hstack(expected), rtol=0, atol=1e-5)
        cycles.append(times)
    assert np.diff(cycles, axis=0).max() <= 0


@pytest.mark.parametrize(("vector_bytes", "lanes"), [(8, 1), (32, 4), (64, 8)])
def test_a_wide_tile_takes_little_more_than_its_loads_and_stores(vector_bytes, lanes):
    machine = one_cpe(vector_bytes=vector_bytes)
    [(_, cycles)], [(_, on_overflows)] = (
        swsim.run(advance_once, Wavefield(*np.full((3, 9, 8, 64), x)), 4, machine=machine).value
        for x in (np.float32(1), np.float32(3e38))
    )
    # One pipe takes them all: the star's 25 points, `previous`, `courant2` and the store. A
    # vector that is not aligned takes it twice, and the star has eight such along x.
    least = 8 * 64 // lanes * (25 + 3 + 8 * (lanes > 1))
    assert least < cycles == on_overflows < 1.5 * least


@pytest.mark.parametrize("vector_bytes", [16, 24, 32, 64])
def test_the_least_ldm_that_is_accepted_holds_the_tile_and_the_stack(vector_bytes):
    def with_ldm(size_bytes):
        return one_cpe(vector_bytes=vector_bytes, ldm_bytes=size_bytes)

    least = bisect_left(range(9999), 1, lo=999, key=lambda n: fitting_lines(60, 1, with_ldm(n)))
    volume = Wavefield(*np.ones((3, 3, 1, 60), np.float32))
    result = swsim.run(advance_once, volume, 1, machine=with_ldm(least))
    assert least - max(core.ldm_peak_bytes or 0 for core in result.cores) < 32


@pytest.mark.parametrize("radius", range(1, 9))
def test_the_routine_costs_no_block_its_place_in_the_real_ldm(radius):
    machine = swsim.load_machine("sw26010")
    for width in range(4, 65, 4):
        points = (2 * radius + 1) ** 2 * (width + 2 * radius) + 2 * width
        assert bool(fitting_lines(width, radius, machine)) == (4 * points <= 65_536)


def test_a_halo_is_copied_at_the_chips_rate_but_for_a_miss_at_each_end_of_a_line():
    machine = swsim.load_machine("sw26010")
    lines, ends = (copy.cost.cycles for copy in halo_rates(4, machine).copies(500, 200, 300))
    gb_per_s = 2 * 4 * 500 * (200 + 300) * 4 / lines * machine.clock_hz / 1e9
    assert gb_per_s == pytest.approx(9.9, rel=0.01)
    # Two lines of the cache at 19.8 GB/s; or else one whole miss, with no other under way.
    assert 2 * 128 * 1.45 / 19.8 < ends / (2 * 200 * 300) < 3 + 12 + 177
