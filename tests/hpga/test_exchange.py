"""The neighbour exchange, packet by packet."""

import random
from collections import Counter
from contextlib import closing

import pytest

import hpga
from hpga.algorithms.catalog import make_algorithm, make_plan
from hpga.algorithms.cellular import plan as planning
from hpga.algorithms.steps import Stage
from hpga.engines.engine import COUNTED
from hpga.engines.island import SimulatedIsland
from hpga.settings.resolving import resolve
from swsim import Packet, ProgramFault
from swsim.hardware.regbus import Port
from swsim.records.events import DmaFinished, PacketSent


def exchanged(changes, observer=None):
    """The cells after one exchange, and its cost."""
    settings, _ = resolve(None, changes)
    algorithm = make_algorithm(make_plan(settings))
    with closing(SimulatedIsland(algorithm, 0)) as island:
        observers = [observer] if observer else []

        def run(step, generation):
            return island.run(step, generation, run_step=lambda it, _: it.run(step, *observers))

        for step in algorithm.steps[Stage.START] + algorithm.steps[Stage.SETUP]:
            run(step, 0)
        return island.cells, run(algorithm.steps[Stage.GENERATION][0], 1)


def exchange_packets(cost):
    return cost.counters[:, COUNTED.index("exchange_packets")].sum()


def assert_all_hold_their_neighbours(cells):
    for cell in cells:
        for offset, other in cell.neighbors.items():
            assert cell.records[offset].tobytes() == cells[other].own.tobytes()
    assert len({cell.own.tobytes() for cell in cells}) == len(cells)


def test_an_interior_cpe_receives_the_papers_600_packets_and_8_for_fitness():
    events = []
    cells, cost = exchanged({"dim": 100}, events.append)
    assert_all_hold_their_neighbours(cells)
    sent = [event for event in events if isinstance(event, PacketSent)]
    packets = [Packet.unpack(event.data) for event in sent]
    assert all(e.targets[0].cpe == p.dst for e, p in zip(sent, packets, strict=True))
    received = Counter((packet.dst, packet.cva) for packet in packets)
    # Interior, edge and corner cells; 24 bytes of chromosome, or 8 of fitness.
    assert [(received[cell, 24], received[cell, 8]) for cell in (27, 3, 0)] == [
        (600, 8),
        (375, 5),
        (225, 3),
    ]
    assert exchange_packets(cost) == 420 * 76
    # CPE 18 is diagonal to 27, so its packets come down the column from CPE 19.
    hops = {
        (e.source.cpe, e.axis)
        for e, p in zip(sent, packets, strict=True)
        if (p.src, p.dst) == (18, 27)
    }
    assert hops == {(19, "col")}


@pytest.mark.parametrize(("wire", "packets"), [("byte-per-bit", 76), ("packed", 11)])
def test_exchange_packets_are_counted_per_island_and_generation(wire, packets):
    result = hpga.run(dim=100, islands=3, generations=5, wire=wire)
    assert result.counts.exchange_packets == 420 * packets * 3 * 5


@pytest.mark.parametrize("send_slots", [1, 2, 3, 4, 8, 50])
@pytest.mark.parametrize("receive_slots", [1, 2, 3, 6, 50])
@pytest.mark.parametrize("links", [False, True])
def test_the_exchange_finishes_at_every_buffer_depth(send_slots, receive_slots, links):
    regbus = {"send_slots": send_slots, "receive_slots": receive_slots, "diagonal_links": links}
    cells, _ = exchanged({"dim": 20, "machine": {"mesh": {"rows": 3, "cols": 4}, "regbus": regbus}})
    assert_all_hold_their_neighbours(cells)


def test_with_diagonal_links_no_packet_is_relayed():
    events = []
    cells, cost = exchanged({"dim": 2, "machine.regbus.diagonal_links": True}, events.append)
    assert_all_hold_their_neighbours(cells)
    sent = [event for event in events if isinstance(event, PacketSent)]
    assert all(event.source.cpe == Packet.unpack(event.data).src for event in sent)
    pairs = {"row": 2 * 8 * 7, "col": 2 * 8 * 7, "diagonal": 4 * 7 * 7}
    assert Counter(event.axis for event in sent) == {axis: 3 * n for axis, n in pairs.items()}
    assert exchange_packets(cost) == len(sent)


