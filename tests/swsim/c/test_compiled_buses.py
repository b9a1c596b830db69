"""The buses and direct accesses exist in Python and compiled. They must agree to the cycle.

For a longer run: SWSIM_SEEDS=5000 pytest tests/swsim/c/test_compiled_buses.py
"""

import os
import random
import re
from collections import Counter, defaultdict

import pytest

import swsim
from bus_programs import bus_program
from c_helpers import assembly_program
from swsim.records.events import Span
from swsim.records.faults import Deadlock

# In the last three, a packet that is put ahead of the clock follows one that has just left.
SEEDS = sorted({*range(int(os.environ.get("SWSIM_SEEDS", "90"))), 1081, 1494, 2383})
# Python has other names for these.
IN_PYTHON = {"dependence": "compute", "branch": "compute", "direct_access": "dma_wait"}
OF_INSTRUCTIONS = ("cpe_instructions", "cpe_flops", "ldm_accesses")


def outcome(program, machine, **options):
    try:
        return swsim.run(program, machine=machine, **options)
    except Deadlock as deadlock:
        return deadlock


def mixed_run(case, path, in_python):
    routines = swsim.compile(path)

    async def kernel(cpe):
        await (case.in_python(cpe) if cpe.id in in_python else cpe.call(routines.kernel))

    return outcome(kernel, case.machine)


def assumed_cycles(result):
    return round(result.cycles.assumed_share * result.cycles.total)


def busy_cycles(core, renamed):
    cycles = Counter()
    for cause, count in core.ledger.items():
        cycles[renamed.get(cause, cause)] += count
    del cycles["idle"]
    return +cycles


def check_spans(result, spans):
    assert result.critical_path.length == result.cycles.total
    by_core = defaultdict(list)
    for span in spans:
        by_core[span.core].append(span)
    for core in result.cores:
        own, by_cause = by_core[core.core_group, core.cpe], Counter()
        assert [0, *(span.end for span in own)] == [*(x.start for x in own), result.cycles.total]
        for span in own:
            by_cause[span.cause] += span.end - span.start
        assert +by_cause == +Counter(core.ledger)


def check_same_kernel(whole, mixed, in_python):
    """The whole program also has the MPE's instructions, all of which are assumed."""
    (spawn,) = whole.spawns
    assert mixed.cycles.total == spawn.cycles
    assert assumed_cycles(mixed) == assumed_cycles(whole) - (whole.cycles.total - spawn.cycles)
    for ours, theirs in zip(mixed.cores[1:], whole.cores[1:], strict=True):
        renamed = IN_PYTHON if ours.cpe in in_python else {}
        assert busy_cycles(ours, renamed) == busy_cycles(theirs, renamed)
        assert ours.packets_sent == theirs.packets_sent
    of_mpe = "mpe_instructions", "mpe_l1_misses", "mpe_l2_misses", "word_accesses"
    of_code = *OF_INSTRUCTIONS, "float_operations", "implied_instructions", "stated_cycles"
    left_out = dict.fromkeys((*of_mpe, *(of_code if in_python else ())))
    assert {**mixed.counters, **left_out} == {**whole.counters, **left_out}


def essence(deadlock, start):
    """Its cycle from the kernel's start, who waits, and the loop."""
    cycle, waiters = re.match(r"Deadlock at cycle ([\d,]+): (.*)", str(deadlock)).groups()
    return int(cycle.replace(",", "")) - start, waiters, deadlock.loop


@pytest.mark.thorough
@pytest.mark.parametrize("seed", SEEDS)
def test_every_way_of_running_agrees(seed, tmp_path):
    case, events = bus_program(seed), []
    program = assembly_program(tmp_path, case.assembly)
    compiled = outcome(program, case.machine)
    traced = outcome(program, case.machine, trace=True, observer=events.append)
    spans = [event for event in events if isinstance(event, Span)]
    if isinstance(compiled, Deadlock):
        assert str(traced) == str(compiled)
    else:
        for field in ("cycles", "cores", "counters", "spawns", "profile", "warnings"):
            assert getattr(traced, field) == getattr(compiled, field), field
        check_spans(traced, spans)

    able = [cpe for cpe in range(case.machine.mesh.size) if case.can_be_python(cpe)]
    some = random.Random(seed).sample(able, len(able) // 2)
    for in_python in {frozenset(), frozenset(some), frozenset(able)}:
        mixed = mixed_run(case, program.slave[0], in_python)
        if isinstance(compiled, Deadlock):
            start = min(x.start for x in spans if x.core.cpe is not None and x.cause != "idle")
            assert essence(mixed, 0) == essence(compiled, start)
        else:
            check_same_kernel(compiled, mixed, in_python)
