"""`swsim.compile` and `cpe.call`: C and assembly within a Python kernel."""

import inspect
import math

import numpy as np
import pytest

import swsim
from c_helpers import ONE_CPE, PROGRAMS, call_once, line_of, written
from swkit.errors import InputError
from swsim.records.faults import (
    BadAccess,
    BadCall,
    BadDma,
    Deadlock,
    LdmOverflow,
    ProgramCrash,
    StackOverflow,
)

SOURCE = PROGRAMS / "routines.c"
TWO_CPES = ONE_CPE | {"mesh.cols": 2}


@pytest.fixture(scope="module")
def c():
    return swsim.compile(SOURCE)


def on_one_cpe(kernel):
    return swsim.run(kernel, set=ONE_CPE).value[0]


def read_only(array):
    array.flags.writeable = False
    return array


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("same_char", [-128, 127]),
        ("same_byte", [0, 255, True]),
        ("same_short", [-32768, np.int8(-5)]),
        ("same_int", [-(2**31), 2**31 - 1, np.True_]),
        ("same_unsigned", [2**31, 2**32 - 1]),
        ("same_long", [-(2**63), 2**63 - 1]),
        ("same_size", [2**64 - 1, np.uint64(2**63)]),
        ("same_float", [0.15625, -math.inf, 3]),
        ("same_double", [0.1, 5e-324, 7, np.float32(0.5)]),
    ],
)
def test_a_value_of_each_type_goes_there_and_back(c, name, values):
    async def kernel(cpe):
        return [await cpe.call(getattr(c, name), value) for value in values]

    assert on_one_cpe(kernel) == values


@pytest.mark.parametrize(
    ("name", "arguments", "wanted"),
    [
        ("same_float", [0.1], 13421773 / 2**27),
        ("widened", [2**32 - 1, -1, 200], 2**32 + 198),
        ("weighted", range(1, 10), 987654321.0),
        ("is_null", [None], 1),
        ("nothing", [], None),
    ],
)
def test_arguments_and_results(c, name, arguments, wanted):
    (found,) = call_once(getattr(c, name), *arguments).value
    assert (found, type(found)) == (wanted, type(wanted))


def test_assembly_takes_what_it_is_given(tmp_path):
    text = ".globl f, g; f: fmuld $16, $17, $0; ret; g: ldl $1, 8($sp); subl $16, $1, $0; ret"
    routines = swsim.compile(written(tmp_path / "f.s", text))
    assert call_once(routines.f, 1.5, -4.0, returns=float).value == [-6.0]
    assert call_once(routines.g, *range(1, 9)).value == [-7]
    assert call_once(routines.g, *range(1, 9), returns=np.uint8).value == [249]


def test_assembly_and_c_call_each_other(tmp_path):
    text = """.globl twice; twice: ldi $sp, -32($sp); stl $26, 0($sp); mov $16, $9
        bsr $26, same_long; addl $0, $9, $0; ldl $26, 0($sp); ldi $sp, 32($sp); ret"""
    caller = written(tmp_path / "f.c", "long twice(long); long f(long x) { return twice(x) + x; }")
    routines = swsim.compile(SOURCE, caller, written(tmp_path / "twice.s", text))
    assert call_once(routines.f, 7).value == [21]


def test_arrays_of_the_ldm_from_offset_0_and_of_main_memory(c):
    far, fixed = np.arange(10.0), read_only(np.full(10, 2.0))

    async def kernel(cpe):
        first = cpe.ldm.alloc(4)
        first[:] = 1, 2, 3, 4
        await cpe.call(c.scale, first[1:], 2, 10)
        await cpe.call(c.scale, far[5:], 2, -1)
        sums = [await cpe.call(c.dot, first, other, 4) for other in (far[4:], fixed[3:])]
        return await cpe.call(c.is_null, first), first.tolist(), sums

    assert on_one_cpe(kernel) == (0, [1, 20, 30, 4], [4 - 100 - 180 + 28, 110])
    assert far.tolist() == [0, 1, 2, 3, 4, -5, -6, 7, 8, 9]


