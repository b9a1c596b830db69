"""The examples in C check their own answers, on more than the default machine."""

import re
from pathlib import Path

import pytest

import swsim

pytestmark = pytest.mark.thorough

EXAMPLES = Path(__file__).parents[3] / "examples" / "c"


def example(name, **define):
    folder = EXAMPLES / name
    return swsim.CProgram(folder / "host.c", [folder / "slave.c", *folder.glob("*.S")], define)


def mesh(rows, cols):
    return {"mesh.rows": rows, "mesh.cols": cols}


@pytest.mark.parametrize(("rows", "cols"), [(8, 8), (1, 1), (3, 16)])
def test_hello_sums_each_row(rows, cols, capsys):
    result = swsim.run(example("hello"), set=mesh(rows, cols))
    sums = [int(each) for each in re.findall(r"sum to (\d+)", capsys.readouterr().out)]
    assert sums == [sum(range(row * cols, (row + 1) * cols)) for row in range(rows)]
    assert result.counters["row_packets"] == rows * (cols - 1)


@pytest.mark.parametrize(("rows", "width"), [(256, 512), (37, 12), (130, 4)])
def test_the_stencil_agrees_with_the_mpe(rows, width, capsys):
    result = swsim.run(example("stencil", ROWS=rows, WIDTH=width))
    assert capsys.readouterr().out == f"0 of {rows * width} points are wrong\n"
    assert result.counters["dma_put_bytes"] == 8 * rows * width
    assert result.warnings == []


def test_the_gemm_reaches_70_percent_of_peak():
    result = swsim.run(example("gemm"))
    flops, peak_per_cycle = 2 * 512 * 512 * 1024, 64 * 8
    cycles = result.spawns[0].cycles + result.settings.machine.mpe.spawn_join_cycles
    assert (result.exit_status, result.counters["cpe_flops"], result.warnings) == (0, flops, [])
    assert 0.7 < flops / cycles / peak_per_cycle < 1


@pytest.mark.parametrize("side", [1, 3])
def test_the_gemm_is_right_on_other_meshes(side, capsys):
    swsim.run(example("gemm", M=32 * side, N=96 * side), set=mesh(side, side))
    assert "The product is right" in capsys.readouterr().out


def test_a_trace_of_the_gemm_changes_nothing():
    """Its buses and array barriers are compiled in the one run, and not in the other."""
    program, small = example("gemm", M=64, N=64, K=128), mesh(2, 2)
    plain, traced = (swsim.run(program, set=small, trace=trace) for trace in (False, True))
    assert traced.critical_path.length == plain.cycles.total
    for part in ("cycles", "cores", "counters", "profile"):
        assert getattr(plain, part) == getattr(traced, part)
