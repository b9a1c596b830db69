"""Topologies, the ways to organise migration, and options that change only cycles."""

import networkx as nx
import numpy as np
import pytest

import hpga
from hpga.islands.topologies import migration_edges
from swsim import InputError

SMALL = {"dim": 2, "generations": 4, "machine.mesh.rows": 2, "machine.mesh.cols": 2}


def run(changes, **more):
    return hpga.run(set=SMALL | changes, **more)


@pytest.mark.parametrize(
    ("name", "graph"),
    [
        ("isolated", nx.empty_graph(0)),
        ("ring", nx.cycle_graph(16, nx.DiGraph)),
        ("bidirectional", nx.cycle_graph(16)),
        ("broadcast", nx.star_graph(15)),
        ("hypercube", nx.hypercube_graph(4)),
        ("mesh", nx.grid_2d_graph(4, 4)),
    ],
)
def test_a_name_means_its_graph(name, graph):
    edges = migration_edges(name, 16).tolist()
    assert nx.is_isomorphic(nx.DiGraph(map(tuple, edges)), graph.to_directed())
    assert run({"migration.topology": name}, islands=16).counts.migrants == 4 * len(edges)
    assert not len(migration_edges(name, 1))


def test_a_graph_sets_the_islands_and_is_stored_as_edges(tmp_path):
    result = run({"migration.topology": nx.grid_2d_graph(3, 3)}, out=tmp_path)
    named = run({"migration.topology": "mesh"}, islands=9)
    assert (result.population_sha256, result.cycles) == (named.population_sha256, named.cycles)
    assert hpga.load(tmp_path) == hpga.resume(tmp_path) == result


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"migration.topology": "rings"}, "Did you mean 'ring'"),
        ({"migration.topology": [[0, 16]]}, "names island 16"),
        ({"migration.topology": [[0, 1.5]]}, "pairs of island numbers"),
        ({"migration.topology": nx.path_graph(3), "islands": 4}, "3 nodes for 4 islands"),
        ({"migration.size": 3}, "at most half"),
        ({"torus": True}, "at least 3 x 3"),
        ({"population": 9}, "--algorithm master-slave"),
    ],
)
def test_refusals(changes, cause):
    with pytest.raises(InputError, match=cause):
        run(changes)


def test_the_share_of_islands_that_send():
    result = run({"migration.probability": 0.3, "generations": 100}, islands=50)
    assert result.counts.migrants / 5000 == pytest.approx(0.3, abs=0.02)
    never = run({"migration.probability": 0})
    assert never.cycles.by_phase["migrate"] == never.counts.migrants == 0


def cycles_a_generation(changes, islands):
    return np.diff(run(changes, islands=islands).history["cycles"])[-1]


def test_in_turn_a_generation_lasts_a_message_longer_for_each_island():
    fast_links = {"machine.network.core_groups_per_chip": 1, "machine.network.port_gb_per_s": 1e6}
    changes = fast_links | {"migration.mode": "sequential", "mutation.rate": 0}
    network = (machine := run(changes).settings.machine).network
    hop = network.send_cycles + network.latency_ns * machine.clock_hz / 1e9 + network.receive_cycles
    copies = 2 * 48 / network.copy_bytes_per_cycle  # 36 bits, padding and the fitness
    few, many = (cycles_a_generation(changes, islands) for islands in (20, 120))
    assert (many - few) / 100 == pytest.approx(hop + copies, abs=2)


def test_a_master_ships_every_population_both_ways_through_its_one_port():
    slow_port = {"machine.network.core_groups_per_chip": 1, "machine.network.port_gb_per_s": 0.01}
    changes = slow_port | {"migration.mode": "master", "migration.every": 3, "mutation.rate": 0}
    few, many = (cycles_a_generation(changes, islands) for islands in (20, 120))
    population_cycles = 4 * 48 / 0.01e9 * 1.45e9
    # The port has two directions, so one generation's return overlaps the next one's gather.
    assert population_cycles <= (many - few) / 100 <= 2.01 * population_cycles


def test_modes_and_spawning_change_cycles_and_no_gene():
    base = run({})
    for changes in ({"migration.mode": "sequential"}, {"migration.mode": "master"}):
        result = run(changes)
        assert result.population_sha256 == base.population_sha256
        assert result.cycles.total > base.cycles.total
    respawned = run({"spawn": "every-generation"})
    assert respawned.population_sha256 == base.population_sha256
    spawn_join = base.settings.machine.mpe.spawn_join_cycles
    assert respawned.cycles.by_phase["spawn"] == 4 * spawn_join
    # The LDM keeps its contents, so nothing is loaded again.
    assert respawned.counters["dma_commands"] == base.counters["dma_commands"]


@pytest.mark.thorough
def test_a_sweep_prices_each_mode_as_a_run_does():
    changes = {"migration.every": 2, "migration.probability": 0.2, "generations": 12, "islands": 3}
    vary = {"migration.mode": "parallel,sequential,master", "spawn": "once,every-generation"}
    for point in hpga.sweep(vary=vary, set=SMALL | changes).points:
        assert point.result.cycles == run(changes | point.set).cycles


@pytest.mark.thorough
@pytest.mark.parametrize("engine", ["fast", "packet"])
def test_a_target_ends_the_run_with_the_first_generation_to_reach_it(engine, tmp_path):
    settings = {"islands": 3, "engine": engine}
    bests = run({"generations": 30}, islands=3).history["best_value"]
    target, generations = bests[12], int(np.argmax(bests <= bests[12]))
    result = run({"generations": 30, "target": target}, out=tmp_path, **settings)
    short = run({"generations": generations}, **settings)
    assert (result.generations, result.reached_target) == (generations, True)
    assert (result.population_sha256, result.cycles) == (short.population_sha256, short.cycles)
    assert hpga.resume(tmp_path) == result
    assert run({"target": -1e9}).reached_target is False
