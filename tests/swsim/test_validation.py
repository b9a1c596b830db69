"""The model against the real chip, and what-ifs that must move its curves."""

import json
import re
import shutil
import subprocess
import sys
import tomllib
from dataclasses import replace
from functools import cache
from itertools import islice
from pathlib import Path

import pytest

import swsim
from commands import command, json_of
from helpers import small_machine
from swkit.errors import InputError
from swsim.benchmarks import native
from swsim.benchmarks.gemm import gemm_gflops
from swsim.benchmarks.memory import (
    direct_triad_gb_per_s,
    dma_gb_per_s,
    stream_gb_per_s,
    strided_stream_gb_per_s,
    tile_gb_per_s,
)
from swsim.benchmarks.messages import mpi_gb_per_s, mpi_latency_us
from swsim.benchmarks.registers import regbus_gb_per_s, regbus_latency_cycles
from swsim.benchmarks.series import SERIES
from swsim.benchmarks.validation import compare
from swsim.machine.loading import MODELS
from swsim.records.validation import SeriesErrors

ROOT = Path(__file__).parents[2]
DOCS = (ROOT / "docs" / "validation.md").read_text(encoding="utf-8")
SW26010 = swsim.load_machine()


@cache
def compared(name):
    return compare(SW26010, SERIES[name])


# CI holds every other series to its published error, and a sample of the longest to its targets.
@pytest.mark.thorough
@pytest.mark.parametrize(
    "name",
    [
        pytest.param(n, marks=pytest.mark.slow) if n in ("stream_strided", "mpi_bandwidth") else n
        for n in SERIES
    ],
)
def test_each_series_meets_its_target_and_is_as_the_docs_say(name):
    series = compared(name)
    assert series.meets_targets
    row = f"| `{name}` | {series.points} | {series.mean_error:.1%} | {series.worst_error:.1%} |"
    assert row in DOCS


@pytest.mark.thorough
def test_a_sample_of_strided_stream_meets_its_targets():
    whole = SERIES["stream_strided"]
    sample = replace(whole, measurements=lambda: islice(whole.measurements(), 0, None, 7))
    assert compare(SW26010, sample).meets_targets


def test_a_series_misses_by_its_mean_or_by_its_worst_point():
    met = compared("mpi_latency")
    assert not met.model_copy(update={"target": 0.9 * met.mean_error}).meets_targets
    assert not met.model_copy(update={"worst_target": 0.9 * met.worst_error}).meets_targets


def test_a_series_that_was_stored_with_no_worst_target_opens():
    stored = json.loads(compared("mpi_latency").model_dump_json())
    del stored["worst_target"]
    assert SeriesErrors.model_validate(stored) == compared("mpi_latency")


def test_every_series_in_the_docs_is_run():
    assert sorted(re.findall(r"^\| `(\w+)` \| \d+ \|", DOCS, re.MULTILINE)) == sorted(SERIES)


@pytest.mark.thorough
def test_mpi_bandwidth_on_supernodes_of_four_chips_which_share_links_as_256_do():
    small = swsim.load_machine(set={"network.chips_per_supernode": 4})
    assert compare(small, SERIES["mpi_bandwidth"]).mean_error < 0.1


def test_the_targets():
    targets = {name: series.target for name, series in SERIES.items() if series.target is not None}
    within_a_tenth = ("dma_contiguous", "dma_strided", "mpi_bandwidth", "mpi_latency")
    assert targets == dict.fromkeys(within_a_tenth, 0.1) | {
        "dma_sawtooth": 0.05,
        "dma_swdnn_read": 0.08,
        "stream": 0.03,
        "stream_small_chunks": 0.15,
        "stream_strided": 0.05,
        "direct_access": 0.25,
        "regbus_latency": 0,
        "regbus_throughput": 0.05,
    }
    assert SERIES["stream_strided"].worst_target == 0.2


def test_every_shipped_measurement_is_compared():
    cells = {"dma_contiguous": 70, "dma_strided": 100, "stream_strided": 168, "mpi_bandwidth": 52}
    counts = {name: len(list(series.measurements())) for name, series in SERIES.items()}
    assert cells.items() <= counts.items()
    assert counts["stream"] + counts["stream_small_chunks"] == 40
    assert counts["dma_sawtooth"] + counts["dma_sawtooth_small_blocks"] == 64
    files = {path.stem for path in (MODELS / "measurements").glob("*.csv")}
    assert files - set(SERIES) == {"regbus", "direct_triad", "gemm_fit"}


