"""The register buses: 256-bit packets between the ports that `wiring` joins.

A put places a packet in the sender's buffer. The oldest packet there leaves when its own port
and every target's port are free, and every target has a receive slot. It holds that slot from
then until a get takes it. Rivals are served oldest first, then by lowest CPE id.

A packet may leave in the cycle of its put, and its age counts from when it entered the buffer.
Ports stay busy for `cycles_per_packet`; one that comes free within a cycle serves in that cycle
and carries the fraction. A get ends when its packet has arrived, and takes at least its issue.
"""

from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain
from operator import attrgetter
from types import coroutine
from typing import Final, Literal

from swsim.hardware.blame import Call
from swsim.hardware.bus_probe import BusProbe
from swsim.hardware.clock import TICKS_PER_CYCLE, Clock
from swsim.hardware.core import Core, Obstacle, Operation, Wait
from swsim.machine.description import Machine
from swsim.machine.pricing import fixed_cost
from swsim.records.ledger import BUSES, RECEIVE_STALL, SEND_STALL

PACKET_BYTES: Final = 32

# Each CPE has one port on each lane: its row, its column, or the links that run one diagonal way.
Lane = Literal["row", "col"] | tuple[int, int]
_LINE_NAMES: Final = {"row": "row", "col": "column", "diagonal": "diagonal link"}


@dataclass(frozen=True, slots=True)
class Route:
    targets: tuple["Port", ...]
    latency_cycles: int
    packet_ticks: int
    is_assumed: bool


# Plain tuples, since making them is much of the cost of simulating a packet.
Outgoing = tuple[bytes, Route, int, int, Call | None]  # data, route, put cycle, assumed, call
Incoming = tuple[bytes, int, int, "Port", Call | None]  # data, arrival, assumed, sender, call


