"""The constant data of the user's objective: resident in the LDM, or streamed."""

import numpy as np
import pytest
from rich.console import Console

import hpga
from hpga.problems.catalog import find_problem
from hpga.reports.summary import summary
from hpga.runs.consistency import declared_cost
from hpga.settings.resolving import resolve
from swsim import InputError

MESH = {"machine.mesh.rows": 2, "machine.mesh.cols": 2}
SMALL = {"islands": 1, "generations": 2, "set": MESH}
BOX = [(-5, 5), (0, 9), (1, 2)]
LARGE, LITTLE = np.arange(100_000.0), np.arange(1024.0)
SOURCE = """
static const double table[100000] = {1, 2, [99999] = 3};
double reads_all(const double *x, int n) {
    double sum = 0;
    for (int i = 0; i < 100000; i++) sum += table[i] * x[0];
    return sum;
}
double looks_up(const double *x, int n) { return table[(int)(x[1] * 1000)]; }
double huge[9000000];
double too_much(const double *x, int n) { return huge[(int)x[1]]; }
"""


def bowl(x):
    return float(x @ x)


def run(data, cost=1000, **settings):
    return hpga.minimize(bowl, BOX, cost=cost, data=data, **SMALL | settings)


def printed(result):
    console = Console(width=400)
    with console.capture() as captured:
        console.print(summary(result))
    return captured.get()


def fetched_bytes(result):
    return result.counters["dma_get_bytes"]


@pytest.fixture(scope="module")
def file(tmp_path_factory):
    path = tmp_path_factory.mktemp("c") / "table.c"
    path.write_text(SOURCE)
    return path


def test_what_fits_is_loaded_once():
    plain, resident = run(None), run([LITTLE[:512], LITTLE[512:].reshape(8, -1).T])
    assert resident.ldm_bytes["resident constant data"] == resident.problem.data_bytes == 8192
    assert fetched_bytes(resident) - fetched_bytes(plain) == pytest.approx(8192, abs=32)
    assert resident.cycles.by_phase["evaluate"] == plain.cycles.by_phase["evaluate"]
    assert "8,192 bytes of constant data are resident" in printed(resident)


def test_what_does_not_fit_streams_in_each_round_and_overlaps_the_work():
    plain, cheap, dear = (
        run(data, cost, algorithm="jaya") for data, cost in ((None, 0), (LARGE, 0), (LARGE, 10**7))
    )
    machine = cheap.settings.machine
    assert fetched_bytes(cheap) - fetched_bytes(plain) == pytest.approx(3 * 800_000, abs=32)
    assert 60_000 < sum(cheap.ldm_bytes.values()) <= machine.cpe.ldm_bytes
    streaming = (cheap.cycles.by_phase["evaluate"] - plain.cycles.by_phase["evaluate"]) / 2
    assert streaming > 800_000 / (machine.memory.gb_per_s * 1e9) * machine.clock_hz
    assert 0 < dear.cycles.by_phase["evaluate"] / 2 - 10**7 < streaming / 5
    assert cheap.population_sha256 == plain.population_sha256
    assert "800,000 bytes of constant data stream by DMA" in printed(cheap)


@pytest.mark.parametrize(
    "settings",
    [
        {"algorithm": "cellular", "islands": 2, "core_groups": 1},
        {"algorithm": "tlbo", "population": 3},
        {"algorithm": "master-slave", "population": 7},
        {
            "algorithm": "master-slave",
            "wire": "byte-per-bit",
            "set": MESH | {"offload.cpes_per_item": 2},
        },
        {"algorithm": "mpe-only"},
    ],
)
def test_the_engines_agree_and_the_evolution_is_unchanged(settings):
    fast, packet = (run(LARGE[:20_001], engine=engine, **settings) for engine in ("fast", "packet"))
    plain = run(None, **settings)
    assert packet.model_copy(update={"settings": fast.settings}) == fast
    assert fast.population_sha256 == plain.population_sha256
    assert fast.cycles.total > plain.cycles.total


def test_the_bounds_and_the_data_may_stream_through_the_same_tiles():
    box, small = [(0, 1 + each) for each in range(300)], MESH | {"machine.cpe.ldm_bytes": 10_240}
    fast, packet = (
        hpga.minimize(
            bowl,
            box,
            data=LARGE[:5000],
            algorithm="master-slave",
            wire="packed",
            engine=engine,
            **SMALL | {"set": small, "population": 6},
        )
        for engine in ("fast", "packet")
    )
    assert "resident bounds" not in fast.ldm_bytes
    assert packet.model_copy(update={"settings": fast.settings}) == fast


@pytest.mark.thorough
def test_a_table_in_c_is_found_and_timed_as_if_in_the_ldm(file):
    result = hpga.minimize(f"{file}:reads_all", BOX, algorithm="jaya", **SMALL)
    cost = result.problem.sampled_cost
    assert result.problem.data_bytes == 800_000 < fetched_bytes(result) / 3
    assert 7 <= cost.charged_cycles / 100_000 < 8  # A chain of multiply-adds, of 7 cycles each.
    assert result.counters["direct_accesses"] == 0
    assert "stream by DMA" in printed(result)
    assert "direct loads" not in printed(result)


@pytest.mark.thorough
def test_a_few_look_ups_are_said_to_be_overpriced(file):
    assert "direct loads might" in printed(hpga.minimize(f"{file}:looks_up", BOX, **SMALL))


@pytest.mark.parametrize("data", [5, "table", [1.0, 2.0], {"a": LITTLE}, np.array([None])])
def test_what_is_not_arrays_is_refused(data):
    with pytest.raises(InputError, match="should be a NumPy array"):
        hpga.Problem(bowl, BOX, data=data)


def test_too_much_is_refused(file):
    with pytest.raises(InputError, match="limit is 67,108,864"):
        hpga.Problem(bowl, BOX, data=np.broadcast_to(0.0, 2**23 + 1))
    with pytest.raises(InputError, match="too_much has 72,000,000 bytes"):
        hpga.minimize(f"{file}:too_much", BOX)


def test_no_data_changes_nothing_that_a_checkpoint_holds_and_other_data_is_refused(tmp_path):
    for data in (None, [], np.zeros(0)):
        problem = hpga.Problem(bowl, BOX, cost=5, data=data)
        objective = find_problem(resolve(None, {"problem": problem})[0])
        assert (objective.digest[64:], declared_cost(objective)) == (" []", {"cycles": 5})
    run(LITTLE, out=tmp_path, checkpoint_every=1)
    assert run(LITTLE.copy(), out=tmp_path, resume=True, generations=3).generations == 3
    with pytest.raises(InputError, match="has changed"):
        run(LITTLE + 1, out=tmp_path, resume=True, generations=4)


def test_no_cost_is_called_a_placeholder_with_data_or_without():
    assert "placeholder" in printed(run(LITTLE, cost=None))
    assert "placeholder" not in printed(run(LITTLE))
    sweep = hpga.sweep(problem=hpga.Problem(bowl, BOX), vary={"seed": [1]}, threads=1, **SMALL)
    assert "placeholder" in sweep.title
