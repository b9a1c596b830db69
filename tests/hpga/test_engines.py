"""Two engines, one answer."""

import numpy as np
import pytest

import hpga
from helpers import FOUR_CPES
from hpga.algorithms.steps import PHASES, RARE_PHASES
from hpga.runs import loop
from swsim.machine.timing_cache import known_costs
from varied import varied_settings

pytestmark = pytest.mark.filterwarnings("ignore:the algorithm .* ignores")


def assert_engines_agree(**settings):
    fast, packet = (hpga.run(engine=engine, **settings) for engine in ("fast", "packet"))
    varying = {"host": True, "settings": {"engine"}}
    assert packet.model_dump(exclude=varying) == fast.model_dump(exclude=varying)
    assert packet.history.tolist() == fast.history.tolist()
    return fast


@pytest.mark.parametrize("seed", range(28))
def test_engines_agree_on_varied_runs(seed):
    assert_engines_agree(set=varied_settings(seed))


def test_engines_agree_on_the_full_chip_with_streamed_matrices():
    result = assert_engines_agree(problem="cec2013:12", dim=100, islands=2, generations=2)
    assert "matrix tiles" in result.ldm_bytes
    # CPE 0 fetches each tile, and the others wait for it at a barrier.
    first, *others = result.ledgers.cpes
    assert first["dma_wait"] > 0.1 * 2 * result.cycles.total
    assert all(other["barrier"] > 0.1 * 2 * result.cycles.total for other in others)


@pytest.mark.thorough
def test_engines_agree_when_the_last_round_of_an_offload_leaves_cpes_without_work():
    small = {"machine.mesh.rows": 2, "machine.mesh.cols": 3, "algorithm": "master-slave"}
    result = assert_engines_agree(
        problem="cec2013:12", dim=100, islands=1, population=14, generations=1, set=small
    )
    assert "matrix tiles" in result.ldm_bytes


def test_engines_agree_when_the_population_is_full_of_ties():
    small = {"machine.mesh.rows": 2, "machine.mesh.cols": 3, "bits_per_gene": 2}
    assert_engines_agree(dim=2, islands=3, generations=12, set=small | {"mutation.rate": 0.2})


@pytest.mark.parametrize("seed", range(4))
def test_every_cycle_is_accounted_for(seed):
    result = hpga.run(
        set=varied_settings(seed) | {"islands": 6, "generations": 30, "core_groups": None}
    )
    cycles, ledgers = result.cycles, result.ledgers
    assert set(cycles.by_phase) - set(RARE_PHASES) == set(PHASES) - set(RARE_PHASES)
    assert sum(cycles.by_phase.values()) == cycles.total
    assert sum(cycles.by_cause.values()) == pytest.approx(cycles.total)
    for ledger in (ledgers.mpe, *ledgers.cpes):
        assert sum(ledger.values()) == 6 * result.settings.offload.core_groups * cycles.total
        assert min(ledger.values()) >= 0
    assert 0 < cycles.assumed_share < 1


def test_a_generation_does_not_depend_on_how_many_follow_or_on_the_block_size(monkeypatch):
    settings = {"dim": 5, "islands": 5, "set": {"mutation.per": "gene"}}
    long = hpga.run(generations=40, **settings)
    assert hpga.run(generations=17, **settings).history.tolist() == long.history[:18].tolist()
    monkeypatch.setattr(loop, "_MAX_GENERATIONS_PER_BLOCK", 3)
    assert hpga.run(generations=40, **settings) == long


def test_costs_change_the_cycles_and_not_the_evolution():
    settings = {"problem": "cec2013:11", "dim": 10, "islands": 3, "generations": 10}
    base = hpga.run(**settings)
    for change, phase in [
        ({"machine.regbus.latency_cycles": 200}, "exchange"),
        ({"machine.cpe.chained_flop_cycles": 70}, "evaluate"),
        ({"machine.network.send_cycles": 100_000}, "migrate"),
    ]:
        slower = hpga.run(**settings, set=change)
        assert slower.population_sha256 == base.population_sha256
        assert slower.cycles.by_phase[phase] > 1.5 * base.cycles.by_phase[phase]
        assert slower.cycles.assumed_share > base.cycles.assumed_share


