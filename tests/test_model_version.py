"""A change of any cycles must come with a new MODEL_VERSION. Add a row; never edit an old one."""

from pathlib import Path

import numpy as np
import pytest

import hpga
import swsim
from swsim.machine.versions import MODEL_VERSION

EXAMPLES = Path(__file__).parent.parent / "examples"
SMALL = {"dim": 10, "islands": 6, "generations": 3}


async def fetch_a_box(cpe):
    await cpe.dma_get(np.zeros((8, 8, 8))[:, :4, :4], cpe.ldm.alloc(128))


RUNS = {
    "cellular": lambda: hpga.run(**SMALL, problem="cec2013:12"),
    "hypercube": lambda: hpga.run(
        **SMALL | {"islands": 8}, set={"migration.topology": "hypercube"}
    ),
    "master-slave": lambda: hpga.run(**SMALL, algorithm="master-slave"),
    "tlbo": lambda: hpga.run(**SMALL, algorithm="tlbo"),
    "matmul": lambda: swsim.run(EXAMPLES / "matmul.py"),
    "stencil": lambda: swsim.run(EXAMPLES / "stencil.py"),
    "two strides": lambda: swsim.run(fetch_a_box),
}
CYCLES = {
    1: [145150, 165684, 417492, 86135, 62642, 692494],
    2: [145150, 165684, 417492, 86135, 62642, 692494, 94863],
    3: [130525, 165569, 286591, 84429, 50596, 683498, 53475],
}


C_SPAWN_CYCLES = {
    2: {"hello": 208, "stencil": 750569, "gemm": 1376611},
    3: {"hello": 660, "stencil": 698132, "gemm": 1345330},
}
"""The compiler is part of the timing, so these also move with clang or the back end."""


@pytest.mark.thorough
def test_the_version_gives_compiled_code_the_cycles_that_it_always_gave():
    def cycles(folder):
        slaves = [folder / "slave.c", *folder.glob("*.S")]
        return swsim.run(swsim.CProgram(folder / "host.c", slaves, spawns=1)).spawns[0].cycles

    expected = C_SPAWN_CYCLES[MODEL_VERSION]
    assert {name: cycles(EXAMPLES / "c" / name) for name in expected} == expected


def test_the_version_gives_the_cycles_that_it_always_gave():
    assert [run().cycles.total for run in RUNS.values()] == CYCLES[MODEL_VERSION]