class Port:
    """One CPE's send and receive buffers on one bus."""

    __slots__ = (
        "assumed_by_holder",
        "axis",
        "blocked_senders",
        "broadcast",
        "buses",
        "core",
        "earliest_take",
        "getting",
        "in_free_tick",
        "inbox",
        "is_waiting",
        "line",
        "number",
        "out_free_tick",
        "outbox",
        "packets_sent",
        "priority",
        "putting",
        "routes",
        "stall_cycles",
        "stalled_put",
    )

    def __init__(self, buses: "RegisterBuses", core: Core, axis: str, number: int) -> None:
        self.buses, self.core, self.axis, self.number = buses, core, axis, number
        self.outbox: deque[Outgoing] = deque()
        self.inbox: deque[Incoming] = deque()
        self.out_free_tick = self.in_free_tick = 0
        self.packets_sent = 0
        self.priority = 0
        """The rank of the oldest outgoing packet in arbitration: lowest first."""
        self.stalled_put: tuple[bytes, Route, int, bool] | None = None
        """The arguments of an `offer` that found the send buffer full."""
        self.stall_cycles = 0
        """How long such offers have waited in all."""
        self.is_waiting = False
        self.blocked_senders: list[Port] = []
        self.earliest_take = 0
        self.assumed_by_holder: int | None = None
        """The assumed cycles of a target whose full buffer held back the oldest packet."""
        self.putting = Wait(SEND_STALL, f"put_{axis}", self, buses.issue_cycles)
        self.getting = Wait(RECEIVE_STALL, f"get_{axis}", self, buses.issue_cycles)
        self.line: Sequence[Port] = ()
        """The ports that may send to this one. On a bus, it is among them itself."""
        self.routes: dict[int, Route] = {}
        self.broadcast: Route

    @coroutine
    def put(self, data: bytes, route: Route) -> Operation[None]:
        self.offer(data, route, self.buses.clock.now, then_gets=False)
        yield self.putting
        self.core.assumed_cycles += self.buses.assumed_issue_cycles

    @coroutine
    def get(self) -> Operation[bytes]:
        clock = self.buses.clock
        self.expect(clock.now)
        if clock.observer:
            self.buses.probe.note_get(self)
        yield self.getting
        if clock.observer:
            clock.observer(self.buses.probe.note_take(self))
        return self.take()

    def offer(self, data: bytes, route: Route, put_cycle: int, then_gets: bool) -> None:
        """Begin a put, now or at a later cycle. Its end wakes the core, or else begins a get."""
        buses, core, outbox = self.buses, self.core, self.outbox
        if len(outbox) >= buses.send_slots:
            self.stalled_put = (data, route, put_cycle, then_gets)
            return
        if not outbox:
            self.priority = put_cycle * buses.port_count + self.number
            buses[put_cycle].append(self)
        outbox.append((data, route, put_cycle, core.assumed_cycles, core.call))
        if then_gets:
            core.assumed_cycles += buses.assumed_issue_cycles
            self.expect(put_cycle + buses.issue_cycles)
        else:
            buses.clock[put_cycle + buses.issue_cycles].cores.append(core)

    def expect(self, get_cycle: int) -> None:
        """Have the core woken when a get that starts at `get_cycle` would end."""
        self.earliest_take = earliest = get_cycle + self.buses.issue_cycles
        if self.inbox:
            arrival = self.inbox[0][1]
            self.buses.clock[arrival if arrival > earliest else earliest].cores.append(self.core)
        else:
            self.is_waiting = True

    def take(self) -> bytes:
        """End a get, which frees a receive slot."""
        data, arrival, assumed_cycles, _, _ = self.inbox.popleft()
        core = self.core
        if arrival > self.earliest_take:
            core.assumed_cycles = assumed_cycles
        else:
            core.assumed_cycles += self.buses.assumed_issue_cycles
        while self.blocked_senders:
            sender = self.blocked_senders.pop()
            if sender.out_free_tick < core.since * TICKS_PER_CYCLE:
                sender.assumed_by_holder = core.assumed_cycles
            self.buses[core.since].append(sender)
        return data

    def obstacle(self, core: Core) -> Obstacle:
        buses, line = self.buses, _LINE_NAMES[self.axis]
        if self.stalled_put is not None:
            state = (
                f"{line} send buffer full ({len(self.outbox)}/{buses.send_slots}), and so is the "
                f"target's receive buffer ({buses.receive_slots}/{buses.receive_slots})"
            )
            fix = (
                f"only {buses.send_slots + buses.receive_slots} packets fit between two CPEs. "
                f"Have the target get_{self.axis} before it waits for anything else, or "
                "alternate puts with gets."
            )
            return Obstacle(state, self._full_targets(), fix=fix, deed="receiving")
        state = f"{line} receive buffer empty (0/{buses.receive_slots})"
        for peer in self.line:
            if any(self in route.targets for _, route, *_ in peer.outbox):
                full = peer._full_targets()
                state += f"; a packet for it is held in the send buffer of {peer.core.id}"
                fix = (
                    "packets leave in order, each once all its targets have room. "
                    f"Have {full[0].id} get_{self.axis} from its full receive buffer."
                )
                return Obstacle(state, full, fix=fix, deed="receiving")
        fix = f"each get_{self.axis} needs a put or a broadcast from another CPE of that {line}."
        for other in (ports[self.number] for ports in buses.lanes.values()):
            if other.inbox and other.axis != self.axis:
                state += f", but get_{other.axis} would find {len(other.inbox)}"
                fix += f" What put_{other.axis} sends, only get_{other.axis} receives."
        peers = [port.core for port in self.line if port is not self]
        return Obstacle(state, peers, needs_all=False, fix=fix, deed="sending")

    def _full_targets(self) -> list[Core]:
        """The cores that hold back the oldest outgoing packet."""
        targets = self.outbox[0][1].targets
        return [port.core for port in targets if len(port.inbox) >= self.buses.receive_slots]


