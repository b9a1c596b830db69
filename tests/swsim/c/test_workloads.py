"""The workloads do the same work on every design, and fit their tiles to each."""

import shutil
from pathlib import Path

import numpy as np
import pytest

import swsim

pytestmark = pytest.mark.thorough

WORKLOADS = Path(__file__).parents[3] / "examples" / "workloads"

GEMM = {"M": 104, "N": 176, "K": 112}
STENCIL = {"ROWS": 37, "WIDTH": 608, "SWEEPS": 3}


def design(rows, cols, ldm_kb, vector_bytes=32):
    return {
        "mesh.rows": rows,
        "mesh.cols": cols,
        "cpe.ldm_bytes": 1024 * ldm_kb,
        "cpe.vector_bytes": vector_bytes,
    }


# No mesh divides the sizes, and the largest leave some CPEs with nothing to do.
AWKWARD = [(1, 1, 16, 32), (3, 2, 17, 64), (7, 8, 64, 16), (10, 12, 1024, 128), (16, 16, 16, 32)]


def workload(name, sizes, *arguments, root=WORKLOADS):
    folder = root / name
    return swsim.CProgram(folder / "host.c", folder / "slave.c", sizes, arguments=arguments)


def terms(sequence, count):
    x = 4 * np.arange(count, dtype=np.uint32) + np.uint32(sequence + 1)
    return 1.0 + (x * x * np.uint32(2654435761) >> np.uint32(28))


def product():
    a = np.add.outer(terms(0, GEMM["M"]), terms(1, GEMM["K"]))
    b = np.add.outer(terms(2, GEMM["K"]), terms(3, GEMM["N"]))
    return a @ b


def swept():
    grid = np.outer(terms(0, STENCIL["ROWS"]), terms(1, STENCIL["WIDTH"]))
    for _ in range(STENCIL["SWEEPS"]):
        edged = np.pad(grid, 1)
        grid = grid + edged[:-2, 1:-1] + edged[2:, 1:-1] + edged[1:-1, :-2] + edged[1:-1, 2:]
    return grid


@pytest.mark.parametrize("shape", AWKWARD, ids=str)
@pytest.mark.parametrize(
    ("name", "sizes", "reference"),
    [("gemm", GEMM, product), ("stencil", STENCIL, swept)],
    ids=["gemm", "stencil"],
)
def test_every_design_gives_numpys_answer_and_the_same_output(
    name, sizes, reference, shape, tmp_path, monkeypatch, capsys
):
    monkeypatch.chdir(tmp_path)
    result = swsim.run(workload(name, sizes, "answer"), set=design(*shape))
    expected = reference()
    assert (result.exit_status, result.warnings) == (0, [])
    assert np.array_equal(np.fromfile("answer"), expected.ravel())
    output = f"The answer is right. Its checksum is {expected.sum():.0f}.\n"
    assert capsys.readouterr().out == output


def test_more_ldm_makes_the_gemm_fetch_less():
    program = workload("gemm", {"M": 192, "N": 192, "K": 128})
    runs = [swsim.run(program, set=design(2, 2, ldm_kb)) for ldm_kb in (16, 64, 1024)]
    small, middle, large = (run.counters["dma_get_bytes"] for run in runs)
    assert small > middle > large == pytest.approx(8 * 2 * 192 * 128, rel=0.01)
    assert runs[0].cycles.total > runs[1].cycles.total


def test_the_gemm_reaches_half_of_peak_with_all_its_overheads():
    result = swsim.run(workload("gemm", {}))
    assert result.exit_status == 0
    assert 2 * 768 * 768 * 512 / result.cycles.total / (64 * 8) > 0.5
    assert result.spawns[0].cycles > 0.95 * result.cycles.total


def test_memory_bounds_the_stencil():
    result = swsim.run(workload("stencil", {}))
    assert (result.exit_status, result.limit.key) == (0, "memory.gb_per_s")
    assert result.spawns[0].cycles > 0.95 * result.cycles.total


@pytest.mark.parametrize(
    ("name", "sizes", "right", "wrong"),
    [
        ("gemm", GEMM, "&c[step->row + i]", "&c[step->row]"),  # Only the samples can tell.
        ("stencil", STENCIL, "row + at + 1", "row + at + 2"),
    ],
    ids=["gemm", "stencil"],
)
def test_a_wrong_answer_fails_the_run(name, sizes, right, wrong, tmp_path, capsys):
    root = shutil.copytree(WORKLOADS, tmp_path / "workloads")
    slave = root / name / "slave.c"
    slave.write_text(slave.read_text().replace(right, wrong))
    assert swsim.run(workload(name, sizes, root=root), set=design(2, 2, 64)).exit_status == 1
    assert "The answer is wrong" in capsys.readouterr().out


def test_the_stencil_refuses_sums_that_would_round():
    assert swsim.run(workload("stencil", {"SWEEPS": 11})).exit_status == 2
