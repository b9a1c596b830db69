"""Studies say what they varied in vain, and why a wider vector is slower."""

import json
import pickle
from pathlib import Path

import numpy as np
import pytest

import swsim
from helpers import PACKET, small_machine
from swsim.machine.description import PARAMETERS
from swsim.machine.recording import Reads, recording
from swsim.reports.studies.tables import study_text
from swsim.studies import runner

SMALL = small_machine(rows=1, cols=3)

PROGRAM = """\
import swsim

async def kernel(cpe, sins=0, spare=0):
    await cpe.compute(ops=swsim.Ops(flops=10, sins=sins))
    await (cpe.get_row() if cpe.col else cpe.broadcast_row(bytes(32)))
"""
HOST = """\
#include <athread.h>
#include <math.h>
extern SLAVE_FUN(work)();
volatile double x = 2;
int main(int count, char **words) {
    if (count > 5) x = sin(x);
    athread_init(); athread_spawn(work, 0); athread_join();
    return 0;
}
"""
SLAVE = """\
#include <slave.h>
__thread_local volatile double y = 3;
void work(void *none) { y = y / (y + 1); }
"""


@pytest.fixture
def program(tmp_path):
    (tmp_path / "program.py").write_text(PROGRAM)
    return tmp_path / "program.py"


@pytest.fixture
def c_program(tmp_path):
    (tmp_path / "host.c").write_text(HOST)
    (tmp_path / "slave.c").write_text(SLAVE)
    return swsim.CProgram(tmp_path / "host.c", tmp_path / "slave.c")


def other_value(machine, key, factor):
    """So many times the machine's, or twice it if that is more than the parameter may be."""
    value = machine[key]
    if isinstance(value, bool):
        return not value
    try:
        return swsim.load_machine(machine, set={key: factor * value or 9})[key]
    except swsim.InputError:
        return 2 * value


def unread(program, machine=SMALL, **options):
    """Checks that no key which it gives changes a cycle, even with all of them changed at once."""
    reads = Reads()
    cycles = swsim.run(program, machine=recording(machine, reads), **options).cycles
    for factor in (2, 8):
        changes = {key: other_value(machine, key, factor) for key in reads.unused}
        changed = swsim.run(program, machine=machine, set=changes, **options).cycles
        assert (changed.total, changed.by_cause) == (cycles.total, cycles.by_cause)
    return set(reads.unused)


def test_hardware_that_is_built_and_not_used_reads_nothing():
    async def kernel(cpe):
        await cpe.dma_get(np.zeros(64), cpe.ldm.alloc(64))
        if cpe.id < 2:
            await (cpe.get_row() if cpe.id else cpe.put_row(PACKET, 1))

    keys = unread(kernel)
    assert keys >= {"regbus.broadcast_latency_cycles", "memory.turnaround_cycles"}
    assert keys >= {"dma.broadcast_bytes_per_cycle", "barrier.cycles", "network.send_cycles"}
    assert not keys & {"regbus.latency_cycles", "dma.startup_cycles", "memory.gb_per_s"}


@pytest.mark.parametrize(
    ("distance", "used"),
    [(1, {"on_chip_latency_ns"}), (2, {"latency_ns"}), (4, {"latency_ns", "supernode_hop_ns"})],
)
def test_even_an_empty_message_reads_the_flight_that_it_takes(distance, used):
    async def main(mpe):
        await mpe.send(b"", mpe.id ^ distance)
        await mpe.receive()

    flights, keys = (
        {"on_chip_latency_ns", "latency_ns", "supernode_hop_ns"},
        unread(main, core_groups=8),
    )
    assert {name for name in flights if f"network.{name}" not in keys} == used


def test_c_reads_the_prices_of_the_instructions_that_run(c_program):
    keys = unread(c_program)
    assert keys >= {"mpe.sin_cycles", "cpe.flop_cycles", "cpe.sqrt_cycles", "cpe.vector_bytes"}
    assert keys >= {"dma.startup_cycles", "regbus.latency_cycles", "memory.store_cycles"}
    assert not keys & {"memory.load_cycles", "memory.gb_per_s"}  # The MPE's caches miss.
    assert not keys & {"cpe.divide_cycles", "cpe.chained_flop_cycles", "cpe.issue_width"}