def test_the_assumed_share_is_what_goes_when_assumed_costs_are_zero():
    settings = {"problem": "cec2013:11", "dim": 30, "islands": 1, "generations": 20}
    base = hpga.run(**settings).cycles
    free = {"machine.cpe.divider_busy_cycles": 1, "machine.dma.broadcast_bytes_per_cycle": 9}
    saved = base.total - hpga.run(**settings, set=free).cycles.total
    assert base.assumed_share == pytest.approx(saved / base.total, rel=0.1)


def test_history_and_counts():
    result = hpga.run(dim=10, islands=4, generations=9, set={"migration.every": 2})
    history = result.history
    assert history["generation"].tolist() == list(range(10))
    assert history["evaluations"][0] == 4 * 64
    assert (np.diff(history["evaluations"]) >= 4 * 64).all()
    assert (np.diff(history["best_value"]) <= 0).all()
    assert (history["best_value"][-1], history["evaluations"][-1]) == (result.fun, result.nfev)
    assert (np.diff([*history["cycles"], result.cycles.total]) > 0).all()
    assert result.counts.migrants == 4 * 4
    assert result.best.error == result.fun + 1400


@pytest.mark.parametrize("alone", [{"islands": 1}, {"migration.topology": "isolated"}])
def test_islands_that_are_alone_do_not_migrate(alone):
    result = hpga.run(dim=2, islands=3, generations=3, set=alone)
    assert result.counts.migrants == result.cycles.by_phase["migrate"] == 0


def test_no_generations_gives_the_random_population():
    result = assert_engines_agree(dim=2, islands=2, generations=0)
    assert (result.nfev, result.counts.exchange_packets, len(result.history)) == (128, 0, 1)


@pytest.mark.thorough
def test_the_way_of_exchange_changes_no_gene_and_a_sweep_prices_each_way_as_a_run_does():
    settings = {"dim": 5, "islands": 2, "generations": 3}
    small = {"machine.mesh.rows": 3, "machine.mesh.cols": 3}
    vary = {
        "exchange": ["registers", "memory"],
        "machine.regbus.diagonal_links": [False, True],
        "machine.cpe.vector_access_cycles": [1, 9],
        "machine.dma.command_cycles": [116, 500],
    }
    points = hpga.sweep(vary=vary, set=small, **settings).points
    assert len({point.result.population_sha256 for point in points}) == 1
    for point in points:
        known_costs.cache_clear()
        alone = hpga.run(set=small | point.set, **settings)
        assert (point.result.cycles, point.result.counts) == (alone.cycles, alone.counts)
        assert (alone.counts.exchange_packets == 0) == (point.set["exchange"] == "memory")


@pytest.mark.thorough
@pytest.mark.parametrize("algorithm", ["cellular", "master-slave", "tlbo"])
def test_the_declared_share_is_part_of_the_critical_paths_compute(algorithm):
    """The rest of that is instructions, spawning and signalling."""
    settings = {"algorithm": algorithm, "islands": 3, "generations": 2}
    settings |= {"machine": FOUR_CPES, "population": 4}
    assert hpga.run(dim=5, **settings).cycles.declared_share == 0
    settings["problem"] = hpga.Problem(sum, [(0, 1)] * 5, cost=3000)
    fast, traced = hpga.run(**settings), hpga.run(**settings, trace=True)
    declared_cycles = round(fast.cycles.declared_share * fast.cycles.total)
    assert fast.cycles == traced.cycles
    assert 3 * 3000 <= declared_cycles < traced.critical_path.by_cause["compute"]


def test_counters_of_a_ring_by_hand():
    result = hpga.run(machine=FOUR_CPES, dim=2, islands=4, generations=5, wire="packed")
    record_bytes, best_bytes = 16, 32
    # The settings and the bests each cross a tree of three edges.
    assert result.counters["messages"] == 3 + 4 * 5 + 3
    assert result.counters["message_bytes"] == 3 * 64 + 4 * 5 * record_bytes + 3 * best_bytes
    # Each island hands up five migrants, four individuals and a best point.
    assert result.counters["dma_put_bytes"] == 4 * ((5 + 4) * record_bytes + best_bytes)
    assert result.counters["row_packets"] == sum(result.ledgers.packets_sent["row"])
