"""What the chip would hide: each fault with its core, cycle, file and line, traced or not."""

import re

import pytest

import swsim
from c_helpers import PROGRAMS, assembly_program, line_of, link_only_once
from swsim.records.events import CoreId, Site
from swsim.records.faults import (
    BadAccess,
    BadCall,
    BadDma,
    Deadlock,
    IllegalRoute,
    OverBudget,
    ProgramCrash,
    StackOverflow,
)

SOURCE = PROGRAMS / "faults.c"
MACHINE = {"mesh.rows": 2, "mesh.cols": 4, "memory.bytes": 2**22}
SLOW = {"cpe.taken_branch_cycles": 500, "mpe.taken_branch_cycles": 500}
"""Loops then pass many cycles in few instructions."""
CORES = {"mpe": CoreId(0, None), "cpe": CoreId(0, 5)}

ON_EITHER = {
    "null_read": (BadAccess, "a read of 4 bytes at 0xc, through a null pointer"),
    "null_write": (BadAccess, "a write of 8 bytes at 0x0, through a null pointer"),
    "null_call": (BadAccess, "a call to 0x0, a null pointer"),
    "wild_read": (BadAccess, "a read of 4 bytes at 0x123456789abc0, .* in main memory"),
    "wild_write": (BadAccess, "a write of 1 byte at 0xfffffffffffff000, .* in main memory"),
    "wild_call": (BadAccess, "a call to .*, where there is no code"),
    "far_write": (BadAccess, "in no variable and no block from malloc"),
    "constant": (BadAccess, "which is constant: it is in a string from"),
    "in_library": (BadAccess, "a read of 1 byte at 0x0, through a null pointer"),
    "after_free": (BadAccess, r"faults.c:\d+ \(100,000 bytes\), which has been freed"),
    "past_block": (BadAccess, "bytes past the end of the block from"),
    "quotient": (ProgramCrash, "divided by zero"),
    "leftover": (ProgramCrash, "divided by zero"),
    "assertion": (ProgramCrash, "the assertion `zero == 1` failed"),
    "aborted": (ProgramCrash, "the program aborted"),
    "recursion": (StackOverflow, r"the stack needs [\d,]+ bytes, and has"),
}
ON_A_CPE = {
    "past_ldm": (BadAccess, "past the end of the LDM at 0x10000"),
    "big_frame": (StackOverflow, "needs 64,7.. bytes, and has 64,1..: other data takes the rest"),
    "meets_heap": (StackOverflow, "needs 30,... bytes, and has 24,000: other data takes the rest"),
    "dma_past_ldm": (BadDma, "65,536 bytes at .* are not in the LDM"),
    "dma_swapped": (BadDma, "which of the two addresses comes first"),
    "dma_null": (BadDma, "this get of 64 bytes is at 0x0, which is a null pointer"),
    "dma_odd": (BadDma, "misaligned: the size is 6"),
    "dma_mode_7": (BadDma, "operation 1 and mode 7"),
    "far_reply": (BadDma, "the reply word is in main memory"),
    "put_past": (BadDma, "runs 4 bytes past the end of array"),
    "early_read": (BadDma, r"reads the buffer of a get .* began at .*/\* get"),
    "early_vector": (BadDma, "reads the buffer of a get"),
    "read_after_work": (BadDma, "reads the buffer of a get"),
    "early_write": (BadDma, r"writes to the buffer of a put .* began at .*/\* put"),
    "early_atomic": (BadDma, "writes to the buffer of a put"),
    "early_put": (BadDma, "puts the buffer of a get"),
    "to_itself": (IllegalRoute, "column 1 is this CPE itself"),
    "off_mesh": (IllegalRoute, "the mesh has rows 0 to 1, and no row 7"),
    "outside_mask": (BadCall, "this CPE is in column 1, but the barrier is of column 0"),
}
ON_THE_MPE = {
    "ldm_pointer": (BadAccess, "an address in an LDM.*h2ldm"),
    "no_cpe": (BadCall, "there are CPEs 0 to 7, and no CPE -1"),
    "spawn_twice": (BadCall, "still runs.*athread_join"),
    "spawn_own": (BadCall, "is not the address of a CPE's function"),
}
FAULTS = {("cpe", name): fault for name, fault in (ON_EITHER | ON_A_CPE).items()}
FAULTS |= {("mpe", name): fault for name, fault in (ON_EITHER | ON_THE_MPE).items()}

traced_or_not = pytest.mark.parametrize("trace", [False, True])


@pytest.fixture(autouse=True)
def _linked_once(monkeypatch):
    link_only_once(monkeypatch)


def run(side, name, changes=None, max_cycles=10**8, **options):
    program = swsim.CProgram(SOURCE, SOURCE, arguments=[side, name])
    return swsim.run(program, set=MACHINE | (changes or {}), max_cycles=max_cycles, **options)


def fault_of(kind, *arguments, **options):
    with pytest.raises(kind) as caught:
        run(*arguments, **options)
    return caught.value


def site_of(name):
    return Site(str(SOURCE), line_of(SOURCE, f"/* {name} */"))


@pytest.mark.parametrize(("side", "name"), FAULTS)
def test_a_fault_names_its_core_and_line(side, name):
    kind, message = FAULTS[side, name]
    fault, traced = (fault_of(kind, side, name, trace=trace) for trace in (False, True))
    assert (fault.core, fault.site) == (CORES[side], site_of(name))
    assert f" on {fault.core} at cycle {fault.cycle:,}: " in str(fault)
    assert re.search(message, str(fault), re.DOTALL)
    assert str(traced) == str(fault)