@pytest.mark.thorough
@pytest.mark.parametrize("trace", [False, True])
@pytest.mark.parametrize("name", ["every_cost.c", "shared_memory.c"])
def test_what_c_never_read_changes_no_cycle(name, trace):
    file = Path(__file__).parents[1] / "data" / "c_programs" / name
    machine = small_machine(changes={"memory.bytes": "1GB"})
    assert "network.send_cycles" in unread(swsim.CProgram(file, file), machine, trace=trace)


def test_c_that_asks_for_the_width_has_read_it(c_program, tmp_path):
    options = {"machine": SMALL, "vary": {"cpe.vector_bytes": [32, 512]}, "threads": 1}
    assert swsim.sweep(c_program, **options).unread == ["cpe.vector_bytes"]
    (tmp_path / "slave.c").write_text(f"{SLAVE}#if SWSIM_VECTOR_BYTES > 1024\n#error\n#endif\n")
    sweep = swsim.sweep(c_program, **options)
    assert (sweep.unread, sweep.no_effect) == ([], ["cpe.vector_bytes"])


def test_what_a_program_reads_for_itself_counts():
    async def kernel(cpe):
        await cpe.compute(100 if cpe.machine.dma.startup_cycles > 1000 else 1)

    sweep = swsim.sweep(kernel, machine=SMALL, vary={"dma.startup_cycles": [1, 2]})
    assert (sweep.unread, sweep.no_effect) == ([], ["dma.startup_cycles"])
    assert "No value of dma.startup_cycles changed any cycle" in sweep.findings[0]


@pytest.mark.parametrize(
    "look", [repr, hash, dict, pickle.dumps, SMALL.__eq__, lambda machine: machine.model_dump()]
)
def test_a_program_cannot_tell_that_its_machine_records(look):
    reads = Reads()
    machine = recording(SMALL, reads)
    if look is pickle.dumps:
        assert pickle.loads(look(machine)) == SMALL
    else:
        assert look(machine) == look(SMALL)
    assert reads.used == set(PARAMETERS)


@pytest.mark.thorough
def test_a_grid_by_point_on_workers_and_from_the_journal(program, tmp_path, monkeypatch):
    monkeypatch.setattr(runner, "_WORTH_WORKERS_SECONDS", 0)
    sin, latency = "machine.cpe.sin_cycles", "regbus.latency_cycles"
    vary = {"program.sins": [0, 1], sin: [5, 50], latency: [5, 50], "program.spare": [1, 2]}
    options = {"machine": SMALL, "vary": vary, "out": tmp_path / "out"}
    sweep = swsim.sweep(program, threads=2, **options)
    stored = json.loads((tmp_path / "out" / "sweep.json").read_text())
    assert (stored["unread"], stored["no_effect"]) == ([latency], ["program.spare"])
    assert [point["unread"] for point in stored["points"]] == [[sin, latency]] * 8 + [[latency]] * 8
    assert f"In 8 of 16 runs, the program never read {sin}." in sweep.findings
    assert study_text(sweep, "csv").count("never read: cpe.sin_cycles") == 8
    monkeypatch.setattr(runner, "_run_batch", None)
    assert swsim.sweep(program, resume=True, **options).to_json() == sweep.to_json()


def test_a_sensitivity_tells_never_read_from_no_effect(program):
    study = swsim.sensitivity(program, machine=SMALL, threads=1)
    effects = {effect.key: (effect.unread, effect.effect > 0) for effect in study.parameters}
    assert effects["cpe.sin_cycles"] == effects["cpe.vector_bytes"] == (True, False)
    assert effects["regbus.send_slots"] == (False, False)
    assert effects["cpe.flop_cycles"] == (False, True)
    assert any("never read" in each and "dma.*" in each for each in study.findings)


def test_a_program_that_is_slower_or_too_large_on_a_wider_vector():
    async def kernel(cpe):
        await cpe.compute(cpe.machine.cpe.vector_bytes)
        for _ in range(9):
            cpe.ldm.alloc(1)

    machine = small_machine(changes={"cpe.ldm_bytes": 8192})
    sweep = swsim.sweep(kernel, machine=machine, vary={"cpe.vector_bytes": ["1KB", 64, 32]})
    too_large, slower = (each for each in sweep.findings if "wider vector" in each)
    assert "does not fit at cpe.vector_bytes = 1024" in too_large
    assert "= 64, by 32 cycles" in slower
    assert "compute for 32 more cycles" in slower
