"""Energy and area against hand calculations, with the prices of models/sw26010.toml."""

import math
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings, strategies as st

import hpga
import swsim
from helpers import PACKET
from swsim.machine.area import chip_mm2

ON_CHIP = 2.25e-12 / 0.9
"""Joules at the wall for a picojoule on the chip."""
TWO = {"mesh.rows": 1, "mesh.cols": 2}


def exactly(joules):
    return pytest.approx(joules, rel=1e-9, abs=0)


async def nothing(cpe):
    pass


def test_an_idle_core_group_draws_a_quarter_of_a_nodes_standing_power():
    result = swsim.run(nothing)
    assert result.energy.watts == exactly((75 + 25 + 10) / 4 / 0.9)
    ends = [(watts + 35) / 4 / 0.9 * result.simulated_seconds for watts in (40, 110)]
    assert list(result.energy.range) == exactly(ends)
    # All but the DRAM's own 25 W: the chip's, the network's, and the loss in the supplies.
    assert result.energy.assumed_share == exactly(1 - 25 / (110 / 0.9))


def test_counted_work():
    async def kernel(cpe):
        with cpe.phase("sums"):
            await cpe.compute(ops=swsim.Ops(vector_flops=400, int_ops=30, accesses=7))
        with cpe.phase("guess"):
            await cpe.compute(cycles=1000)

    energy = swsim.run(kernel, set=TWO | {"cpe.ldm_bytes": "256KB"}).energy
    parts = energy.by_component
    assert parts["float"] == exactly(2 * 400 * 51.5 * ON_CHIP)
    assert parts["instructions"] == exactly(2 * (100 + 30 + 7) * 20 * ON_CHIP)
    assert parts["ldm"] == exactly(2 * 7 * 40 * ON_CHIP)
    assert parts["stated_cycles"] == exactly(2 * 1000 * 71.5 * ON_CHIP) == energy.by_phase["guess"]
    assert sum(parts.values()) == exactly(energy.joules)
    assert sum(energy.by_phase.values()) + parts["standing"] == exactly(energy.joules)


def test_a_packet_pays_for_the_places_that_it_spans():
    async def kernel(cpe):
        if cpe.id == 0:
            await cpe.put_row(PACKET, 5)
        if cpe.id == 5:
            await cpe.get_row()
        if cpe.col == 2:
            await (cpe.broadcast_col(PACKET) if cpe.row == 3 else cpe.get_col())

    energy = swsim.run(kernel).energy
    assert energy.by_component["register_buses"] == exactly((5 + 7) * 25.6 * 1.2 * ON_CHIP)


def test_dram_is_paid_in_whole_transactions():
    async def kernel(cpe, memory):
        if cpe.id == 0:
            await cpe.dma_get(memory[:, :4], cpe.ldm.alloc((10, 4)))

    async def main(mpe):
        await mpe.spawn(kernel, mpe.alloc((10, 128)))
        await mpe.join()

    parts = swsim.run(main, set=TWO).energy.by_component
    assert parts["dram"] == exactly(10 * 128 * 8 * 47e-12 / 0.9)
    assert parts["transfers"] == exactly(320 * 8 * ON_CHIP)
    assert parts["ldm"] == exactly(10 * 20 * ON_CHIP)


def test_assembly_is_priced_by_its_instructions_and_lanes(tmp_path):
    def parts(count):
        body = '__asm__ volatile("vmad $1, $1, $1, $1" ::: "$1");' * count
        source = tmp_path / f"madds{count}.c"
        source.write_text(f"void madds(void) {{ {body} }}")
        routines = swsim.compile(source)

        async def kernel(cpe):
            await cpe.call(routines.madds)

        return swsim.run(kernel, set=TWO).energy.by_component

    few, many = parts(10), parts(110)
    assert many["float"] - few["float"] == exactly(2 * 100 * 4 * 51.5 * ON_CHIP)
    assert many["instructions"] - few["instructions"] == exactly(2 * 100 * 20 * ON_CHIP)


