"""The register buses: 256-bit packets between the ports that `wiring` joins.

A put places a packet in the sender's buffer. The oldest packet there leaves when its own port
and every target's port are free, and every target has a receive slot. It holds that slot from
then until a get takes it. Rivals are served oldest first, then by lowest CPE id.

A packet may leave in the cycle of its put, and its age counts from when it entered the buffer.
Ports stay busy for `cycles_per_packet`; one that comes free within a cycle serves in that cycle
and carries the fraction. A get ends when its packet has arrived, and takes at least its issue.
On a long line it also needs the segments that it crosses, and flies for longer: see `long_lines`.
"""

from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain, islice
from operator import attrgetter
from types import coroutine
from typing import Final, Literal

from swsim.hardware.clock import TICKS_PER_CYCLE, Clock
from swsim.hardware.core import Core, Location, Obstacle, Operation, Origin, Wait
from swsim.hardware.long_lines import LongLine
from swsim.machine.description import Machine
from swsim.machine.pricing import Basis, fixed_cost
from swsim.records.counters import BUS_SPANS, PACKET_COUNTERS
from swsim.records.events import PacketSent, PacketTaken
from swsim.records.ledger import RECEIVE_STALL, SEND_STALL

PACKET_BYTES: Final = 32

# Each CPE has one port on each lane: its row, its column, or the links that run one diagonal way.
Lane = Literal["row", "col"] | tuple[int, int]
_LINE_NAMES: Final = {"row": "row", "col": "column", "diagonal": "diagonal link"}
_PRIORITY: Final = attrgetter("priority")


@dataclass(frozen=True, slots=True)
class Route:
    """The way from a port to one target, or to all the others on its bus."""

    targets: tuple["Port", ...]
    latency_cycles: int
    packet_ticks: int
    cycle_basis: Basis
    """Of each cycle that a packet spends on this way, queueing included."""


# Plain tuples, since making them is much of the cost of simulating a packet.
Outgoing = tuple[Route, int, Basis, bytes, Location]
"""A packet's route, the cycle and the basis of its put, its data, and the put's location."""
Incoming = tuple[int, Origin, Outgoing, "Port", PacketSent | None]
"""Its arrival, what let it leave, the packet, its sender, and what the observers were told."""


