"""The shots, the servers, and when those are down."""

import math
from collections.abc import Mapping
from typing import Annotated, Any, Final, Self

from pydantic import Field, field_validator, model_validator

from hpga.balancers.settings import BalancerSettings, Positive
from swkit.errors import InputError, located_at
from swkit.inputs.settings import Section, check_keys, validate
from swkit.inputs.units import Real

_MAX_HOURS: Final = 1e6
_MAX_TASKS: Final = 100_000


class Servers(Section):
    """Some servers of one kind."""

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
    server: Positive
    """Servers count from 1, in the order listed."""
    start_hours: Annotated[Real, Field(ge=0, le=_MAX_HOURS)] = 0.0
    hours: Annotated[Real, Field(gt=0, le=_MAX_HOURS)] | None = None
    """Without it, the server never comes back."""


# The counts are the paper's. It gives no speeds, so these are assumed.
_PAPERS_SERVERS: Final = (
    {"name": "S2090", "count": 24, "shots_per_hour": 6},
    {"name": "K10", "count": 24, "shots_per_hour": 8},
    {"name": "S1070", "count": 12, "shots_per_hour": 3},
)


class ShotSettings(BalancerSettings):
    shots: Annotated[Positive, Field(le=10**9)] = 29_328
    shots_per_task: Positive = 24
    """Assumed: the paper does not say."""
    servers: list[Servers]
    speeds_are_assumed: bool
    """For the report to say so. By default, true only of the built-in servers."""
    outages: list[Outage] = Field(default_factory=list)

    @property
    def server_count(self) -> int:
        return sum(kind.count for kind in self.servers)

    @model_validator(mode="before")
    @classmethod
    def _read_lists(cls, given: dict[str, Any]) -> dict[str, Any]:
        return (
            {"speeds_are_assumed": "servers" not in given}
            | given
            | {
                "servers": _entries("servers", given.get("servers", _PAPERS_SERVERS), Servers),
                "outages": _entries("outages", given.get("outages", ()), Outage),
            }
        )

    @model_validator(mode="after")
    def _check_together(self) -> Self:
        if not self.servers:
            raise ValueError("servers is empty: list at least one")
        self._check_room_for(self.server_count, "servers")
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


def _entries(key: str, given: Any, model: type[Section]) -> list[Section]:
    """Checked one by one, so that an error names its entry."""
    if not (isinstance(given, list | tuple) and all(isinstance(each, Mapping) for each in given)):
        raise InputError(f"{key} should be a list of tables with {', '.join(model.model_fields)}")
    entries = []
    for number, entry in enumerate(given, start=1):
        with located_at(f"{key}, entry {number}"):
            check_keys(map(str, entry), model.model_fields)
            entries.append(validate(model, entry))
    return entries
