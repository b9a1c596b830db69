"""The pipeline's cycles, worked by hand from the SW26010's parameters."""

import pytest

import swsim
from c_helpers import ONE_CPE, assembly_program, call_once, written
from helpers import with_status

RETURN_CYCLES = 5
"""A `ret` that issues alone, and the 4 cycles of a taken branch."""
INDEPENDENT = "; ".join(f"vmad $20, $21, $22, ${n}" for n in range(1, 11))
PAIRED = "; ".join(f"vmad $20, $21, $22, ${n}; vldd $11, 256($31)" for n in range(1, 11))


@pytest.fixture
def timed(tmp_path):
    """Gives the run of a routine of these lines. It starts in cycle 0."""

    def run(*lines, machine="sw26010", **changes):
        text = "\n".join([".globl f", "f:", *lines, "ret", ".data", "far: .skip 64"])
        routines = swsim.compile(written(tmp_path / "f.s", text))
        changes = {key.replace("__", "."): value for key, value in changes.items()}
        return call_once(routines.f, machine=machine, set=changes | {"mpe.spawn_join_cycles": 0})

    return run


def busy(result):
    return {cause: cycles for cause, cycles in result.cores[1].ledger.items() if cycles}


def by_line(result):
    """Line 3 of the file is the first that `timed` was given."""
    return {row.line - 2: dict(row.by_cause) for row in result.profile.lines if row.file}


def assumed_cycles(result):
    return round(result.cycles.assumed_share * result.cycles.total)


@pytest.mark.parametrize(
    ("body", "repeats", "width", "cycles"),
    [
        ("vmad $1, $2, $3, $1", 600, 2, 4200),
        (INDEPENDENT, 60, 2, 600),
        (PAIRED, 60, 2, 600),
        (PAIRED, 60, 1, 1200),
        (PAIRED, 60, 4, 300),
        ("vldd $11, 256($31)", 600, 2, 600),
        ("addl $20, 1, $1", 600, 2, 300),
        ("addl $20, 1, $1", 600, 3, 200),
        ("addl $1, 1, $1", 600, 2, 600),
        ("rcsr $1, 0", 600, 8, 600),
    ],
)
def test_throughput(timed, body, repeats, width, cycles):
    """The difference that so many more make, which leaves out the two ends."""
    once, twice = (
        timed(f".rept {count}; {body}; .endr", cpe__issue_width=width).cycles.total
        for count in (repeats, 2 * repeats)
    )
    assert twice - once == cycles


def test_the_last_of_600_chained_results_is_ready_in_cycle_4200(timed):
    result = timed(".rept 600; vmad $1, $2, $3, $1; .endr", "mov $1, $2; rcsr $0, 4")
    assert result.value == [4200]


@pytest.mark.parametrize(
    ("line", "key", "default", "extra"),
    [
        ("addl $2, 1, $1", "int_op_cycles", 1, 0),
        ("vshff $2, $2, 3, $1", "int_op_cycles", 1, 0),
        ("mulw $2, $2, $1", "int_multiply_cycles", 5, 0),
        ("divl $2, 3, $1", "int_divide_cycles", 60, 0),
        ("faddd $2, $2, $1", "chained_flop_cycles", 7, 0),
        ("vmas $2, $2, $2, $1", "chained_flop_cycles", 7, 0),
        ("vdivd $2, $2, $1", "divide_cycles", 34, 0),
        ("fsqrts $2, $1", "sqrt_cycles", 34, 0),
        ("ldw $1, 256($31)", "access_cycles", 3, 0),
        ("vldd $1, 256($31)", "access_cycles", 3, 1),
        ("lib.exp $2, $1", "exp_cycles", 90, 0),
        ("lib.logf $2, $1", "log_cycles", 100, 0),
        ("lib.cos $2, $1", "sin_cycles", 110, 0),
        ("lib.pow $2, $2, $1", "pow_cycles", 220, 0),
    ],
)
def test_each_latency_is_a_what_if(timed, line, key, default, extra):
    lines = line, "mov $1, $2; rcsr $0, 4"
    assert timed(*lines).value == [default + extra]
    assert timed(*lines, **{f"cpe__{key}": 23}).value == [23 + extra]


@pytest.mark.parametrize("lost", [0, 4, 9])
def test_only_a_taken_branch_loses_cycles(timed, lost):
    lines = "mov 100, $1", "1: subl $1, 1, $1", "bgt $1, 1b", "bne $1, 1b"
    result = timed(*lines, cpe__taken_branch_cycles=lost)
    # A cycle for the mov, 2 for each turn, and one each for the bne and the ret.
    assert result.cycles.total == 1 + 200 + 99 * lost + 2 + lost
    assert by_line(result)[3].get("branch", 0) == 99 * lost
    assert "branch" not in by_line(result).get(4, {})


@pytest.mark.parametrize(("hold", "apart"), [(30, 30), (5, 5), (1, 1), (99, 34)])
def test_the_divider_takes_one_at_a_time(timed, hold, apart):
    lines = "fdivd $2, $3, $4", "vsqrtd $2, $5", "fdivs $2, $3, $6; rcsr $0, 4"
    result = timed(*lines, cpe__divider_busy_cycles=hold)
    assert result.value == [2 * apart]
    assert busy(result).get("busy_pipe", 0) == 2 * (apart - 1)