class RegisterBuses(dict[int, list[Port]]):
    """All the buses of one core group. `buses[n]` lists the ports that try to send at cycle n.

    A port with packets to send is always in one such list, or in one target's blocked senders.
    """

    __slots__ = (
        "assumed_issue_cycles",
        "clock",
        "issue_cycles",
        "lanes",
        "port_count",
        "probe",
        "receive_slots",
        "send_slots",
    )

    def __init__(self, machine: Machine, clock: Clock) -> None:
        spec, self.clock = machine.regbus, clock
        self.send_slots, self.receive_slots = spec.send_slots, spec.receive_slots
        self.issue_cycles, self.assumed_issue_cycles, _ = fixed_cost(machine, "regbus.issue_cycles")
        self.port_count, self.probe = machine.mesh.size, BusProbe()
        self.lanes: dict[Lane, list[Port]] = {}
        """The ports of each lane, by CPE id."""

    def __missing__(self, cycle: int) -> list[Port]:
        ports = self[cycle] = []
        self.clock[cycle].arbiters.append(self._arbitrate)
        return ports

    def add_lane(self, lane: Lane, cores: Sequence[Core]) -> list[Port]:
        axis = lane if isinstance(lane, str) else "diagonal"
        ports = self.lanes[lane] = [Port(self, core, axis, n) for n, core in enumerate(cores)]
        return ports

    def unread(self) -> list[Port]:
        """The ports that hold packets which no get has taken."""
        return [port for port in chain(*self.lanes.values()) if port.inbox]

    def packets_sent(self) -> list[list[int]]:
        """By kind of bus, in the order of `BUSES`, and by CPE. A broadcast counts once."""
        sent = {bus: [0] * self.port_count for bus in BUSES}
        for port in chain(*self.lanes.values()):
            sent[port.axis][port.number] += port.packets_sent
        return list(sent.values())

    def reset(self) -> None:
        """Forget how recently each port was used."""
        for port in chain(*self.lanes.values()):
            port.out_free_tick = port.in_free_tick = 0

    def _arbitrate(self) -> None:
        """The simulator's innermost loop, which is why it calls so little."""
        clock, receive_slots = self.clock, self.receive_slots
        now = clock.now
        now_tick = now * TICKS_PER_CYCLE
        next_cycle_tick = now_tick + TICKS_PER_CYCLE
        for port in sorted(self.pop(now), key=_PRIORITY):
            outbox = port.outbox
            route = outbox[0][1]
            start_tick = port.out_free_tick if port.out_free_tick > now_tick else now_tick
            for target in route.targets:
                if len(target.inbox) >= receive_slots:
                    target.blocked_senders.append(port)
                    break
                if target.in_free_tick > start_tick:
                    start_tick = target.in_free_tick
            else:
                if start_tick >= next_cycle_tick:
                    self[start_tick // TICKS_PER_CYCLE].append(port)
                    continue
                data, _, put_cycle, assumed, call = outbox.popleft()
                if port.assumed_by_holder is not None:
                    assumed, port.assumed_by_holder = port.assumed_by_holder, None
                elif route.is_assumed:
                    assumed += now - put_cycle
                arrival = now + route.latency_cycles
                on_arrival = assumed + route.latency_cycles if route.is_assumed else assumed
                packet = (data, arrival, on_arrival, port, call)
                port.packets_sent += 1
                port.out_free_tick = free_tick = start_tick + route.packet_ticks
                for target in route.targets:
                    target.in_free_tick = free_tick
                    target.inbox.append(packet)
                    if target.is_waiting:
                        target.is_waiting = False
                        earliest = target.earliest_take
                        clock[arrival if arrival > earliest else earliest].cores.append(target.core)
                if outbox:
                    _, next_route, put_next, _, _ = outbox[0]
                    port.priority = put_next * self.port_count + port.number
                    is_same = next_route is route and put_next <= now and route.targets
                    if is_same and len(target.inbox) >= receive_slots:
                        target.blocked_senders.append(port)  # Trying would only find that out.
                    else:
                        free_cycle = free_tick // TICKS_PER_CYCLE
                        self[free_cycle if free_cycle > put_next else put_next].append(port)
                if clock.observer:
                    clock.observer(self.probe.note_departure(port, route, put_cycle, packet))
                if port.stalled_put is not None:
                    later, its_route, wanted, then_gets = port.stalled_put
                    port.stalled_put = None
                    if now > wanted:
                        port.core.assumed_cycles = assumed
                        port.stall_cycles += now - wanted
                        wanted = now
                    port.offer(later, its_route, wanted, then_gets)


_PRIORITY = attrgetter("priority")
