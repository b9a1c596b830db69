"""What a row or a column adds to a packet's time, once it is too long for its wires.

The *segment* between two neighbours carries `regbus.line_channels` packets at once in each
direction. It lets that many start together, and after that one for each such share of a packet's
time. A packet needs every segment that it crosses as it leaves.
"""

from dataclasses import dataclass

from swsim.hardware.core import Origin
from swsim.machine.description import RegisterBus
from swsim.machine.pricing import whole_cycles


@dataclass(slots=True)
class LineSegment:
    """The wires between two neighbours, in one direction."""

    free_tick: int = 0
    """When the shares of its packets so far will have passed, one after another."""
    packets: int = 0
    last: Origin | None = None
    """Of the latest packet."""


def is_crowded(spec: RegisterBus, length: int) -> bool:
    """Whether a line's ports can ask for more channels than it has."""
    return length // 2 > spec.line_channels


def is_far(spec: RegisterBus, length: int) -> bool:
    """Whether some packets of a line go further than their latency covers."""
    return length - 1 > spec.reach_cpes


class LongLine:
    """A line that is crowded, or far from end to end. A *place* counts its CPEs from 0."""

    def __init__(self, spec: RegisterBus, length: int, packet_ticks: int) -> None:
        self.extra_cycles = [
            whole_cycles(hops * spec.hop_cycles) if hops > 0 else 0
            for hops in range(-spec.reach_cpes, length - spec.reach_cpes)
        ]
        """Of latency, by distance."""
        self.share_ticks = packet_ticks // spec.line_channels
        self.slack_ticks = self.share_ticks * (spec.line_channels - 1)
        """A packet may start this long before a segment's `free_tick`."""
        count = length - 1 if is_crowded(spec, length) else 0
        self.up, self.down = ([LineSegment() for _ in range(count)] for _ in range(2))
        """Segment n joins places n and n + 1."""

    def crossed(self, place: int, first: int, last: int) -> list[LineSegment]:
        """From a sender to targets at the places from `first` to `last`."""
        return self.down[first:place] + self.up[place:last]

    def carry(self, segments: list[LineSegment], start_tick: int, origin: Origin) -> None:
        """A packet leaves."""
        for segment in segments:
            segment.free_tick = max(segment.free_tick, start_tick) + self.share_ticks
            segment.packets += 1
            segment.last = origin

    @property
    def busy_ticks(self) -> int:
        """So far, of the busiest segment."""
        return max((each.packets for each in self.up + self.down), default=0) * self.share_ticks

    def reset(self) -> None:
        """Forget how recently, and how much, each segment was used."""
        for segment in self.up + self.down:
            segment.free_tick = segment.packets = 0
