"""What the register buses tell an observer: each packet's way, and why it left when it did.

Nothing here is called unless there is an observer.
"""

from collections import defaultdict, deque
from typing import TYPE_CHECKING, NamedTuple

from swsim.hardware.blame import locate
from swsim.records.events import Moment, PacketSent, PacketTaken

if TYPE_CHECKING:
    from swsim.hardware.regbus import Incoming, Port, Route


class Departure(NamedTuple):
    packet: PacketSent
    origin: Moment
    """Its put; or the get that made room for it; or the origin of the packet that it followed."""


class BusProbe:
    def __init__(self) -> None:
        self._unread: defaultdict[Port, deque[Departure]] = defaultdict(deque)
        self._last_from: dict[Port, Departure] = {}
        self._last_to: dict[Port, Departure] = {}
        self._room_cycle: dict[Port, int] = {}
        """When a get last took from each receive buffer while it was full."""

    def note_departure(
        self, port: "Port", route: "Route", put_cycle: int, sent: "Incoming"
    ) -> PacketSent:
        """A packet has just been given a slot in each of its targets."""
        data, arrival, _, _, call = sent
        ends = port.core.id, tuple(target.core.id for target in route.targets)
        times = put_cycle, port.core.clock.now, arrival
        packet = PacketSent(*ends, port.axis, data, *times, locate(call))
        self._last_from[port] = departure = Departure(packet, self._origin(packet, port, route))
        if port.stalled_put is not None:
            port.core.waited_for = departure.origin
        for target in route.targets:
            self._last_to[target] = departure
            self._unread[target].append(departure)
            if target.core.wait is target.getting:
                self.note_get(target)
        return packet

    def note_get(self, port: "Port") -> None:
        """A get is under way. If its packet is known and makes it stall, that is its cause."""
        unread = self._unread[port]
        if unread and unread[0].packet.arrival_cycle > port.earliest_take:
            port.core.waited_for = unread[0].origin

    def note_take(self, port: "Port") -> PacketTaken:
        now = port.core.clock.now
        if len(port.inbox) >= port.buses.receive_slots:
            self._room_cycle[port] = now
        return PacketTaken(self._unread[port].popleft().packet, port.core.id, now)

    def _origin(self, packet: PacketSent, port: "Port", route: "Route") -> Moment:
        now = packet.sent_cycle
        if now == packet.put_cycle:
            return Moment(packet.source, now)
        for target in route.targets:
            if self._room_cycle.get(target) == now:
                return Moment(target.core.id, now)
        ahead = [self._last_from.get(port), *map(self._last_to.get, route.targets)]
        return max(filter(None, ahead), key=lambda each: each.packet.sent_cycle).origin
