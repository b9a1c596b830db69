"""DMA moves the right bytes, and only when it ends."""

import numpy as np
import pytest

from helpers import run_small

VIEWS = {
    "whole": lambda a: a,
    "tile": lambda a: a[1:4, 2:5],
    "column": lambda a: a[:, 3],
    "reversed": lambda a: a[::-2],
    "transposed": lambda a: a.T,
}


@pytest.mark.parametrize("dtype", [np.float64, np.int32, np.complex64])
@pytest.mark.parametrize("view", VIEWS.values(), ids=VIEWS)
def test_a_view_goes_in_and_out_and_nothing_else_is_touched(view, dtype):
    source = np.arange(48).reshape(6, 8).astype(dtype)
    target, expected = np.zeros_like(source), np.zeros_like(source)
    view(expected)[...] = 2 * view(source)

    async def kernel(cpe):
        local = cpe.ldm.alloc(view(source).shape, dtype)
        await cpe.dma_get(view(source), local)
        local *= 2
        await cpe.dma_put(local, view(target))

    run_small(kernel, rows=1, cols=1)
    np.testing.assert_array_equal(target, expected)


@pytest.mark.parametrize("mode", ["broadcast", "row-broadcast"])
def test_broadcasts_fill_every_ldm(mode):
    source = np.arange(12.0).reshape(3, 4)

    async def kernel(cpe):
        local = cpe.ldm.alloc(4)
        await cpe.dma_get(source[0 if mode == "broadcast" else cpe.row], local, mode=mode)
        return local

    expected = source[[0] * 15] if mode == "broadcast" else source.repeat(5, axis=0)
    np.testing.assert_array_equal(run_small(kernel, rows=3, cols=5).value, expected)


def test_row_mode_deals_pieces_along_the_row_and_gathers_them():
    source, target = np.arange(24.0).reshape(2, 12), np.zeros((2, 12))

    async def kernel(cpe):
        local = cpe.ldm.alloc(4)
        await cpe.dma_get(source[cpe.row], local, mode="row", piece_bytes=16)
        await cpe.dma_put(local, target[cpe.row], mode="row", piece_bytes=16)
        return local.tolist()

    shares = run_small(kernel, cols=3).value
    assert shares[:4] == [[0, 1, 6, 7], [2, 3, 8, 9], [4, 5, 10, 11], [12, 13, 18, 19]]
    np.testing.assert_array_equal(target, source)


@pytest.mark.parametrize("dtype", [np.float64, np.float32, np.int32])
def test_data_does_not_look_right_before_the_transfer_ends(dtype):
    source, target = np.zeros(4, dtype), np.ones(4, dtype)

    async def kernel(cpe):
        local = cpe.ldm.alloc(4, dtype)
        getting = cpe.dma_get(source, local)
        assert 0 not in local.tolist()
        await getting
        putting = cpe.dma_put(local, target)
        await cpe.compute(100)
        assert target.all()
        await putting

    run_small(kernel, rows=1, cols=1)
    assert not target.any()
