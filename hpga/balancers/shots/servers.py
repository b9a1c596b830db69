"""Each server's speed and outages in whole cycles, and the least time that they allow."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Final

from hpga.balancers.shots.settings import ShotSettings

HOUR_SECONDS: Final = 3600


@dataclass(frozen=True)
class Server:
    shot_cycles: int
    outages: Sequence[tuple[int, float]]
    """The first cycle down and the first up again, which may be infinite. In order, and apart."""

    def next_outage(self, cycle: int) -> tuple[float, float]:
        """The one under way, or else the next."""
        return next((each for each in self.outages if each[1] > cycle), (math.inf, math.inf))

    def most_shots_by(self, deadline_cycle: int) -> int:
        """An outage loses the shot under way, so only whole shots between outages count."""
        starts = [0, *(up for _, up in self.outages)]
        ends = [*(down for down, _ in self.outages), math.inf]
        return sum(
            int(min(end, deadline_cycle) - start) // self.shot_cycles
            for start, end in zip(starts, ends, strict=True)
            if start < deadline_cycle
        )


def servers_of(settings: ShotSettings) -> dict[int, Server]:
    """By number, which is also the server's core group."""
    hour_cycles = HOUR_SECONDS * settings.machine.clock_hz
    speeds = [kind.shots_per_hour for kind in settings.servers for _ in range(kind.count)]
    outages: dict[int, list[tuple[int, float]]] = {}
    for outage in sorted(settings.outages, key=lambda outage: outage.start_hours):
        down = round(outage.start_hours * hour_cycles)
        up = math.inf if outage.hours is None else down + math.ceil(outage.hours * hour_cycles)
        earlier = outages.setdefault(outage.server, [])
        if earlier and down <= earlier[-1][1]:
            earlier[-1] = (earlier[-1][0], max(earlier[-1][1], up))
        else:
            earlier.append((down, up))
    return {
        number: Server(math.ceil(hour_cycles / speed), outages.get(number, []))
        for number, speed in enumerate(speeds, start=1)
    }


def lower_bound_cycles(servers: Sequence[Server], shots: int) -> int:
    """The optimum, were shots handed out singly, for free, and with the outages foreseen."""
    too_soon, enough = 0, math.inf
    while enough - too_soon > 1:
        deadline = 2 * too_soon + 1 if enough == math.inf else (too_soon + int(enough)) // 2
        if sum(server.most_shots_by(deadline) for server in servers) >= shots:
            enough = deadline
        else:
            too_soon = deadline
    return int(enough)