def test_the_gemm_fit_has_its_published_cycles_for_a_step():
    points = [point for point in SERIES["gemm"].measurements() if point.curve == "C of 256 x 256"]
    depths = [point.size_bytes // 8 for point in points]
    cycles = [2 * 256**2 * k / p.measured * 1.45 for k, p in zip(depths, points, strict=True)]
    steps = 256**2 * (depths[1] - depths[0]) / 64 / 64  # 64 CPEs, and 64 multiply-adds a step
    assert (cycles[1] - cycles[0]) / steps == pytest.approx(22.9, abs=0.05)


def test_stream_rises_with_the_chunk_and_stays_below_plain_dma():
    rates = {(value.curve, value.bytes): value.simulated for value in compared("stream").values}
    chunks = sorted({chunk for _, chunk in rates})
    copy, add = ([rates[name, chunk] for chunk in chunks] for name in ("copy", "add"))
    assert (copy, add) == (sorted(copy), sorted(add))
    for chunk, copy_rate, add_rate in zip(chunks, copy, add, strict=True):
        assert copy_rate < add_rate < dma_gb_per_s(SW26010, "get", chunk, 64)


@pytest.mark.thorough
def test_two_short_runs_give_the_rate_of_the_whole():
    chunk, turns = 2048, 200
    job = 3, chunk, chunk, 0, chunk, 64 * chunk, 112
    (cycles,) = native.work_cycles(SW26010, "stream", job, [turns])
    whole = 3 * chunk * 64 * turns / (cycles + SW26010.mpe.spawn_join_cycles) * 1.45
    assert stream_gb_per_s(SW26010, "triad", chunk) == pytest.approx(whole, rel=0.012)


@pytest.mark.thorough
@pytest.mark.parametrize(
    ("file", "right", "wrong", "benchmark"),
    [
        ("stream/slave.c", "+= SCALAR", "-= SCALAR", lambda m: stream_gb_per_s(m, "triad", 64)),
        ("direct/slave.c", "+ SCALAR", "- SCALAR", direct_triad_gb_per_s),
        ("gemm/tile.S", "$11, $27, $22", "$11, $28, $22", lambda m: gemm_gflops(m, 4, 16, 2)),
    ],
)
def test_a_wrong_answer_gives_no_figure(file, right, wrong, benchmark, tmp_path, monkeypatch):
    programs = shutil.copytree(native.PROGRAMS, tmp_path / "programs")
    (programs / file).write_text((programs / file).read_text().replace(right, wrong))
    monkeypatch.setattr(native, "PROGRAMS", programs)
    with pytest.raises(RuntimeError, match="wrong answer"):
        benchmark(SW26010)


@pytest.mark.thorough
def test_the_benchmarks_on_an_odd_machine():
    odd = swsim.load_machine(set={"mesh.rows": 3, "mesh.cols": 5, "dma.alignment_bytes": 32})
    plain_dma = dma_gb_per_s(odd, "get", 16384, 15)
    assert 0 < direct_triad_gb_per_s(odd) < tile_gb_per_s(odd, 128, 8) <= plain_dma
    assert 0 < strided_stream_gb_per_s(odd, "add", 512, 32) < plain_dma
    # The two buffers fill the LDM.
    assert 0.9 * plain_dma < stream_gb_per_s(odd, "triad", 32768) < plain_dma
    assert 0.5 < gemm_gflops(odd, 8, 48, 33) / (9 * 8 * 1.45) < 16 / 21


@pytest.mark.parametrize(
    ("changes", "series", "message"),
    [
        ({"cpe.ldm_bytes": "16KB"}, "stream_strided", "24,576 bytes, which is more than the LDM"),
        ({"cpe.ldm_bytes": "1KB"}, "gemm", "more than the LDM"),
        ({"memory.bytes": "32MB"}, "stream_strided", "do not fit in main memory"),
    ],
)
def test_a_series_that_does_not_fit_is_refused(changes, series, message):
    with pytest.raises(InputError, match=f"cannot repeat {series}: .*{message}"):
        compare(swsim.load_machine(set=changes), SERIES[series])


def test_only_free_running_cpes_hide_compute_behind_dma():
    ratios = {(value.curve, value.bytes): value.simulated for value in compared("overlap").values}
    for size in {size for _, size in ratios}:
        assert 1 < ratios["free_running", size] < 1.2
        assert ratios["with_sync", size] > 1.4 * ratios["free_running", size]
        assert ratios["with_regcomm", size] == pytest.approx(ratios["with_sync", size], rel=0.05)


def test_a_partly_used_transaction_costs_in_full():
    whole, over = (tile_gb_per_s(SW26010, n, 2) for n in (256, 288))
    assert over / whole == pytest.approx(288 / 384, rel=0.05)


def test_benchmarks_by_hand_on_the_test_machine():
    machine = small_machine()  # At 1 GHz, a byte a cycle is 1 GB/s.
    cycles = [size / dma_gb_per_s(machine, "get", size, 1) for size in (1024, 2048)]
    # A command of 10, a start-up of 100, and 1,024 bytes over a link of 8; then the call itself.
    assert 238 < cycles[0] < 238 + 60
    assert cycles[1] - cycles[0] == pytest.approx(1024 / 8, abs=10)  # A poll takes some cycles.
    assert regbus_latency_cycles(machine, broadcast=False) == machine.regbus.latency_cycles


@pytest.mark.thorough
@pytest.mark.parametrize(
    ("key", "benchmark", "ratio"),
    [
        ("dma.same_line_cycles", lambda m: dma_gb_per_s(m, "get", 128, 64), 0.5),
        ("dma.command_cycles", lambda m: stream_gb_per_s(m, "triad", 8), 0.5),
        ("dma.block_cycles", lambda m: dma_gb_per_s(m, "get", 4096, 8, 8, 8184), 0.5),
        ("dma.bus_bytes_per_cycle", lambda m: dma_gb_per_s(m, "get", 16384, 16), 10.9 / 9.3),
        ("dma.bridge_bytes_per_cycle", lambda m: dma_gb_per_s(m, "get", 16384, 32), 18.6 / 10.9),
        ("cpe.taken_branch_cycles", lambda m: gemm_gflops(m, 4, 16, 256), 21 / 25),
        ("regbus.cycles_per_packet", lambda m: regbus_gb_per_s(m, broadcast=False), 0.5),
        ("network.port_gb_per_s", lambda m: mpi_gb_per_s(m, 2**24), 2),
        ("network.oversubscription", lambda m: mpi_gb_per_s(m, 2**22, across_supernodes=True), 0.5),
        ("network.copy_bytes_per_cycle", lambda m: mpi_latency_us(m, 4000), 0.69),
    ],
)
def test_doubling_a_parameter_moves_its_curve(key, benchmark, ratio):
    base = swsim.load_machine(set={"network.chips_per_supernode": 16})
    doubled = swsim.load_machine(base, set={key: 2 * base[key]})
    assert benchmark(doubled) / benchmark(base) == pytest.approx(ratio, rel=0.06)


@pytest.mark.slow
def test_the_fit_gives_the_shipped_values():
    script = [sys.executable, ROOT / "experiments" / "fit_machine.py", "--only", "network"]
    printed = subprocess.run(script, capture_output=True, text=True, check=True).stdout
    fitted = tomllib.loads(printed)["network"]
    assert len(fitted) == 7
    for name, entry in fitted.items():
        assert SW26010.provenance[f"network.{name}"].status == "fitted"
        assert entry["value"] == pytest.approx(SW26010[f"network.{name}"], rel=0.1)


@pytest.mark.thorough
def test_the_validate_command(tmp_path):
    printed = json_of("swsim", "validate", "mpi_latency", "regbus_latency", "--out", tmp_path)
    assert [(s["name"], s["points"], s["fitted"]) for s in printed["series"]] == [
        ("regbus_latency", 2, True),
        ("mpi_latency", 13, True),
    ]
    assert (tmp_path / "validation.png").read_bytes().startswith(b"\x89PNG")
    slower = command("swsim", "validate", "regbus_latency", "--set", "regbus.latency_cycles=20")
    assert "50.0%" in slower.stdout
    assert "MISSED" in slower.stdout
    assert "Did you mean 'stream'" in command("swsim", "validate", "steam", status=2).stderr


@pytest.mark.slow
def test_the_bench_commands():
    dma = json_of(
        "swsim", "bench", "dma", "--op", "put", "--bytes", "4KB", "--cpes", 3, "--block", 16
    )
    assert dma == {"gb_per_s": dma_gb_per_s(SW26010, "put", 4096, 3, 16)}
    apart = json_of("swsim", "bench", "dma", "--bytes", 256, "--block", 16, "--gap", "8KB")
    assert apart == {"gb_per_s": dma_gb_per_s(SW26010, "get", 256, 64, 16, 8192)}
    stream = json_of("swsim", "bench", "stream", "--kernel", "copy", "--chunk", 4096)
    assert stream == {"gb_per_s": stream_gb_per_s(SW26010, "copy", 4096)}
    mpi = json_of("swsim", "bench", "mpi", "--bytes", 100)
    assert mpi == {
        "gb_per_s": mpi_gb_per_s(SW26010, 100),
        "latency_us": mpi_latency_us(SW26010, 100),
    }
    assert json_of("swsim", "bench", "regbus", "--broadcast")["latency_cycles"] == 14


@pytest.mark.thorough
@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("dma --bytes 130", "a multiple of 4"),
        ("dma --bytes 1MB", "to 65,536"),
        ("dma --cpes 65", "from 1 to 64"),
        ("dma --gap 8", "give --block too"),
        ("dma --block 8 --gap 6", "gap = 6"),
        ("stream --chunk lots", "chunk = lots"),
    ],
)
def test_a_benchmark_that_cannot_run_is_refused(arguments, message):
    assert message in command("swsim", "bench", *arguments.split(), status=2).stderr