class Port:
    """One CPE's send and receive buffers on one bus."""

    __slots__ = (
        "axis",
        "blocked_senders",
        "broadcast",
        "buses",
        "core",
        "counter",
        "get_cycle",
        "getting",
        "held_by",
        "in_free_tick",
        "inbox",
        "last_in",
        "last_out",
        "line",
        "long_line",
        "number",
        "out_free_tick",
        "outbox",
        "place",
        "priority",
        "putting",
        "received",
        "routes",
        "sent",
        "stalled_put",
    )

    def __init__(self, buses: "RegisterBuses", core: Core, axis: str, number: int) -> None:
        self.buses, self.core, self.axis, self.number = buses, core, axis, number
        self.counter = PACKET_COUNTERS[axis]
        self.outbox: deque[Outgoing] = deque()
        self.inbox: deque[Incoming] = deque()
        self.out_free_tick = self.in_free_tick = 0
        self.last_out = self.last_in = self.held_by = core.origin()
        """Origins: of the last packets to use the port, and of what delays its oldest packet."""
        self.priority = 0
        """The rank of the oldest outgoing packet in arbitration: lowest first."""
        self.stalled_put: tuple[bytes, Route, int] | None = None
        """The arguments of a `begin_put` that found the send buffer full."""
        self.get_cycle: int | None = None
        """The start of a get that waits for a packet to leave its sender."""
        self.blocked_senders: list[Port] = []
        self.putting = Wait(SEND_STALL, f"put_{axis}", self, buses.issue_cycles)
        self.getting = Wait(RECEIVE_STALL, f"get_{axis}", self, buses.issue_cycles)
        self.line: Sequence[Port] = ()
        """The ports that may send to this one. On a bus, it is among them itself."""
        self.place = -1
        """Its own among those, on a bus."""
        self.long_line: LongLine | None = None
        self.sent = self.received = 0
        self.routes: dict[int, Route] = {}
        self.broadcast: Route

    @coroutine
    def put(self, data: bytes, route: Route) -> Operation[None]:
        """Place a packet in the send buffer, once that has room."""
        if self.core.clock.auditor:
            yield from self.core.be_late("put")
        self.begin_put(data, route, self.core.since)
        yield self.putting

    @coroutine
    def get(self) -> Operation[bytes]:
        """The oldest packet of the receive buffer, once there is one."""
        core = self.core
        self.begin_get(core.since)
        yield self.getting
        _, _, packet, _, event = self.inbox.popleft()
        if event:
            core.clock.emit(PacketTaken(event, core.id, core.since))
        if core.clock.auditor:
            core.clock.auditor.take(self)
        while self.blocked_senders:  # A receive slot has come free.
            sender = self.blocked_senders.pop()
            sender.held_by = (core, core.since, core.basis)
            self.buses[core.since].append(sender)
        return packet[3]

    def begin_put(self, data: bytes, route: Route, cycle: int) -> None:
        """Have the core woken when a put that starts at `cycle` would end."""
        buses, core = self.buses, self.core
        if not self.outbox:
            self.priority = cycle * buses.port_count + self.number
            buses[cycle].append(self)
        elif len(self.outbox) >= buses.send_slots:
            self.stalled_put = (data, route, cycle)
            return
        self.outbox.append((route, cycle, core.basis, data, core.location))
        if core.clock.auditor:
            core.clock.auditor.put(self, route)
        if buses.issue_basis:
            core.basis += buses.issue_basis
        core.clock[cycle + buses.issue_cycles].cores.append(core)

    def begin_get(self, cycle: int) -> None:
        """Have the core woken when a get that starts at `cycle` would end."""
        if not self.inbox:
            self.get_cycle = cycle
            return
        core, end = self.core, cycle + self.buses.issue_cycles
        if self.inbox[0][0] > end:
            end, origin, packet, _, _ = self.inbox[0]
            core.follow(origin, (end - origin[1]) * packet[0].cycle_basis)
        elif self.buses.issue_basis:
            core.basis += self.buses.issue_basis
        core.clock[end].cores.append(core)

    def hold_for(self, cycles: int) -> None:
        """Send nothing for so long."""
        until_tick = (self.core.clock.now + cycles) * TICKS_PER_CYCLE
        self.out_free_tick = max(self.out_free_tick, until_tick)

    def obstacle(self, core: Core) -> Obstacle:
        """The full buffer that stalls a put, or the packet that a get lacks."""
        buses, line = self.buses, _LINE_NAMES[self.axis]
        terms = {"axis": self.axis, "line": line, "slots": buses.send_slots + buses.receive_slots}
        if self.stalled_put is not None:
            state = (
                f"{line} send buffer full ({len(self.outbox)}/{buses.send_slots}), and so is the "
                f"target's receive buffer ({buses.receive_slots}/{buses.receive_slots})"
            )
            return Obstacle("full buffers", state, self._full_targets(), terms, True, "receiving")
        state = f"{line} receive buffer empty (0/{buses.receive_slots})"
        for peer in self.line:
            if any(self in route.targets for route, *_ in peer.outbox):
                full = peer._full_targets()
                state += f"; a packet for it is held in the send buffer of {peer.core.id}"
                terms["holder"] = full[0].id
                return Obstacle("held packet", state, full, terms, True, "receiving")
        kind = "no packet"
        for other in (ports[self.number] for ports in buses.lanes.values()):
            if other.inbox and other.axis != self.axis:
                state += f", but get_{other.axis} would find {len(other.inbox)}"
                kind, terms["other"] = "wrong bus", other.axis
        peers = [port.core for port in self.line if port is not self]
        return Obstacle(kind, state, peers, terms, False, "sending")

    def _full_targets(self) -> list[Core]:
        """The cores that hold back the oldest outgoing packet."""
        targets = self.outbox[0][0].targets
        return [port.core for port in targets if len(port.inbox) >= self.buses.receive_slots]


