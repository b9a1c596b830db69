"""Machine files and overrides."""

import tomllib

import numpy as np
import pytest

from helpers import small_machine
from swkit.inputs.settings import dotted_fields, flatten
from swsim import InputError, Machine, load_machine
from swsim.machine.description import PARAMETERS
from swsim.machine.loading import MODELS, built_in_machines

EXTENDS = 'extends = "sw26010"\n'


def test_every_field_is_a_parameter_with_a_unit_and_a_meaning():
    assert set(dict(dotted_fields(Machine))) - set(PARAMETERS) == {"name", "provenance"}
    assert all(parameter.unit and parameter.meaning for parameter in PARAMETERS.values())


@pytest.mark.parametrize("name", built_in_machines())
def test_built_in_machines_state_unit_status_and_source(name):
    given = flatten(tomllib.loads((MODELS / f"{name}.toml").read_text(encoding="utf-8")))
    assert not set(given) & set(PARAMETERS), "bare values"
    for key in (key for key in PARAMETERS if f"{key}.value" in given):
        assert all(given.get(f"{key}.{detail}") for detail in ("unit", "status", "source")), key
    assert load_machine(name.upper()).name == name


def test_files_extend_each_other_by_relative_path(tmp_path):
    (tmp_path / "sub").mkdir()
    (tmp_path / "base.toml").write_text(EXTENDS + "[mesh]\nrows = 3\ncols = 3")
    (tmp_path / "sub" / "wide.toml").write_text(
        'extends = "../base.toml"\nmesh.cols = { value = 5, status = "fitted", source = "me" }'
    )
    machine = load_machine(tmp_path / "sub" / "wide.toml")
    assert (machine.name, machine.mesh.rows, machine.mesh.cols) == ("wide", 3, 5)
    assert machine.dma == load_machine().dma
    assert [vars(machine.provenance[key]) for key in ("mesh.rows", "mesh.cols")] == [
        {"status": "assumed", "source": "base.toml"},
        {"status": "fitted", "source": "me"},
    ]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('extends = "mine.toml"', "in a loop"),
        ('extends = "sw2601"', "Did you mean 'sw26010'"),
        ("[mesh]\nrows = 2", 'extends = "sw26010"'),
        ("[mesh", "not valid TOML"),
        (EXTENDS + "format_version = 2", "Upgrade swsim"),
        (EXTENDS + "[regbus]\nlatency_cycle = 2", "Did you mean 'regbus.latency_cycles'"),
        (EXTENDS + "mesh = 4", "is a section"),
        (EXTENDS + "mesh.rows = 0", "mesh.rows = 0: should be greater than or equal to 1"),
        (EXTENDS + 'clock_hz = { value = 2, unit = "GHz" }', "in Hz, not in GHz"),
        (EXTENDS + 'clock_hz = { unit = "Hz" }', "has no value"),
        (EXTENDS + "clock_hz = { valeu = 2e9 }", "Did you mean 'value'"),
        (EXTENDS + 'clock_hz = { value = 2e9, status = "guess" }', "published, fitted or assumed"),
    ],
)
def test_a_bad_file_is_named_with_its_mistake(tmp_path, text, message):
    (tmp_path / "mine.toml").write_text(text)
    with pytest.raises(InputError, match=message) as caught:
        load_machine(tmp_path / "mine.toml")
    assert "mine.toml" in str(caught.value)


@pytest.mark.parametrize(
    ("key", "given", "value"),
    [
        ("cpe.ldm_bytes", "64KB", 65536),
        ("cpe.ldm_bytes", "1.5 MiB", 1_572_864),
        ("machine.barrier.cycles", "1e3", 1000),
        ("barrier.cycles", np.int64(7), 7),
        ("clock_hz", "2e9", 2e9),
    ],
)
def test_an_override_is_read_and_counts_as_assumed(key, given, value):
    machine = load_machine(small_machine(), set={key: given})
    key = key.removeprefix("machine.")
    assert machine[key] == value
    assert [name for name in PARAMETERS if machine.assumes(name)] == [key]


def test_an_override_that_changes_nothing_keeps_its_source():
    assert load_machine(small_machine(), set={"cpe.ldm_bytes": "16KB"}) == small_machine()


@pytest.mark.parametrize(
    ("key", "value"),
    [
        ("regbus.send_slots", 0),
        ("regbus.latency_cycles", 2.5),
        ("regbus.latency_cycles", True),
        ("regbus.cycles_per_packet", "nan"),
        ("clock_hz", float("inf")),
        ("cpe.ldm_bytes", "manyKB"),
        ("cpe.vector_bytes", 12),
        ("mesh.rows", [1, 2]),
        ("mesh.depth", 2),
    ],
)
def test_a_bad_override_is_named(key, value):
    with pytest.raises(InputError, match=key):
        load_machine(set={key: value})