@traced_or_not
@pytest.mark.parametrize(
    ("line", "kind", "message"),
    [
        ("ldl $2, 0($1)", BadAccess, "through a null pointer"),
        ("stw $1, 65533($1)", BadAccess, "past the end of the LDM"),
        ("jmp $26, ($1)", BadAccess, "a call to 0x0"),
        ("ret ($1)", BadAccess, "a return to 0x0"),
        ("remw $1, 1 << 32, $2", ProgramCrash, "divided by zero"),
        ("ldi $sp, 255($1)", StackOverflow, "needs 65,281 bytes, and has 65,280 before the LDM"),
        ("ldi $sp, 65568($1)", StackOverflow, "past the stack's top"),
        ("putr $1, 0", IllegalRoute, "this CPE itself"),
        ("updt $1, 256($1)", BadCall, "updt's operation 0 is not supported"),
        ("dma $1, $1, $1", BadDma, "not in the LDM"),
        ("vfmov $1, $2; library nothing", BadCall, "serves no call nothing"),
        ("vfmov $1, $2", ProgramCrash, "after which there is no code"),
    ],
)
def test_a_fault_has_the_cycle_of_its_instruction(line, kind, message, trace, tmp_path):
    """100 chained additions end in cycle 700. The CPE starts when the healthy program's does."""
    start = ".globl kernel\nkernel: .rept 100; faddd $1, $1, $1; .endr\n"
    changes = {"mesh.rows": 1, "mesh.cols": 1}
    (spawn,) = swsim.run(assembly_program(tmp_path, start + "ret"), set=changes).spawns
    with pytest.raises(kind, match=message) as caught:
        swsim.run(assembly_program(tmp_path, start + line), set=changes, trace=trace)
    fault, place = caught.value, Site(str(tmp_path / "slave.s"), 3)
    assert (fault.core, fault.site) == (CoreId(0, 0), place)
    assert fault.cycle - spawn.start == 700


@pytest.mark.parametrize(
    ("name", "state"),
    [
        ("lost_reply", "in dma_wait: it spins on reply, which holds 1, and no DMA is under way"),
        ("lone_get", "in get_row: row receive buffer empty (0/6)"),
        ("lone_puts", "in put_row: row send buffer full (4/4)"),
        ("lone_barrier", "in sync: 1 of 8 at the array barrier"),
    ],
)
def test_a_deadlock_names_its_core_and_line(name, state):
    report, traced = (str(fault_of(Deadlock, "cpe", name, trace=x)) for x in (False, True))
    assert re.match(r"Deadlock at cycle [\d,]+: CPE 5 waits for ever", report)
    assert re.search(f"CPE 5 {re.escape(state)}.*\n +{re.escape(str(site_of(name)))}:", report)
    assert traced == report


@traced_or_not
@pytest.mark.parametrize(
    ("side", "name", "polled"),
    [
        ("cpe", "unset_flag", "a word"),
        ("mpe", "unset_flag", "a word"),
        ("mpe", "unset_word", "a word"),
        ("cpe", "lone_poll", "a register buffer"),
    ],
)
def test_polling_for_what_never_comes_is_a_deadlock(side, name, polled, trace):
    report = str(fault_of(Deadlock, side, name, SLOW, trace=trace))
    assert f"{CORES[side]} in a loop: it polls {polled} that no core will change" in report
    assert f"{site_of(name)}:" in report


@traced_or_not
@pytest.mark.parametrize("side", CORES)
@pytest.mark.parametrize("name", ["empty_loop", "counting_loop", "idle_loop"])
def test_an_endless_loop_is_found_with_no_budget(name, side, trace):
    fault = fault_of(ProgramCrash, side, name, SLOW, trace=trace)
    assert (fault.core, fault.site) == (CORES[side], site_of(name))
    assert "an endless loop" in fault.problem


@traced_or_not
@pytest.mark.parametrize("side", CORES)
@pytest.mark.parametrize("name", ["long_loop", "calling_loop"])
def test_a_budget_ends_a_loop_that_cannot_be_proved_endless(name, side, trace):
    report = str(fault_of(OverBudget, side, name, SLOW, max_cycles=2 * 10**6, trace=trace))
    assert "still runs after 2,000,000 cycles" in report
    assert re.search(f"{CORES[side]} in .*\n +{re.escape(str(site_of(name)))}:", report)


@pytest.mark.thorough
@traced_or_not
@pytest.mark.parametrize("name", ["slow_cpe", "slow_mpe", "sleeping_mpe", "server"])
def test_a_long_wait_that_ends_is_no_fault(name, trace):
    result = run("mpe", name, SLOW, trace=trace)
    assert result.exit_status == 0
    assert result.cycles.total > 1_500_000  # The watchdog has looked five times.


@traced_or_not
@pytest.mark.parametrize("name", ["read_late", "read_during_put", "unused_load"])
def test_a_harmless_use_of_a_buffer_is_no_fault(name, trace):
    result = run("cpe", name, trace=trace)
    assert (result.exit_status, result.warnings) == (0, [])


@traced_or_not
@pytest.mark.parametrize(
    ("name", "marker", "count", "message"),
    [
        ("prefetch", "prefetch", 3, "this get of 400 bytes runs 176 bytes past the end of array"),
        ("pending_put", "put", 1, "the kernel ended with this put still pending"),
    ],
)
def test_what_real_programs_do_is_a_warning(name, marker, count, message, trace):
    result = run("cpe", name, trace=trace)
    (warning,) = result.warnings
    assert (warning.core, warning.line, warning.count) == ("CPE 5", site_of(marker).line, count)
    assert warning.message.startswith(message)
    assert result.spawns[0].start < warning.cycle < result.cycles.total
    assert result.exit_status == 0
