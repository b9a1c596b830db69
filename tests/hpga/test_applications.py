"""What the two applications owe to the rest of hpga."""

import sys

import pytest

import hpga
from commands import finished

SMALL = {"machine.mesh.rows": 2, "machine.mesh.cols": 3, "rtm.volume_x": 96}


@pytest.mark.thorough
@pytest.mark.parametrize(
    ("problem", "algorithm"),
    [
        ("seismic", "cellular"),
        ("seismic", "master-slave"),
        ("rtm", "master-slave"),
        ("rtm", "mpe-only"),
    ],
)
def test_engines_agree(problem, algorithm):
    settings = {"problem": problem, "algorithm": algorithm, "islands": 2, "generations": 3}
    # The packet engine goes first, so that it is the one to run RTM's nested simulations.
    packet, fast = (hpga.run(engine=engine, set=SMALL, **settings) for engine in ("packet", "fast"))
    varying = {"host": True, "settings": {"engine"}}
    assert packet.model_dump(exclude=varying) == fast.model_dump(exclude=varying)
    assert packet.history.tobytes() == fast.history.tobytes()


def test_building_them_does_not_load_numba():
    script = """
import sys
from hpga.problems.catalog import find_problem
from hpga.settings.resolving import resolve

print(*(find_problem(resolve(None, {"problem": name})[0]).dim for name in ("seismic", "rtm")))
print("numba" in sys.modules)
"""
    assert finished([sys.executable, "-c", script]).stdout.split() == ["2", "3", "False"]
