"""Each example checks its own numbers against NumPy, and faults if they differ."""

from pathlib import Path

import pytest

import swsim

EXAMPLES = Path(__file__).parents[2] / "examples"


@pytest.mark.parametrize(("rows", "cols"), [(8, 8), (3, 2), (1, 4)])
@pytest.mark.parametrize("example", sorted(EXAMPLES.glob("*.py")), ids=lambda path: path.stem)
def test_example_runs_on_any_mesh(example, rows, cols):
    result = swsim.run(example, set={"mesh.rows": rows, "mesh.cols": cols})
    assert result.value.any()


def test_double_buffering_hides_dma():
    single, double = (swsim.run(EXAMPLES / "stencil.py", buffers).cycles for buffers in (1, 2))
    assert double.total < single.total
    assert double.by_cause["dma_wait"] < single.by_cause["dma_wait"]
