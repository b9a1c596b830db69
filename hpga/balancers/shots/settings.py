"""The shots, the servers and their outages: as the user gives them, and in whole cycles."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Annotated, Any, Final, Self

from pydantic import Field, field_validator, model_validator

from hpga.balancers.settings import BalancerSettings, Positive
from swkit.errors import located_at
from swkit.inputs.settings import Section, check_keys, validate
from swkit.inputs.units import Real
from swsim import InputError

_MAX_HOURS: Final = 1e6
_MAX_TASKS: Final = 100_000

HOUR_SECONDS: Final = 3600


class ServerGroup(Section):
    """`count` servers of one speed."""

    name: str = "server"
    count: Positive = 1
    shots_per_hour: Annotated[Real, Field(gt=0, le=1e9)]
    """Of each. This is the paper's matching degree, p."""

    @field_validator("shots_per_hour")
    @classmethod
    def _check_speed(cls, speed: float) -> float:
        if speed < 1 / _MAX_HOURS:
            raise ValueError(f"a shot should take at most {_MAX_HOURS:,.0f} hours")
        return speed


class Outage(Section):
    """A period in which one server is down."""

    server: Positive
    """Servers count from 1, in the order listed."""
    start_hours: Annotated[Real, Field(ge=0, le=_MAX_HOURS)] = 0.0
    hours: Annotated[Real, Field(gt=0, le=_MAX_HOURS)] | None = None
    """Without it, the server never comes back."""


# The counts are the paper's. It gives no speeds, so these are assumed.
_PAPER_SERVERS: Final = (
    {"name": "S2090", "count": 24, "shots_per_hour": 6},
    {"name": "K10", "count": 24, "shots_per_hour": 8},
    {"name": "S1070", "count": 12, "shots_per_hour": 3},
)


class ShotSettings(BalancerSettings):
    """The settings of `hpga.balance_shots`. The default shots and servers are the paper's."""

    shots: Annotated[Positive, Field(le=10**9)] = 29_328
    shots_per_task: Positive = 24
    """Assumed: the paper does not say."""
    servers: list[ServerGroup]
    speeds_are_assumed: bool
    """For the report to say so. By default, true only of the built-in servers."""
    outages: list[Outage] = Field(default_factory=list)

    @property
    def server_count(self) -> int:
        """The number of servers in all groups together."""
        return sum(kind.count for kind in self.servers)

    @model_validator(mode="before")
    @classmethod
    def _read_lists(cls, given: dict[str, Any]) -> dict[str, Any]:
        servers = _validate_entries("servers", given.get("servers", _PAPER_SERVERS), ServerGroup)
        outages = _validate_entries("outages", given.get("outages", ()), Outage)
        defaults = {"speeds_are_assumed": "servers" not in given}
        return defaults | given | {"servers": servers, "outages": outages}

    @model_validator(mode="after")
    def _check_together(self) -> Self:
        if not self.servers:
            raise ValueError("servers is empty: list at least one")
        self._check_core_groups(self.server_count, "servers")
        if (least := math.ceil(self.shots / _MAX_TASKS)) > self.shots_per_task:
            raise ValueError(
                f"{self.shots:,} shots make more than {_MAX_TASKS:,} tasks: "
                f"raise shots_per_task to {least:,}"
            )
        if (last := max((each.server for each in self.outages), default=0)) > self.server_count:
            raise ValueError(
                f"an outage names server {last}, and they are 1 to {self.server_count}"
            )
        if len({each.server for each in self.outages if each.hours is None}) == self.server_count:
            raise ValueError("every server goes down for ever: give some outage its hours")
        return self


def _validate_entries(key: str, given: Any, model: type[Section]) -> list[Section]:
    """Checked one by one, so that an error names its entry."""
    if not (isinstance(given, list | tuple) and all(isinstance(each, Mapping) for each in given)):
        raise InputError(f"{key} should be a list of tables with {', '.join(model.model_fields)}")
    entries = []
    for number, entry in enumerate(given, start=1):
        with located_at(f"{key}, entry {number}"):
            check_keys(map(str, entry), model.model_fields)
            entries.append(validate(model, entry))
    return entries


@dataclass(frozen=True)
class ShotServer:
    """One server: the cycles that it takes for a shot, and when it is down."""

    shot_cycles: int
    outages: Sequence[tuple[int, float]]
    """The first cycle down and the first up again, which may be infinite. In order, and apart."""

    def next_outage(self, cycle: int) -> tuple[float, float]:
        """The start and end of the outage under way at `cycle`, or else of the next.

        Both are infinite if there is none.
        """
        return next((each for each in self.outages if each[1] > cycle), (math.inf, math.inf))

    def max_shots_by(self, deadline_cycle: int) -> int:
        """The most shots that it can finish by a cycle. An outage loses the shot under way."""
        starts = [0, *(up for _, up in self.outages)]
        ends = [*(down for down, _ in self.outages), math.inf]
        return sum(
            int(min(end, deadline_cycle) - start) // self.shot_cycles
            for start, end in zip(starts, ends, strict=True)
            if start < deadline_cycle
        )


def servers_of(settings: ShotSettings) -> dict[int, ShotServer]:
    """Each server by its number, which is also its core group. Outages that overlap are joined."""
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
        number: ShotServer(math.ceil(hour_cycles / speed), outages.get(number, []))
        for number, speed in enumerate(speeds, start=1)
    }


def lower_bound_cycles(servers: Sequence[ShotServer], shots: int) -> int:
    """The least time for `shots`, were they handed out singly, for free, with outages foreseen.

    At least one server must not go down for ever.
    """
    too_soon, enough = 0, math.inf
    while enough - too_soon > 1:
        deadline = 2 * too_soon + 1 if enough == math.inf else (too_soon + int(enough)) // 2
        if sum(server.max_shots_by(deadline) for server in servers) >= shots:
            enough = deadline
        else:
            too_soon = deadline
    return int(enough)