def test_variables_outlive_a_spawn_but_not_a_run(c):
    async def kernel(cpe):
        await cpe.compute(5000 * cpe.id)
        return await cpe.call(c.next_own, cpe.id + 1), await cpe.call(c.next_shared)

    async def main(mpe):
        results = []
        for _ in range(2):
            await mpe.spawn(kernel)
            results += await mpe.join()
        return results

    for _ in range(2):
        assert swsim.run(main, set=TWO_CPES, core_groups=2).value == [
            *((101, 101), (102, 102), (102, 103), (104, 104))
        ]


def test_two_libraries_have_their_own_variables(c):
    other = swsim.compile(SOURCE, define={"FIRST": 500})

    async def kernel(cpe):
        found = []
        for each in (c, other, c, other):
            found += await cpe.call(each.next_own, 1), await cpe.call(each.next_shared)
            await cpe.call(each.deep, 29999)
        return found

    assert on_one_cpe(kernel) == [101, 101, 501, 501, 102, 102, 502, 502]


def test_dma_in_c_and_in_python_share_arrays(c):
    source, target, again = read_only(np.arange(32.0)), np.zeros(32), np.zeros(8)

    async def kernel(cpe):
        local = cpe.ldm.alloc(8)
        await cpe.call(c.fetch, local, source[8:], 8)
        await cpe.dma_put(local, again)
        await cpe.dma_get(source[24:], local)
        await cpe.call(c.store, local, target[1:], 2)

    assert swsim.run(kernel, set=ONE_CPE).counters["dma_commands"] == 4
    assert (again.tolist(), target[:4].tolist()) == (list(range(8, 16)), [0, 24, 25, 0])


def test_a_bus_and_a_barrier_between_python_and_c(c):
    async def kernel(cpe):
        if cpe.id == 1:
            await cpe.call(c.double_and_return, 0)
            return cpe.now
        await cpe.put_row(np.arange(4.0), 1)
        packet = await cpe.get_row()
        await cpe.compute(1000)
        await cpe.sync("row")
        return np.frombuffer(packet).tolist(), cpe.now

    result = swsim.run(kernel, set=TWO_CPES, trace=True)
    (numbers, released), returned = result.value
    assert numbers == [0, 2, 4, 6]
    assert 0 < returned - released < 20
    assert result.critical_path.length == result.cycles.total


@pytest.mark.parametrize(
    ("marker", "name", "kind", "message"),
    [
        ("scale", "null", BadAccess, "through a null pointer"),
        ("scale", "past", BadAccess, "neither in the LDM nor in main memory"),
        ("scale", "fixed", BadAccess, "a write to an array that is read-only"),
        ("store", "put fixed", BadAccess, "a write to an array that is read-only"),
        ("store", "put past", BadAccess, "neither in the LDM nor in main memory"),
        ("store", "put far", BadDma, "are not in the LDM"),
        ("deep", "deep", StackOverflow, "other data takes the rest"),
        ("for_ever", "for_ever", ProgramCrash, "an endless loop"),
        ("leave", "leave", ProgramCrash, r"the routine called exit\(2\)"),
    ],
)
def test_a_fault_has_the_line_of_c_and_that_of_python(c, marker, name, kind, message):
    lines = []

    async def kernel(cpe):
        local, fixed = cpe.ldm.alloc(5000), read_only(np.ones(4))
        routine, *arguments = {
            "null": (c.scale, None, 1, 2),
            "past": (c.scale, np.ones(4), 5, 2),
            "fixed": (c.scale, fixed, 1, 2),
            "put fixed": (c.store, local, fixed, 4),
            "put past": (c.store, local, np.ones(4), 5),
            "put far": (c.store, fixed, np.ones(4), 4),
            "deep": (c.deep, 0),
        }.get(name) or [getattr(c, name)]
        lines.append(inspect.currentframe().f_lineno + 1)
        await cpe.call(routine, *arguments)

    with pytest.raises(kind, match=message) as caught:
        on_one_cpe(kernel)
    assert caught.value.site == (str(SOURCE), line_of(SOURCE, f"/* {marker} */"))
    assert f"test_routines.py:{lines[0]}: await cpe.call" in caught.value.details[-1]


