"""HPGA's utilisation, the parameters that it never reads, and its losses on wider vectors."""

import pytest

import hpga
from helpers import FOUR_CPES
from swsim.machine.timing_cache import known_costs
from swsim.records.studies import Point
from swsim.studies.wider_vectors import slower_with_wider_vectors

SMALL = {"machine": FOUR_CPES, "dim": 10, "generations": 3}


def test_the_network_and_the_buses_by_hand():
    changes = {"machine.network.on_chip_gb_per_s": 1.45}  # A byte a cycle.
    result = hpga.run(islands=2, set=changes, **SMALL)
    busy = {name: round(share * result.cycles.total) for name, share in result.utilisation.items()}
    # Island 0 gets 3 migrants of 10 x 18 bytes and an aligned double, and then 11 doubles, padded.
    assert busy["network_on_chip"] == 3 * 192 + 96
    assert busy["dma_command_server"] == result.counters["dma_commands"] / 2 * 24
    assert "network_port" not in busy
    assert result.limit.key == "network.send_cycles"


@pytest.mark.thorough
def test_both_engines_and_a_warm_cache_agree_on_what_was_never_read():
    keys = ["cpe.sqrt_cycles", "cpe.divide_cycles", "network.latency_ns", "dma.startup_cycles"]
    vary = {"+".join(f"machine.{key}" for key in keys): [50, 60], "problem": "cec2013:1,cec2013:11"}
    known_costs.cache_clear()
    for engine in ("fast", "fast", "packet"):
        sweep = hpga.sweep(islands=2, engine=engine, vary=vary, threads=1, **SMALL)
        assert sweep.unread == ["machine.network.latency_ns"]
        assert ["machine.cpe.sqrt_cycles" in p.unread for p in sweep.points] == [True, False] * 2


@pytest.mark.thorough
def test_vectors_past_the_routines_width_take_no_room_from_the_tiles():
    settings = SMALL | {"problem": "cec2013:12", "dim": 100, "islands": 1, "generations": 1}
    sweep = hpga.sweep(vary={"machine.cpe.vector_bytes": [64, 1024]}, **settings)
    narrow, wide = (point.result for point in sweep.points)
    assert wide.cycles.total == narrow.cycles.total
    assert wide.ldm_bytes["matrix tiles"] == narrow.ldm_bytes["matrix tiles"]


def test_a_wider_vector_that_leaves_smaller_tiles_says_so():
    settings = SMALL | {"problem": "cec2013:12", "dim": 100, "islands": 1, "generations": 1}
    runs = [hpga.run(set={"machine.cpe.ldm_bytes": size}, **settings) for size in ("64KB", "44KB")]
    key = "machine.cpe.vector_bytes"
    points = [
        Point(set={key: width}, result=run) for width, run in zip((32, 64), runs, strict=True)
    ]
    (finding,) = slower_with_wider_vectors(points, [key])
    assert "less room for the matrix tiles, and dma_commands go" in finding