def test_other_work_goes_on_beside_the_divider(timed):
    result = timed("fdivd $2, $3, $14", INDEPENDENT, "fdivd $2, $3, $15; rcsr $0, 4")
    assert (result.value, busy(result)["busy_pipe"]) == ([30], 19)


def test_each_stall_has_its_cause_and_its_line(timed):
    result = timed(
        "vmad $1, $1, $1, $1",  # issues in cycle 0
        "vdivd $1, $1, $2",  # 7
        "vdivd $1, $1, $3",  # 37
        "br 1f",  # 37
        "1: ldl $4, far",  # 42, and ends in 219
        "vldd $5, 264($31)",  # 219, and traps until 1,219
        "synr 1",  # 1,220, and ends in 1,234
    )
    stalls = {
        2: {"dependence": 6},
        3: {"busy_pipe": 29},
        4: {"branch": 4},
        5: {"direct_access": 177},
        6: {"busy_pipe": 1000},
        7: {"barrier": 14},
        8: {"branch": 4},
    }
    found = {n: {k: v for k, v in x.items() if k != "compute"} for n, x in by_line(result).items()}
    assert {line: causes for line, causes in found.items() if causes} == stalls
    assert result.cycles.total == 1234 + RETURN_CYCLES
    assert busy(result) == {
        "compute": 5, "dependence": 6, "busy_pipe": 1029, "branch": 8, "direct_access": 177,
        "barrier": 14,
    }  # fmt: skip
    assert sum(row.cycles for row in result.profile.lines) == result.cycles.total


@pytest.mark.parametrize("trace", [False, True])
def test_stalls_on_a_bus(tmp_path, trace):
    text = """.globl kernel; kernel: rcsr $1, 0; bne $1, 1f
        .rept 3; putr $1, 1; .endr; ret
        1: getr $2
        lib.exp $2, $2
        getr $2; getr $2; ret"""
    changes = {"mesh.cols": 2, "regbus.send_slots": 1, "regbus.receive_slots": 1}
    changes |= {"regbus.cycles_per_packet": 1}
    result = swsim.run(assembly_program(tmp_path, text), set=ONE_CPE | changes, trace=trace)
    # The first packet is put in cycle 2, and the get that began in 6 ends with its arrival in 12.
    # Only then can the second leave, and the third put, due in 4, go on. The exp issues from 12 to
    # 101, the second get ends in 102, and the third packet arrives 10 later.
    sender, receiver = (core.ledger for core in result.cores[1:])
    assert (sender["send_stall"], receiver["receive_stall"]) == (8, 5 + 9)
    assert result.spawns[0].cycles == 112 + RETURN_CYCLES
    rows = {row.line: row.by_cause for row in result.profile.lines if row.file.endswith("slave.s")}
    assert (rows[2]["send_stall"], rows[3]["receive_stall"], rows[5]["receive_stall"]) == (8, 5, 9)


def test_published_latencies_assume_nothing(timed):
    assert timed(".rept 50; vmad $1, $2, $3, $1; ldl $2, far; .endr").cycles.assumed_share == 0


def test_library_maths_is_assumed_whatever_its_parameter_says(timed):
    published = with_status(swsim.load_machine("sw26010"), "published")
    result = timed(".rept 10; lib.exp $1, $1; .endr", machine=published)
    assert assumed_cycles(result) == 10 * 89  # Each also issues for a cycle.


@pytest.mark.parametrize(
    ("changes", "cycles"),
    [
        ({"cpe__chained_flop_cycles": 9}, 9 * 8),
        ({"cpe__taken_branch_cycles": 3}, 3),
        ({"cpe__issue_width": 1}, 9 * 7 + 1 + RETURN_CYCLES),
        ({"cpe__divide_cycles": 9}, 0),
    ],
)
def test_the_cycles_of_a_changed_parameter_are_assumed(timed, changes, cycles):
    assert assumed_cycles(timed(".rept 10; vmad $1, $2, $3, $1; .endr", **changes)) == cycles


def test_all_of_the_mpe_is_assumed(tmp_path):
    text = ".globl kernel; kernel: .rept 600; vmad $1, $2, $3, $1; .endr; ret"
    published = with_status(swsim.load_machine("sw26010"), "published")
    result = swsim.run(assembly_program(tmp_path, text), machine=published)
    kernel_cycles = 599 * 7 + RETURN_CYCLES
    assert result.spawns[0].cycles == kernel_cycles
    assert assumed_cycles(result) == result.cycles.total - kernel_cycles - 35_000 > 0


def test_counters(timed):
    result = timed(
        "mov 10, $9",
        "1: vmad $1, $2, $3, $4; fmuld $1, $2, $5; vldd $6, 256($31); stl $6, far",
        "subl $9, 1, $9; bgt $9, 1b",
        "vldr $7, 256($31); putc $7, 8; synr 1",
    )
    assert {name: count for name, count in result.counters.items() if count} == {
        "cpe_instructions": 1 + 60 + 3 + 2,  # The last two are the ret, and what it returns to.
        "cpe_flops": 10 * (8 + 1),
        "ldm_accesses": 11,
        "word_accesses": 11,
        "float_operations": 10 * (4 + 1),
        "direct_accesses": 10,
        "memory_transactions": 10,
        "row_packets": 1,
        "col_packets": 1,
        "barrier_arrivals": 1,
    }
    (loop,) = result.profile.loops
    assert (loop.line, loop.last_line, loop.instructions, loop.direct_accesses) == (4, 5, 60, 10)