def test_a_deadlock_has_the_line_of_c(c):
    with pytest.raises(Deadlock, match=f"routines.c:{line_of(SOURCE, '/* receive */')}: "):
        call_once(c.double_and_return, 0)


def test_variables_need_room_at_the_end_of_the_ldm(c):
    async def kernel(cpe):
        cpe.ldm.alloc(cpe.ldm.free_bytes, np.uint8)
        await cpe.call(c.next_own, 1)

    with pytest.raises(LdmOverflow, match="already in use"):
        on_one_cpe(kernel)


@pytest.mark.parametrize(
    ("name", "arguments", "message"),
    [
        ("same_int", [], "same_int takes 1 argument, and got 0"),
        ("same_int", [1.5], "argument 1 of same_int must be int32, and is 1.5"),
        ("same_int", [2**31], "must be int32, and is 2147483648"),
        ("same_unsigned", [-1], "must be uint32, and is -1"),
        ("same_double", ["1"], "must be float64, and is '1'"),
        ("same_double", [10**400], "must be float64, and is 1000"),
        ("same_float", [1e300], "must be float32, and is 1e+300"),
        ("same_int", [np.zeros(2)], "must be int32"),
        ("same_vector", [1], "a vector by value"),
        ("is_null", [[1.0]], "must be an array"),
        ("is_null", [np.zeros(4, np.int64)], "points to float64, and the array holds int64"),
        ("is_null", [np.zeros(4, ">f8")], "points to float64, and the array holds >f8"),
        (
            "is_null",
            [np.zeros(4, np.complex64)],
            "points to float64, and the array holds complex64",
        ),
        ("is_null", [np.zeros(4)[::2]], "is not a contiguous array"),
        ("is_null", [np.zeros(4, object)], "is not a contiguous array of numbers"),
    ],
)
def test_a_bad_argument(c, name, arguments, message):
    with pytest.raises(BadCall) as caught:
        call_once(getattr(c, name), *arguments)
    assert message in caught.value.problem
    assert "cpe.call" in caught.value.site.text


@pytest.mark.parametrize("returns", ["no type", complex, "S8"])
def test_a_bad_type_of_result(c, returns):
    with pytest.raises(BadCall, match="returns= must be a type of integer or float"):
        call_once(c.nothing, returns=returns)


def test_an_array_that_has_been_freed(c):
    async def kernel(cpe):
        cpe.ldm.free(local := cpe.ldm.alloc(4))
        await cpe.call(c.is_null, local)

    with pytest.raises(BadCall, match="has been freed"):
        on_one_cpe(kernel)


def test_what_is_no_routine(c, tmp_path):
    with pytest.raises(BadCall, match="cannot run 'dot'"):
        call_once("dot")
    with pytest.raises(AttributeError, match=r"no function dots is exported. These are: .*dot"):
        c.dots  # noqa: B018
    with pytest.raises(InputError, match="one or more files"):
        swsim.compile()
    with pytest.raises(InputError, match=r"f.s:2: absent is not defined"):
        swsim.compile(written(tmp_path / "f.s", ".globl f\nf: br absent"))


def test_a_sweep_in_worker_processes(tmp_path):
    text = ".globl f; f: .rept 101; vmad $1, $2, $3, $1; .endr; ret"
    program = f"""
import swsim
routines = swsim.compile({str(written(tmp_path / "f.s", text))!r})
async def kernel(cpe):
    await cpe.call(routines.f)
"""
    vary, changes = {"cpe.chained_flop_cycles": [3, 7, 9]}, {"mpe.spawn_join_cycles": 0}
    path = written(tmp_path / "program.py", program)
    sweep = swsim.sweep(path, vary=vary, set=ONE_CPE | changes, threads=2)
    assert [point.value for point in sweep.points] == [305, 705, 905]
