"""What both balancers report: who did what and when, under each strategy."""

from collections.abc import Iterable, Mapping
from typing import Literal, NamedTuple

from pydantic import Field, InstanceOf

from swkit.storage.results import Record

Activity = Literal["schedule", "work", "lost", "down"]


class Stretch(NamedTuple):
    """One bar of a Gantt chart."""

    core_group: int
    """0 is the master, and workers count from 1."""
    activity: Activity
    start_seconds: float
    end_seconds: float
    items: range = range(0)
    """The individual or the shots that were worked on."""


class Outcome(Record):
    seconds: float
    """Until the master has the last result, scheduling included. Infinite if it never does."""
    scheduling_seconds: float
    utilization: float
    """The share of the workers' time that went into results."""
    schedule: list[InstanceOf[Stretch]] = Field(exclude=True, repr=False)


class Comparison(Record):
    """One load of work, under each strategy."""

    lower_bound_seconds: float
    """No schedule is shorter, even one made for free with full knowledge."""
    strategies: Mapping[str, Outcome]


def seconds_spent(schedule: Iterable[Stretch], activity: Activity) -> float:
    return sum(
        each.end_seconds - each.start_seconds for each in schedule if each.activity == activity
    )