def test_through_memory_each_row_shares_one_put_and_up_to_three_gets():
    events = []
    cells, cost = exchanged({"dim": 100, "exchange": "memory"}, events.append)
    assert_all_hold_their_neighbours(cells)
    assert exchange_packets(cost) == sum(isinstance(event, PacketSent) for event in events) == 0
    _constants, *transfers = (event for event in events if isinstance(event, DmaFinished))
    kinds = Counter((each.direction, len(each.cores), each.bytes) for each in transfers)
    assert kinds == {("put", 8, 8 * 1808): 8, ("get", 8, 8 * 1808): 3 * 8 - 2}


@pytest.mark.parametrize("seed", range(25))
def test_fusing_the_loops_turns_changes_no_cycle(seed):
    choose = random.Random(seed).choice
    regbus = {
        "send_slots": choose([1, 2, 4]),
        "receive_slots": choose([1, 3, 6, 30]),
        "latency_cycles": choose([1, 10, 90]),
        "cycles_per_packet": choose([1, 2.33, 7.5, 30]),
        "issue_cycles": choose([1, 3]),
        "diagonal_links": choose([False, True]),
        "diagonal_latency_cycles": choose([1, 90]),
        "diagonal_cycles_per_packet": choose([1, 17.5]),
    }
    costs = {"int_op_cycles": choose([0, 1, 4]), "vector_access_cycles": choose([0, 1])}
    machine = {"mesh": {"rows": 3, "cols": 4}, "regbus": regbus, "cpe": costs}
    changes = {"dim": choose([2, 20]), "machine": machine}
    # An observer gets the plain loop, with one operation at a time.
    (_, fused), (_, plain) = exchanged(changes), exchanged(changes, observer=lambda event: None)
    assert fused.elapsed == plain.elapsed
    assert fused.counters.tolist() == plain.counters.tolist()
    assert fused.ledger.tolist() == plain.ledger.tolist()


def test_any_list_of_offsets_is_routed_and_relay_hops_are_not_counted(monkeypatch):
    knight = ((-2, -1), (1, 2), (2, 0), (0, -3))
    monkeypatch.setitem(planning.NEIGHBORHOODS, "moore", knight)
    cells, cost = exchanged({"dim": 2})
    assert_all_hold_their_neighbours(cells)
    pairs = 6 * 7 + 7 * 6 + 6 * 8 + 8 * 5
    assert exchange_packets(cost) == pairs * 3  # 36 bytes are two packets, and the fitness a third.


def flip_in_flight(monkeypatch, byte):
    """Corrupt the first packet that reaches CPE 1, as it leaves the receive buffer."""
    take, flipped = Port.take, []

    def corrupting(port):
        if port.number == 1 and not flipped:
            flipped.append(take(port))
            return flipped[0][:byte] + bytes([flipped[0][byte] ^ 1]) + flipped[0][byte + 1 :]
        return take(port)

    monkeypatch.setattr(Port, "take", corrupting)


def two_cells(seed, generations=1):
    pair = {"machine.mesh.rows": 1, "machine.mesh.cols": 2, "dim": 5, "islands": 1}
    return hpga.run(
        generations=generations, seed=seed, engine="packet", save_population=True, set=pair
    )


def test_flipping_a_bit_in_flight_changes_the_outcome(monkeypatch):
    # Each of two cells can only copy the other. Take a run where cell 1 adopts cell 0's genes.
    seed = next(n for n in range(20) if two_cells(n, 0).population.fitness.argmin() == 0)
    clean = two_cells(seed)
    flip_in_flight(monkeypatch, byte=2)
    corrupted = two_cells(seed)
    assert corrupted.population_sha256 != clean.population_sha256
    difference = corrupted.population.genes[0] ^ clean.population.genes[0]
    assert difference.tolist() == [[0, 0, 0, 0, 0], [0b100, 0, 0, 0, 0]]


def test_a_corrupt_header_is_a_fault(monkeypatch):
    flip_in_flight(monkeypatch, byte=26)
    with pytest.raises(
        ProgramFault, match=r"expected CPE 0's record in order, and got packets of \{0, 1\}"
    ):
        two_cells(seed=1)
