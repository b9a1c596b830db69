"""The DMA engine exists in Python and compiled. They must agree to the cycle and to the byte.

For a longer run: SWSIM_SEEDS=2000 pytest tests/swsim/c/test_compiled_dma.py
"""

import os
import random

import pytest

import swsim
from c_helpers import PROGRAMS, link_only_once
from helpers import small_machine
from swsim.runtime.athread import compiled_dma

SOURCE = PROGRAMS / "random_dma.c"
CHOICES = {
    "dma.queue_depth": [1, 2, 3, 8],
    "dma.command_cycles": [0, 1, 24, 300],
    "dma.startup_cycles": [0, 7, 510, 3000],
    "dma.link_bytes_per_cycle": [0.5, 7.4, 1000],
    "dma.bus_bytes_per_cycle": [3.3, 9.3, 1000],
    "dma.bridge_bytes_per_cycle": [2.1, 10.9, 1000],
    "dma.cpes_per_bus": [1, 2, 3],
    "dma.cpes_per_bridge": [2, 4, 64],
    "dma.burst_bytes": [32, 300, 4096],
    "dma.same_line_cycles": [0, 5, 118, 2000],
    "dma.write_word_bytes": [4, 48, 64],
    "memory.gb_per_s": [1.7, 28.3, 5000],
    "memory.open_lines": [0, 1, 8],
    "memory.turnaround_cycles": [0, 44],
    "memory.transaction_bytes": [64, 128],
}


@pytest.fixture(autouse=True)
def _one_build(monkeypatch):
    link_only_once(monkeypatch)


def random_machine(rng):
    changes = {key: rng.choice(values) for key, values in CHOICES.items()}
    machine, share = small_machine(2, 3, changes), rng.choice([0, 0.1, 0.5])
    provenance = {
        key: type(old)("assumed" if rng.random() < share else "published", "test")
        for key, old in machine.provenance.items()
    }
    return machine.model_copy(update={"provenance": provenance})


def both_ways(seed, capfd):
    rng = random.Random(seed)
    machine = random_machine(rng)
    program = swsim.CProgram(SOURCE, SOURCE, arguments=[seed, rng.choice([1, 1, 2])])
    for options in ({}, {"observer": lambda event: None}):
        result = swsim.run(program, machine=machine, **options)
        assert result.counters["dma_commands"] > 50
        fields = (
            "cycles",
            "cores",
            "counters",
            "spawns",
            "profile",
            "warnings",
            "utilisation",
            "limit",
        )
        yield {field: getattr(result, field) for field in fields} | {"output": capfd.readouterr()}


@pytest.mark.thorough
@pytest.mark.parametrize("seed", range(int(os.environ.get("SWSIM_SEEDS", "30"))))
def test_both_engines_agree(seed, capfd):
    compiled, observed = both_ways(seed, capfd)
    for field in compiled:
        assert compiled[field] == observed[field], field


def test_forgetting_plans_changes_nothing(monkeypatch, capfd):
    monkeypatch.setattr(compiled_dma, "_MAX_PLANS", 5)
    compiled, observed = both_ways(1, capfd)
    assert compiled == observed
