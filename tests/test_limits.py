"""Every limit is stated and enforced, and no number that makes no sense gets in."""

import math
import re
from contextlib import suppress
from pathlib import Path

import networkx as nx
import pytest
from typer.testing import CliRunner

import hpga
import swsim
from helpers import FOUR_CPES
from hpga.cli.app import app as hpga_app
from hpga.operators.operator import MAX_TRAITS
from hpga.problems.bounds import MAX_VARIABLES
from hpga.problems.own.constant_data import MAX_DATA_BYTES
from hpga.settings import graphs, limits as run_limits
from hpga.settings.model import HostOptions, Settings
from hpga.settings.resolving import resolve
from swkit import limits as host_limits
from swkit.inputs.settings import dotted_fields
from swsim import InputError, load_machine
from swsim.api.checking import MAX_CHECKED_CPES, MAX_TRIES
from swsim.cli.app import app as swsim_app
from swsim.hardware.clock import MAX_RUN_CYCLES
from swsim.hardware.ldm import MAX_USABLE_BYTES
from swsim.machine import limits
from swsim.runtime.athread.trials import MAX_CALL_EFFORT
from swsim.runtime.python.packet import MAX_CPES

MIB = 2**20
NONSENSE = [math.nan, math.inf, -math.inf, -1]
MACHINE = load_machine()


async def kernel(cpe):
    await cpe.compute(1)


def test_the_table_states_the_limits_of_the_code():
    page = (Path(__file__).parent.parent / "docs" / "limits.md").read_text(encoding="utf-8")
    stated = re.findall(r"^\| (.*) \| ([\d,e]+) \|$", page, re.MULTILINE)
    in_code = {
        "mesh.rows": limits.MAX_MESH_SIDE,
        "CPEs": MAX_CPES,
        "Core groups": limits.MAX_CORE_GROUPS,
        "islands": run_limits.MAX_ISLANDS,
        "dim": MAX_VARIABLES,
        "population": run_limits.MAX_POPULATION,
        "generations": run_limits.MAX_GENERATIONS,
        "max_evaluations": run_limits.MAX_EVALUATIONS,
        "Traits": MAX_TRAITS,
        "Edges": run_limits.MAX_EDGES,
        "sweep": host_limits.MAX_POINTS,
        "swsim check": MAX_CHECKED_CPES,
        "tries": MAX_TRIES,
        "threads": host_limits.MAX_THREADS,
        "cost": limits.MAX_CYCLES,
        "run of HPGA": 9e18,
        "one run": MAX_RUN_CYCLES,
        "LDM": MAX_USABLE_BYTES / MIB,
        "run file": host_limits.MAX_FILE_BYTES / MIB,
        "constant data": MAX_DATA_BYTES / MIB,
        "objective in C": MAX_CALL_EFFORT,
        "file of C": limits.MAX_SOURCE_BYTES / MIB,
        "Instructions": limits.MAX_INSTRUCTIONS,
        ".macro": limits.MAX_MACRO_DEPTH,
        "clang": limits.MAX_COMPILE_SECONDS,
        "saved result": host_limits.MAX_STORED_BYTES / MIB,
        "extends": limits.MAX_EXTENDS,
        "nesting": host_limits.MAX_NESTING,
        "transfer": limits.MAX_BENCH_TRANSFER_BYTES / MIB,
        "message": limits.MAX_BENCH_MESSAGE_BYTES / MIB,
    }
    for (what, most), (word, limit) in zip(stated, in_code.items(), strict=True):
        assert word in what
        assert float(most.replace(",", "")) == limit, what


@pytest.mark.parametrize(
    ("key", "most"),
    [
        ("machine.mesh.cols", limits.MAX_MESH_SIDE),
        ("islands", run_limits.MAX_ISLANDS),
        ("dim", MAX_VARIABLES),
        ("population", run_limits.MAX_POPULATION),
        ("generations", run_limits.MAX_GENERATIONS),
        ("migration.every", run_limits.MAX_GENERATIONS),
        ("threads", host_limits.MAX_THREADS),
    ],
)
def test_a_setting_may_reach_its_limit_and_not_pass_it(key, most):
    resolve(None, {key: most})
    with pytest.raises(InputError, match=f"= {most + 1}: should be at most {most:,}"):
        resolve(None, {key: most + 1})


@pytest.mark.parametrize("topology", [[[0, 1]] * 101, nx.path_graph(52)])
def test_too_many_edges(topology, monkeypatch):
    monkeypatch.setattr(graphs, "MAX_EDGES", 100)
    with pytest.raises(InputError, match="at most 100 edges") as refusal:
        resolve(None, {"migration.topology": topology})
    assert len(str(refusal.value)) < 250


def test_a_huge_file_is_not_read(tmp_path):
    with (tmp_path / "huge").open("wb") as file:
        file.truncate(host_limits.MAX_FILE_BYTES + 1)
    for read in (resolve, load_machine, swsim.run, lambda p: hpga.run(problem=f"seismic:{p}")):
        with pytest.raises(InputError, match="huge is over the limit of 16 MiB"):
            read(tmp_path / "huge")


