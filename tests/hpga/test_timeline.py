"""The timeline against the event-driven network."""

from itertools import product
from pathlib import Path

import numpy as np
import pytest

import swsim
from hpga.islands.topologies import broadcast_rounds, gather_rounds, migration_edges
from hpga.settings.graphs import TOPOLOGIES
from swsim.hardware.timeline import Timeline

MANUAL = (Path(__file__).parents[2] / "docs" / "machine.md").read_text(encoding="utf-8")
# Slow links and small supernodes, so that messages really queue.
CROWDED = {
    "network.core_groups_per_chip": 2,
    "network.chips_per_supernode": 3,
    "network.oversubscription": 2,
    "network.port_gb_per_s": 0.2,
    "network.on_chip_gb_per_s": 0.5,
}


def event_driven(machine, work, edges, size_bytes):
    clocks = {}

    async def main(mpe):
        for tag, cycles in enumerate(work[:, mpe.id].tolist()):
            await mpe.compute(cycles)
            for target in edges[edges[:, 0] == mpe.id, 1]:
                await mpe.send(bytes(size_bytes), target, tag)
            for source in edges[edges[:, 1] == mpe.id, 0]:
                await mpe.receive(source, tag)
        clocks[mpe.id] = mpe.now

    result = swsim.run(main, machine=machine, core_groups=work.shape[1])
    return [clocks[island] for island in sorted(clocks)], result.cycles


def on_timeline(machine, work, edges, size_bytes):
    timeline = Timeline(machine, work.shape[1])
    supersteps = np.stack([work, np.zeros_like(work), work], axis=1)
    messages = timeline.round(edges, size_bytes)
    latest, spent = timeline.advance(supersteps, messages, np.ones((len(work), len(edges)), bool))
    clocks = timeline.clocks
    messaging = spent.busy_cycles + spent.waiting_cycles
    assert (work.sum(axis=0) + messaging).tolist() == clocks.cycles.tolist()
    assert latest[-1] == clocks.cycles.max()
    return clocks


@pytest.mark.parametrize("size_bytes", [1808, 20_000])
@pytest.mark.parametrize("seed", range(3))
def test_many_rounds_of_a_ring(seed, size_bytes):
    machine = swsim.load_machine(set=CROWDED)
    work = np.random.default_rng(seed).integers(0, 40_000, (12, 15))
    case = machine, work, migration_edges("ring", 15), size_bytes
    clocks, (expected, cycles) = on_timeline(*case), event_driven(*case)
    assert clocks.cycles.tolist() == expected
    assert clocks.assumed_cycles[clocks.cycles.argmax()] / cycles.total == cycles.assumed_share
    assert clocks.declared_cycles[clocks.cycles.argmax()] / cycles.total == cycles.declared_share


@pytest.mark.thorough
@pytest.mark.parametrize("topology", TOPOLOGIES)
@pytest.mark.parametrize("changes", [{}, CROWDED], ids=["sw26010", "crowded"])
def test_the_gap_over_many_rounds_is_as_the_manual_says(topology, changes):
    """Links serve by round on the timeline, and by send time in the network."""
    machine, gaps = swsim.load_machine(set=changes), []
    for seed, islands, size_bytes in product(range(3), (15, 16), (1808, 20_000)):
        work = np.random.default_rng(seed).integers(0, 40_000, (20, islands))
        case = machine, work, migration_edges(topology, islands), size_bytes
        gaps.append(on_timeline(*case).cycles.max() / max(event_driven(*case)[0]) - 1)
    found = f"{min(gaps):+.1%} to {max(gaps):+.1%}" if any(gaps) else "exact"
    row = next(line for line in MANUAL.splitlines() if line.startswith(f"| `{topology}` |"))
    assert row.split("|")[3 if changes else 2].strip() == found


@pytest.mark.parametrize("seed", range(6))
def test_one_round_of_a_dense_graph_with_ties(seed):
    random = np.random.default_rng(seed)
    edges = np.argwhere((random.random((14, 14)) < 0.3) & ~np.eye(14, dtype=bool))
    case = swsim.load_machine(set=CROWDED), random.choice([0, 5000], (1, 14)), edges, 3000
    assert on_timeline(*case).cycles.tolist() == event_driven(*case)[0]


def test_an_island_waits_only_for_its_own_migrant():
    work = np.array([[10**6, 0, 0, 0]])
    clocks = on_timeline(swsim.load_machine(), work, migration_edges("ring", 4), 100)
    assert (clocks.cycles > 10**6).tolist() == [True, True, False, False]


def test_topologies():
    assert migration_edges("ring", 3).tolist() == [[0, 1], [1, 2], [2, 0]]
    assert migration_edges("ring", 2).tolist() == [[0, 1], [1, 0]]
    assert migration_edges("ring", 1).tolist() == gather_rounds(1) == []
    assert [edges.tolist() for edges in gather_rounds(5)] == [[[1, 0], [3, 2]], [[2, 0]], [[4, 0]]]
    assert [edges.tolist() for edges in broadcast_rounds(3)] == [[[0, 2]], [[0, 1]]]
