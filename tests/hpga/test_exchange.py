"""The neighbour exchange, packet by packet."""

import random
from collections import Counter
from contextlib import closing
from itertools import count
from types import coroutine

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


def contents(wire, record):
    return record[: wire.chromosome_bytes].tobytes(), wire.read_fitness(record[: wire.record_bytes])


def assert_all_hold_their_neighbours(cells):
    plan = cells[0].plan
    for cell in cells:
        slots = cell.arena.view("others").reshape(len(plan.slots), -1)
        for offset, other in plan.neighborhood.neighbors(cell.cpe.id).items():
            held = slots[plan.slots.index(offset)]
            assert contents(plan.wire, held) == contents(plan.wire, cells[other].own)
    assert len({cell.own.tobytes() for cell in cells}) == len(cells)


@pytest.mark.thorough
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


@pytest.mark.parametrize(
    ("wire", "dim", "size_bytes"),
    [("byte-per-bit", 2, 36), ("byte-per-bit", 30, 540), ("packed", 50, 113), ("packed", 5, 12)],
)
def test_each_packet_says_which_bytes_of_whose_record_it_carries(wire, dim, size_bytes):
    events, pair = [], {"machine.mesh.rows": 1, "machine.mesh.cols": 2}
    cells, _ = exchanged({"dim": dim, "wire": wire} | pair, events.append)
    for src, cell in enumerate(cells):
        sent = [each for each in events if isinstance(each, PacketSent) and each.source.cpe == src]
        record = cell.own.tobytes()
        pieces = {at: record[:size_bytes][at : at + 24] for at in range(0, size_bytes, 24)}
        pieces[len(record) - 8] = record[-8:]
        assert [Packet.unpack(each.data) for each in sent] == [
            Packet(data=data, respos=at, src=src, dst=1 - src, cva=len(data))
            for at, data in pieces.items()
        ]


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
    row_bytes = 8 * 1824  # Records of 1,800 + 8, each aligned to 32 so that vectors can copy it.
    assert kinds == {("put", 8, row_bytes): 8, ("get", 8, row_bytes): 3 * 8 - 2}


@pytest.mark.thorough
@pytest.mark.parametrize("seed", range(25))
def test_observing_the_exchange_changes_no_cycle(seed):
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
    # An observer gets the buses of `hardware`, and not their compiled copies.
    (cells, compiled), (_, observed) = exchanged(changes), exchanged(changes, lambda event: None)
    assert_all_hold_their_neighbours(cells)
    assert compiled.elapsed == observed.elapsed
    assert compiled.counters.tolist() == observed.counters.tolist()
    assert compiled.ledger.tolist() == observed.ledger.tolist()
    assert compiled.routines == observed.routines


def test_any_list_of_offsets_is_routed_and_relay_hops_are_not_counted(monkeypatch):
    knight = ((-2, -1), (1, 2), (2, 0), (0, -3))
    monkeypatch.setitem(planning.NEIGHBORHOODS, "moore", knight)
    cells, cost = exchanged({"dim": 2})
    assert_all_hold_their_neighbours(cells)
    pairs = 6 * 7 + 7 * 6 + 6 * 8 + 8 * 5
    assert exchange_packets(cost) == pairs * 3  # 36 bytes are two packets, and the fitness a third.


def flip_in_flight(monkeypatch, byte, packet=0):
    """Corrupt one of the packets that reach CPE 1, as it leaves the receive buffer."""
    get, numbers = Port.get, count()

    @coroutine
    def corrupting(port):
        data = yield from get(port)
        if port.number == 1 and next(numbers) == packet:
            return data[:byte] + bytes([data[byte] ^ 1]) + data[byte + 1 :]
        return data

    monkeypatch.setattr(Port, "get", corrupting)


def two_cells(seed, generations=1, dim=5):
    """Only a traced run has its packets pass through a `Port`."""
    pair = {"machine.mesh.rows": 1, "machine.mesh.cols": 2, "dim": dim, "islands": 1}
    return hpga.run(generations=generations, seed=seed, trace=True, save_population=True, set=pair)


def test_flipping_a_bit_in_flight_changes_the_outcome(monkeypatch):
    # Each of two cells can only copy the other. Take a run where cell 1 adopts cell 0's genes.
    seed = next(n for n in range(20) if two_cells(n, 0).population.fitness.argmin() == 0)
    clean = two_cells(seed)
    flip_in_flight(monkeypatch, byte=2)
    corrupted = two_cells(seed)
    assert corrupted.population_sha256 != clean.population_sha256
    difference = corrupted.population.genes[0] ^ clean.population.genes[0]
    assert difference.tolist() == [[0, 0, 0, 0, 0], [0b100, 0, 0, 0, 0]]


@pytest.mark.parametrize("byte", [26, 27], ids=["src", "dst"])
@pytest.mark.parametrize("packet", [0, 4, 8], ids=["of a group", "alone", "of the fitness"])
def test_a_corrupt_header_is_a_fault(monkeypatch, packet, byte):
    flip_in_flight(monkeypatch, byte, packet)
    with pytest.raises(ProgramFault, match="header is not that of the record that was expected"):
        two_cells(seed=1, dim=10)