def test_a_chain_of_machines_may_reach_its_limit_and_not_pass_it(tmp_path):
    parent = "sw26010"
    for length in range(2, limits.MAX_EXTENDS + 2):
        (tmp_path / f"{length}.toml").write_text(f'extends = "{parent}"')
        parent = f"{length}.toml"
    assert load_machine(tmp_path / f"{limits.MAX_EXTENDS}.toml").mesh == MACHINE.mesh
    with pytest.raises(InputError, match="a chain of over 32 machine files"):
        load_machine(tmp_path / parent)


@pytest.mark.parametrize(
    "text", ["a = " + "[" * 5000, "a = " + "{a = " * 5000, "a." * 5000 + "a=1"]
)
def test_deep_nesting(tmp_path, text):
    (tmp_path / "run.toml").write_text(f"\n{text}")
    with pytest.raises(InputError, match="line 2: this nests too deeply"):
        resolve(tmp_path / "run.toml")


def test_cycles_that_would_overflow_are_refused():
    with pytest.raises(InputError, match="the limit is 1e"):
        hpga.minimize(sum, [(0, 1)], cost=1e15)


def test_no_numeric_setting_takes_nonsense():
    numeric = [
        key
        for key, field in [*dotted_fields(Settings), *dotted_fields(HostOptions)]
        if re.search(r"\b(int|float)\b", str(field.annotation)) and key != "migration.topology"
    ]
    assert {"seed", "max_wall", "rtm.order", "machine.clock_hz", "population"} <= set(numeric)
    taken = []
    for key in numeric:
        for value in [*NONSENSE, 0]:
            with suppress(InputError):
                resolve(None, {"machine": MACHINE, "out": "unused", key: str(value)})
                taken.append((key, value))
    assert [(key, value) for key, value in taken if value] == [("x0", -1), ("target", -1)]
    # Zero suits what may cost nothing or never happen, and no amount of anything.
    may_be_zero = r"generations|seed|target|.*(rate|probability|_cycles|\.cycles|_ns|table_bytes)"
    may_be_zero += r"|x0|machine\.memory\.open_lines"  # Then every put opens its line.
    may_be_zero += (
        r"|machine\.energy\.(.*(_pj.*|_watts)|scale)|machine\.area\.((ldm|lane|slot)_mm2|pitch_mm)"
    )
    assert [key for key, _ in taken if not re.fullmatch(may_be_zero, key)] == []


@pytest.mark.parametrize("value", [*NONSENSE, 0, 2.5, "many"])
def test_no_argument_takes_nonsense(value):
    vary = {"mesh.rows": [1]}
    calls = [
        ("core_groups", lambda: swsim.run(kernel, machine=MACHINE, core_groups=value)),
        ("repeats", lambda: swsim.sweep(kernel, machine=MACHINE, vary=vary, repeats=value)),
        ("threads", lambda: swsim.sweep(kernel, machine=MACHINE, vary=vary, threads=value)),
        ("core_groups", lambda: hpga.scaling("weak", [2, value])),
    ]
    if value not in (math.inf, 2.5):
        calls += [("max_cycles", lambda: swsim.sweep(kernel, vary=vary, max_cycles=value))]
    for name, call in calls:
        with pytest.raises(InputError, match=f"{name} = {value}: should be"):
            call()


@pytest.mark.parametrize(
    ("app", "words", "message"),
    [
        (swsim_app, "run PROGRAM --core-groups 1e6", "at most 262,144"),
        (swsim_app, "run PROGRAM --core-groups 1e5 --set mesh.rows=64 --set mesh.cols=64", "free"),
        (swsim_app, "view PROGRAM --text --core-group -1e0", "at least 0"),
        (swsim_app, "sweep PROGRAM --vary mesh.rows=1,2 --repeats 1e4", "20,000 runs"),
        (swsim_app, "sweep PROGRAM --vary mesh.rows=1,2 --threads 10_000", "at most 4,096"),
        (swsim_app, "bench dma --cpes 1e3", "cpes = 1000: sw26010 has from 1 to 64"),
        (swsim_app, "bench dma --bytes 64K", "as in 65536, 64KB or 64 KiB"),
        (swsim_app, "bench stream --chunk 1GB --set cpe.ldm_bytes=8GB", "to 1,048,576"),
        (hpga_app, "run --islands 1.000", "for thousands, write 1000"),
        (hpga_app, "scaling --core-groups 2,1e8", "at most 10,000,000"),
        (hpga_app, "compare a b --target nan", "should be a finite number"),
    ],
)
def test_flags_are_read_as_people_type_numbers(tmp_path, app, words, message):
    (tmp_path / "idle.py").write_text("async def kernel(cpe): pass")
    arguments = [str(tmp_path / "idle.py") if word == "PROGRAM" else word for word in words.split()]
    error = CliRunner().invoke(app, arguments).exception
    assert isinstance(error, InputError)
    assert message in str(error)


def test_text_that_looks_like_a_range_is_varied_as_text():
    async def label(cpe, text="a"):
        await cpe.compute(len(text))

    sweep = swsim.sweep(label, machine=FOUR_CPES, vary={"program.text": "1:3,007"}, threads=1)
    assert [point.result.settings.arguments["text"] for point in sweep.points] == ["1:3", "007"]