class RegisterBuses(dict[int, list[Port]]):
    """All the buses of one core group. `buses[n]` lists the ports that try to send at cycle n.

    A port with packets to send is always in one such list, or in one target's blocked senders.
    """

    __slots__ = (
        "clock",
        "issue_basis",
        "issue_cycles",
        "lanes",
        "long_lines",
        "port_count",
        "receive_slots",
        "send_slots",
    )

    def __init__(self, machine: Machine, clock: Clock) -> None:
        spec, issue = machine.regbus, fixed_cost(machine, "regbus.issue_cycles")
        self.clock, self.port_count = clock, machine.mesh.size
        self.send_slots, self.receive_slots = spec.send_slots, spec.receive_slots
        self.issue_cycles, self.issue_basis = issue.cycles, issue.basis
        self.lanes: dict[Lane, list[Port]] = {}
        """The ports of each lane, by CPE id."""
        self.long_lines: list[LongLine] = []

    def __missing__(self, cycle: int) -> list[Port]:
        ports = self[cycle] = []
        self.clock[cycle].arbiters.append(self._arbitrate)
        return ports

    def add_lane(self, lane: Lane, cores: Sequence[Core]) -> list[Port]:
        """Give each core a port, which has no routes yet."""
        axis = lane if isinstance(lane, str) else "diagonal"
        ports = self.lanes[lane] = [Port(self, core, axis, n) for n, core in enumerate(cores)]
        return ports

    @property
    def ports(self) -> list[Port]:
        """Lane by lane, and then by CPE id."""
        return list(chain(*self.lanes.values()))

    def busy_ticks(self) -> dict[str, int]:
        """So far, of the busiest port in either direction, and of the busiest segment."""
        ports = (
            max(port.sent, port.received * (port.axis != "diagonal")) * route.packet_ticks
            for port in self.ports
            for route in islice(port.routes.values(), 1)
        )
        return {
            "register_port": max(ports, default=0),
            "register_line": max((line.busy_ticks for line in self.long_lines), default=0),
        }

    def reset(self) -> None:
        """Forget how recently, and how much, each port was used."""
        for port in self.ports:
            port.out_free_tick = port.in_free_tick = port.sent = port.received = 0
        for line in self.long_lines:
            line.reset()

    def _arbitrate(self) -> None:
        """The simulator's innermost loop, which is why it calls so little."""
        receive_slots, is_observed = self.receive_slots, bool(self.clock.observers)
        now, auditor = self.clock.now, self.clock.auditor
        now_tick = now * TICKS_PER_CYCLE
        next_cycle_tick = now_tick + TICKS_PER_CYCLE
        for port in sorted(self.pop(now), key=_PRIORITY):
            outbox = port.outbox
            route = outbox[0][0]
            start_tick = port.out_free_tick if port.out_free_tick > now_tick else now_tick
            held_by = port.last_out
            for target in route.targets:
                if len(target.inbox) >= receive_slots:
                    target.blocked_senders.append(port)
                    break
                if target.in_free_tick > start_tick:
                    start_tick, held_by = target.in_free_tick, target.last_in
            else:
                arrival = now + route.latency_cycles
                if line := port.long_line:
                    place, first, last = port.place, route.targets[0].place, target.place
                    arrival += line.extra_cycles[max(place - first, last - place)]
                    crossed = line.crossed(place, first, last)
                    for segment in crossed:
                        if segment.last and segment.free_tick - line.slack_ticks > start_tick:
                            start_tick, held_by = segment.free_tick - line.slack_ticks, segment.last
                if start_tick >= next_cycle_tick:
                    port.held_by = held_by
                    self[start_tick // TICKS_PER_CYCLE].append(port)
                    continue
                packet = outbox.popleft()
                origin = (port.core, now, packet[2]) if packet[1] == now else port.held_by
                port.last_out = port.held_by = origin
                if line:
                    line.carry(crossed, start_tick, origin)
                event = self._report(port, packet, arrival) if is_observed else None
                incoming = (arrival, origin, packet, port, event)
                port.sent += 1
                counters = port.core.counters
                counters[port.counter] += 1
                # A broadcast spans its line. On a diagonal link, both places are -1.
                reached = len(route.targets)
                counters[BUS_SPANS] += abs(target.place - port.place) if reached == 1 else reached
                port.out_free_tick = free_tick = start_tick + route.packet_ticks
                if auditor:
                    auditor.depart(port)
                for target in route.targets:
                    target.in_free_tick, target.last_in = free_tick, origin
                    target.inbox.append(incoming)
                    target.received += 1
                    if target.get_cycle is not None:
                        target.begin_get(target.get_cycle)
                        target.get_cycle = None
                if outbox:
                    next_route, put_next, _, _, _ = outbox[0]
                    port.priority = put_next * self.port_count + port.number
                    is_same = next_route is route and put_next <= now and route.targets
                    if is_same and len(target.inbox) >= receive_slots:
                        target.blocked_senders.append(port)  # Trying would only find that out.
                    else:
                        free_cycle = free_tick // TICKS_PER_CYCLE
                        self[free_cycle if free_cycle > put_next else put_next].append(port)
                if port.stalled_put is not None:
                    data, its_route, wanted = port.stalled_put
                    port.stalled_put = None
                    if now > wanted:
                        port.core.follow(origin, (now - origin[1]) * route.cycle_basis)
                    port.begin_put(data, its_route, now)

    def _report(self, port: Port, packet: Outgoing, arrival: int) -> PacketSent:
        route, put_cycle, _, data, location = packet
        ends = port.core.id, tuple(target.core.id for target in route.targets)
        times = put_cycle, self.clock.now, arrival
        event = PacketSent(*ends, port.axis, data, *times, port.core.resolve(location))
        self.clock.emit(event)
        return event