@pytest.mark.thorough
def test_a_traced_c_program_has_the_same_energy():
    folder = Path(__file__).parents[2] / "examples" / "workloads" / "gemm"
    program = swsim.CProgram(folder / "host.c", folder / "slave.c", {"M": 32, "N": 32, "K": 32})
    small = {"mesh.rows": 2, "mesh.cols": 3}
    plain, traced = (swsim.run(program, set=small, trace=trace) for trace in (False, True))
    assert plain.energy == traced.energy
    assert plain.counters["float_operations"] >= 32**3
    assert plain.counters["bus_spans"] > 0


@pytest.mark.thorough
@pytest.mark.parametrize(
    "changes",
    [{"problem": "cec2013:12"}, {"algorithm": "master-slave"}, {"algorithm": "mpe-only"}],
    ids=str,
)
def test_hpgas_engines_give_the_same_energy(changes):
    run = {"dim": 10, "islands": 3, "generations": 3, **changes}
    run["set"] = {"machine.mesh.rows": 2, "machine.mesh.cols": 3, "mutation.rate": 0.3}
    fast, packet = (hpga.run(engine=engine, **run).energy for engine in ("fast", "packet"))
    assert fast == packet
    assert fast.core_groups == 3
    assert "messages" in fast.not_priced
    assert sum(fast.by_phase.values()) + fast.by_component["standing"] == exactly(fast.joules)


@pytest.mark.parametrize(
    ("changes", "added_mm2"),
    [
        ({}, 0),
        ({"cpe.ldm_bytes": "256KB"}, 256 * 3 * 0.088),
        ({"mesh.cols": 10}, 64 * 1.37),
        ({"cpe.vector_bytes": 64}, 256 * 4 * 0.039),
        ({"regbus.receive_slots": 16}, 256 * 2 * 10 * 0.0008),
        ({"mesh.rows": 4, "cpe.ldm_bytes": "128KB"}, 128 * 0.088 - 128 * 1.37),
        ({"clock_hz": 3e9}, 0),
    ],
    ids=str,
)
def test_area_is_a_change_from_the_real_die(changes, added_mm2):
    assert chip_mm2(swsim.load_machine(set=changes)) == pytest.approx(500 + added_mm2)


@settings(max_examples=20, derandomize=True)
@given(st.integers(1, 3), st.integers(0, 500), st.sampled_from([16, 64, 512]), st.integers(1, 5))
def test_the_parts_sum_and_the_range_holds_the_total(cols, work, ldm_kb, core_groups):
    async def kernel(cpe):
        await cpe.compute(ops=swsim.Ops(flops=work, sins=work // 7))
        await cpe.dma_put(cpe.ldm.alloc(1 + work), np.zeros(1 + work))

    changes = {"mesh.rows": 1, "mesh.cols": cols, "cpe.ldm_bytes": 1024 * ldm_kb}
    energy = swsim.run(kernel, set=changes, core_groups=core_groups).energy
    assert math.fsum(energy.by_component.values()) == exactly(energy.joules)
    assert 0 < energy.range[0] < energy.joules < energy.range[1]
    assert 0 < energy.assumed_share < 1


def test_the_report_says_not_priced_and_never_zero():
    async def kernel(cpe):
        await cpe.compute(100)
        await cpe.sync()

    tables = {table.title: table.rows for table in swsim.report(swsim.run(kernel)).tables}
    joules = {row[0]: row[1] for row in tables["Energy by component"]}
    assert list(joules) == ["stated_cycles", "standing", "barriers"]
    assert joules["barriers"] == "not priced"
    assert [row[0] for row in tables["Energy by phase"]] == ["unnamed", "(standing)"]


def test_a_result_of_the_first_release_has_no_energy_and_says_so():
    release = Path(__file__).parents[1] / "data" / "release_1"
    folder = next(path.parent for path in sorted(release.rglob("history.csv")))
    assert hpga.load(folder).energy is None
    with pytest.raises(swsim.InputError, match="counted no energy"):
        hpga.compare(folder, folder, metric="energy")
