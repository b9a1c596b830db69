"""The array helpers against NumPy, on odd meshes and with the smallest buffers."""

import itertools

import numpy as np
import pytest

import swsim
from helpers import run_small

SHALLOW = {"regbus.send_slots": 1, "regbus.receive_slots": 1}


@pytest.fixture(params=[(1, 1), (1, 5), (4, 1), (3, 5)], ids=str)
def data(request):
    """For each CPE, 7 numbers: two full packets and part of a third."""
    return np.random.default_rng(1).integers(-99, 99, (*request.param, 7))


@pytest.fixture(params=[None, SHALLOW], ids=["deep", "shallow"])
def after(request, data):
    """Every CPE's array after a step that they reach at different times."""

    async def kernel(cpe, step):
        array = cpe.ldm.alloc(7, data.dtype)
        array[:] = data[cpe.row, cpe.col]
        await cpe.compute(cpe.id * 37 % 101)
        await step(cpe, array)
        assert cpe.ldm.used_bytes == 64
        return array

    def run(step):
        rows, cols, _ = data.shape
        result = run_small(kernel, step, rows=rows, cols=cols, changes=request.param)
        return np.reshape(result.value, data.shape)

    return run


@pytest.mark.parametrize("scope", ["array", "row", "col"])
def test_broadcast_from_the_last_cpe(data, after, scope):
    rows, cols, _ = data.shape
    root, expected = {
        "array": (rows * cols - 1, data[-1, -1]),
        "row": (cols - 1, data[:, -1:]),
        "col": (rows - 1, data[-1:]),
    }[scope]
    assert (after(lambda cpe, array: swsim.broadcast(cpe, array, root, scope)) == expected).all()


@pytest.mark.parametrize(("scope", "axis"), [("array", (0, 1)), ("row", 1), ("col", 0)])
@pytest.mark.parametrize(
    ("op", "ufunc"),
    [("sum", np.add), ("min", np.minimum), ("max", np.maximum), (np.bitwise_xor, np.bitwise_xor)],
)
def test_reduce_to_all(data, after, scope, axis, op, ufunc):
    arrays = after(lambda cpe, array: swsim.reduce(cpe, array, op, scope=scope))
    assert (arrays == ufunc.reduce(data, axis, keepdims=True)).all()


def test_reduce_to_a_root_leaves_the_others_alone(data, after):
    root = data[..., 0].size // 2
    expected = data.copy()
    expected.reshape(-1, 7)[root] = data.sum(axis=(0, 1))
    assert (after(lambda cpe, array: swsim.reduce(cpe, array, root=root)) == expected).all()


def test_relays_between_all_pairs(data, after):
    flat = data.reshape(-1, 7)

    async def step(cpe, array):
        for source, to in itertools.product(range(len(flat)), repeat=2):
            array[:] = flat[cpe.id]
            await swsim.relay(cpe, array, source, to)
            assert (array == flat[source if cpe.id == to else cpe.id]).all()

    after(step)


def test_arrays_sent_at_once_are_received_in_any_order(data, after):
    async def step(cpe, array):
        if cpe.col:
            await swsim.send_array(cpe, array, to=cpe.id - cpe.col)
            return
        for col in reversed(range(1, cpe.cols)):
            await swsim.receive_array(cpe, array, source=cpe.id + col)
            assert (array == data[cpe.row, col]).all()

    after(step)


@pytest.mark.parametrize("length", [0, 1, 512])
def test_reduce_needs_room_for_only_two_more_arrays(length):
    async def kernel(cpe):
        array = cpe.ldm.alloc(length)
        array[:] = cpe.id
        await swsim.reduce(cpe, array)
        return array.tolist()

    assert run_small(kernel, rows=1, cols=5).value == [[10] * length] * 5
