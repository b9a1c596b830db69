"""The model against the real chip, and what-ifs that must move its curves."""

import re
import subprocess
import sys
import tomllib
from functools import cache
from pathlib import Path

import pytest

import swsim
from commands import command, json_of
from helpers import small_machine
from swsim.benchmarks.memory import dma_gb_per_s, stream_gb_per_s
from swsim.benchmarks.messages import mpi_gb_per_s, mpi_latency_us
from swsim.benchmarks.registers import regbus_gb_per_s, regbus_latency_cycles
from swsim.benchmarks.series import SERIES
from swsim.benchmarks.validation import compare
from swsim.machine.loading import MODELS

ROOT = Path(__file__).parents[2]
DOCS = (ROOT / "docs" / "validation.md").read_text(encoding="utf-8")
SW26010 = swsim.load_machine()


@cache
def compared(name):
    return compare(SW26010, SERIES[name])


# None is marked slow, however long it takes: CI must hold every series to its published error.
@pytest.mark.parametrize("name", SERIES)
def test_each_series_meets_its_target_and_is_as_the_docs_say(name):
    series = compared(name)
    assert series.target is None or series.mean_error <= series.target
    row = f"| `{name}` | {series.points} | {series.mean_error:.1%} | {series.worst_error:.1%} |"
    assert row in DOCS


def test_every_series_in_the_docs_is_run():
    assert sorted(re.findall(r"^\| `(\w+)` \| \d+ \|", DOCS, re.MULTILINE)) == sorted(SERIES)


def test_mpi_bandwidth_on_supernodes_of_four_chips_which_share_links_as_256_do():
    small = swsim.load_machine(set={"network.chips_per_supernode": 4})
    assert compare(small, SERIES["mpi_bandwidth"]).mean_error < 0.1


def test_the_targets():
    targets = {name: series.target for name, series in SERIES.items() if series.target is not None}
    within_a_tenth = ("dma_contiguous", "dma_strided", "stream", "mpi_bandwidth", "mpi_latency")
    assert targets == dict.fromkeys(within_a_tenth, 0.1) | {
        "regbus_latency": 0,
        "regbus_throughput": 0.05,
    }


def test_every_shipped_measurement_is_compared():
    cells = {"dma_contiguous": 70, "dma_strided": 100, "dma_sawtooth": 64, "mpi_bandwidth": 52}
    counts = {name: len(list(series.measurements())) for name, series in SERIES.items()}
    assert cells.items() <= counts.items()
    assert counts["stream"] + counts["stream_small_chunks"] == 40
    assert {path.stem for path in (MODELS / "measurements").glob("*.csv")} - {"regbus"} <= set(
        SERIES
    )


def test_stream_rises_with_the_chunk_and_stays_below_plain_dma():
    chunks = [2048, 3072, 4096, 8192, 12288, 24576]
    copy, add = ([stream_gb_per_s(SW26010, name, n) for n in chunks] for name in ("copy", "add"))
    assert (copy, add) == (sorted(copy), sorted(add))
    for chunk, copy_rate, add_rate in zip(chunks, copy, add, strict=True):
        assert copy_rate < add_rate < dma_gb_per_s(SW26010, "get", chunk, 64)


def test_only_free_running_cpes_hide_compute_behind_dma():
    ratios = {(value.curve, value.bytes): value.simulated for value in compared("overlap").values}
    for size in {size for _, size in ratios}:
        assert 1 < ratios["free_running", size] < 1.2
        assert ratios["with_sync", size] > 1.4 * ratios["free_running", size]
        assert ratios["with_regcomm", size] == pytest.approx(ratios["with_sync", size], rel=0.05)


def test_a_partly_used_transaction_costs_in_full():
    whole, over = (dma_gb_per_s(SW26010, "get", 10 * n, 64, block_bytes=n) for n in (256, 288))
    assert over / whole == pytest.approx(288 / 384, rel=0.05)


def test_benchmarks_by_hand_on_the_test_machine():
    machine = small_machine()  # At 1 GHz, a byte a cycle is 1 GB/s.
    # A command of 10, a start-up of 100, and 1,024 bytes over a link of 8.
    assert dma_gb_per_s(machine, "get", 1024, 1) == pytest.approx(1024 / 238)
    assert regbus_latency_cycles(machine, broadcast=False) == machine.regbus.latency_cycles


@pytest.mark.parametrize(
    ("key", "benchmark", "ratio"),
    [
        ("dma.command_cycles", lambda m: dma_gb_per_s(m, "get", 128, 64), 0.5),
        ("dma.block_cycles", lambda m: dma_gb_per_s(m, "get", 32768, 8, block_bytes=8), 0.5),
        ("dma.bus_bytes_per_cycle", lambda m: dma_gb_per_s(m, "get", 16384, 32), 1.85),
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


def test_the_bench_commands():
    dma = json_of(
        "swsim", "bench", "dma", "--op", "put", "--bytes", "4KB", "--cpes", 3, "--block", 16
    )
    assert dma == {"gb_per_s": dma_gb_per_s(SW26010, "put", 4096, 3, 16)}
    stream = json_of("swsim", "bench", "stream", "--kernel", "copy", "--chunk", 4096)
    assert stream == {"gb_per_s": stream_gb_per_s(SW26010, "copy", 4096)}
    mpi = json_of("swsim", "bench", "mpi", "--bytes", 100)
    assert mpi == {
        "gb_per_s": mpi_gb_per_s(SW26010, 100),
        "latency_us": mpi_latency_us(SW26010, 100),
    }
    assert json_of("swsim", "bench", "regbus", "--broadcast")["latency_cycles"] == 14


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("dma --bytes 130", "a multiple of 4"),
        ("dma --bytes 1MB", "to 65,536"),
        ("dma --cpes 65", "from 1 to 64"),
        ("stream --chunk lots", "chunk = lots"),
    ],
)
def test_a_benchmark_that_cannot_run_is_refused(arguments, message):
    assert message in command("swsim", "bench", *arguments.split(), status=2).stderr
