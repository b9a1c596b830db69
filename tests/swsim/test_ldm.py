"""The LDM allocator."""

import gc
import weakref

import numpy as np
import pytest

import swsim
from helpers import run_small, small_machine
from swsim.records.faults import BadCall
from swsim.runtime.python.arrays import LdmArrays
from swsim.runtime.python.mpe import PythonSimulation


def new_ldm():
    machine = small_machine(changes={"cpe.ldm_bytes": 256})
    return LdmArrays(PythonSimulation(machine).group(0).ldms[0])


@pytest.fixture
def ldm():
    return new_ldm()


def test_arrays_are_zeroed_and_rounded_up_to_the_alignment(ldm):
    array = ldm.alloc((3, 3), np.int32)
    np.testing.assert_array_equal(array, np.zeros((3, 3), np.int32), strict=True)
    assert (ldm.used_bytes, ldm.free_bytes) == (64, 192)


def test_the_last_byte_fits_and_one_more_does_not(ldm):
    ldm.alloc(32)
    with pytest.raises(swsim.LdmOverflow, match="256 of 256"):
        ldm.alloc(1, np.uint8)


def test_gaps_are_reused_and_merge_but_are_not_compacted(ldm):
    first, second, third, _ = (ldm.alloc(8) for _ in range(4))
    ldm.free(first)
    ldm.free(third)
    with pytest.raises(swsim.LdmOverflow, match="smaller gaps"):
        ldm.alloc(16)
    ldm.free(second)
    ldm.free(ldm.alloc(24))
    assert (ldm.used_bytes, ldm.peak_bytes) == (64, 256)


def test_a_freed_array_is_spoiled(ldm):
    array = ldm.alloc(4)
    ldm.free(array)
    assert np.isnan(array).all()


def test_an_empty_array_takes_no_room(ldm):
    ldm.alloc(32)
    ldm.free(ldm.alloc(0))
    assert ldm.used_bytes == 256


def test_only_whole_live_arrays_of_this_ldm_can_be_freed(ldm):
    live, freed = ldm.alloc(4), ldm.alloc(4)
    ldm.free(freed)
    for wrong in (freed, live[:2], np.zeros(4), new_ldm().alloc(4)):
        with pytest.raises(BadCall, match="whole, live allocation"):
            ldm.free(wrong)


@pytest.mark.parametrize(("shape", "dtype"), [(-1, float), (2, object)])
def test_impossible_arrays_are_refused(ldm, shape, dtype):
    with pytest.raises(BadCall, match="cannot allocate"):
        ldm.alloc(shape, dtype)


def test_each_kernel_starts_with_an_empty_ldm():
    async def kernel(cpe):
        cpe.ldm.alloc(16_000, np.uint8)

    async def main(mpe):
        for _ in range(2):
            await mpe.spawn(kernel)
            await mpe.join()

    assert [core.ldm_peak_bytes for core in run_small(main).cores] == [None] + [16_000] * 8


def test_arrays_are_views_of_one_addressed_memory(ldm):
    first, second = ldm.alloc(5, np.uint8), ldm.alloc(2, np.uint16)
    first[:], second[:] = 7, 0x0102
    assert ldm._ldm.bytes[:37].tolist() == [7] * 5 + [0] * 27 + [2, 1, 2, 1, 0]


def test_what_a_kernel_returned_outlives_the_next_kernel():
    async def kernel(cpe, value):
        array = cpe.ldm.alloc(2)
        array[:] = value
        return array

    async def main(mpe):
        results = []
        for value in (1, 2):
            mpe.spawn(kernel, value)
            results += await mpe.join()
        return results

    np.testing.assert_array_equal(run_small(main, rows=1, cols=1).value, [[1, 1], [2, 2]])


def test_an_ldm_larger_than_the_host_costs_only_what_is_used():
    async def kernel(cpe):
        return cpe.ldm.alloc(4).sum()

    assert run_small(kernel, changes={"cpe.ldm_bytes": 2**50}).value == [0] * 8


@pytest.mark.thorough
def test_a_returned_array_does_not_keep_the_simulation():
    cpes = []

    async def kernel(cpe):
        cpes.append(weakref.ref(cpe._group))
        return cpe.ldm.alloc(1)

    arrays = run_small(kernel).value
    gc.collect()
    assert [cpe() for cpe in cpes] == [None] * len(arrays)
