"""Shot balancing, against exhaustive search, worked cases and random outages."""

import json
import math
import random
from itertools import pairwise, product
from pathlib import Path

import numpy as np
import pytest

import hpga
from commands import command
from hpga.balancers.shots.settings import ShotSettings
from hpga.balancers.shots.strategies import fitness
from swsim import InputError

EXAMPLE = Path(__file__).parents[2] / "examples" / "balancing" / "servers.toml"
HOUR = 3600


def balance(speeds=(1, 3), **settings):
    servers = [{"shots_per_hour": speed} for speed in speeds]
    small = {"servers": servers, "shots": 12, "shots_per_task": 1, "ga": {"generations": 30}}
    return hpga.balance_shots(**small | settings)


def hours_of(result):
    return {name: round(each.seconds / HOUR, 3) for name, each in result.strategies.items()}


def papers_fitness(times):
    mean, shares = sum(times) / len(times), [time / max(times) for time in times]
    deviation = math.dist(shares, [sum(shares) / len(shares)] * len(shares)) / len(shares) ** 0.5
    return (1 - (max(times) - min(times)) / mean) * (1 - deviation)


def test_the_fitness_is_the_papers():
    # A spread of 2 about a mean of 3; utilisations of 0.5 and 1, each 0.25 from their mean.
    assert fitness(np.array([[2.0, 4.0], [5.0, 5.0]])) == pytest.approx([1 / 3 * 0.75, 1])


@pytest.mark.parametrize("speeds", [(1, 2, 4), (3, 4, 5), (2, 2, 7)])
def test_small_cases_against_every_assignment(speeds):
    def times(tasks, places):
        return [
            sum(shots for shots, at in zip(tasks, places, strict=True) if at == server) / speed
            for server, speed in enumerate(speeds)
        ]

    def all_times(tasks):
        return [times(tasks, places) for places in product(range(3), repeat=len(tasks))]

    singly, least_hours = balance(speeds, shots=7), min(map(max, all_times([1] * 7)))
    assert singly.lower_bound_seconds == pytest.approx(least_hours * HOUR)
    assert hours_of(singly)["greedy"] == round(least_hours, 3)

    schedule = balance(speeds, shots=20, shots_per_task=3).strategies["ga"].schedule
    work = [bar for bar in schedule if bar.activity == "work"]
    found = times([len(bar.items) for bar in work], [bar.core_group - 1 for bar in work])
    fittest = max(map(papers_fitness, all_times([3] * 6 + [2])))
    assert papers_fitness(found) == pytest.approx(fittest)


def test_an_outage_worked_on_paper():
    """The slow server does one shot, loses half of the next, and is back at 11.5 hours."""
    result = balance(outages=[{"server": 1, "start_hours": 1.5, "hours": 10}])
    rest = round(11 / 3, 3)
    assert hours_of(result) == {"static": 11.5 + 5, "polling": rest, "greedy": rest, "ga": rest}
    assert result.lower_bound_seconds == pytest.approx(11 / 3 * HOUR)
    [lost] = [bar for bar in result.strategies["static"].schedule if bar.activity == "lost"]
    assert (lost.start_seconds, lost.end_seconds) == pytest.approx((HOUR, 1.5 * HOUR), abs=0.01)


@pytest.mark.parametrize("seed", range(25))
def test_every_shot_completes_exactly_once_under_random_outages(seed):
    rng = random.Random(seed)
    speeds, shots = [rng.uniform(1, 9) for _ in range(rng.randint(1, 4))], rng.randint(1, 90)
    outages = [
        {
            "server": rng.randint(1, len(speeds)),
            "start_hours": rng.choice([0, 1, rng.uniform(0, 6)]),
            "hours": rng.choice([1e-12, 1, rng.uniform(0, 6)]),
        }
        for _ in range(rng.randint(1, 8))
    ]
    per_task, ga = rng.randint(1, 9), {"generations": 3}
    result = balance(speeds, shots=shots, shots_per_task=per_task, outages=outages, ga=ga)
    for outcome in result.strategies.values():
        work = sorted(bar for bar in outcome.schedule if bar.activity == "work")
        assert sorted(shot for bar in work for shot in bar.items) == list(range(shots))
        assert outcome.seconds >= max(result.lower_bound_seconds, *(b.end_seconds for b in work))
        for one, other in pairwise(work):
            assert one.core_group != other.core_group or one.end_seconds <= other.start_seconds
        for bar in work:
            start, end = bar.start_seconds / HOUR, bar.end_seconds / HOUR
            assert end - start == pytest.approx(len(bar.items) / speeds[bar.core_group - 1])
            for outage in (each for each in outages if each["server"] == bar.core_group):
                down = outage["start_hours"]
                assert end <= down or start >= down + outage["hours"]


def test_only_the_static_shares_wait_for_a_server_that_never_returns():
    result = balance(outages=[{"server": 2, "start_hours": 1.1}])
    assert hours_of(result) == {"static": math.inf, "polling": 9, "greedy": 9, "ga": 9}
    assert json.loads(result.to_json())["strategies"]["static"]["seconds"] is None
    static = result.table().rows[0]
    assert (static[1], static[-1]) == ("never", 6 + 3)
    assert result.gantt().axes[0].get_title() == "static: never ends"


def test_the_example_is_the_papers_job_and_labels_its_speeds():
    example, default = (ShotSettings.resolve(file)[0] for file in (EXAMPLE, None))
    assert (example.shots, [kind.count for kind in example.servers]) == (29_328, [24, 24, 12])
    assert example.model_copy(update={"outages": []}) == default
    assert default.speeds_are_assumed
    assert "assumed" not in balance().table().title


def test_the_command_refuses_a_cluster_that_is_down_for_ever():
    settings = "--set=servers=[{shots_per_hour=2}]", "--set=outages=[{server=1}]"
    done = command("hpga", "balance-shots", *settings, status=2)
    assert "every server goes down for ever" in done.stderr


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"speeds": [1, 0]}, "servers, entry 2: shots_per_hour = 0"),
        ({"speeds": [math.nan]}, "finite"),
        ({"speeds": []}, "servers is empty"),
        ({"servers": [{"count": 2}]}, "entry 1: shots_per_hour is missing"),
        ({"servers": [{"count": 10**6, "shots_per_hour": 1}]}, "need a core group each"),
        ({"servers": 3}, "list of tables"),
        ({"outages": [{"server": 3, "hours": 1}]}, "names server 3"),
        ({"outages": [{"server": 1, "hours": -1}]}, "outages, entry 1: hours = -1"),
        ({"outages": [{"server": 1, "hour": 1}]}, "Did you mean 'hours'"),
        ({"shots": 0}, "shots = 0"),
        ({"shots": 10**7}, "raise shots_per_task to 100"),
    ],
)
def test_bad_input_is_refused_with_its_cause(settings, cause):
    with pytest.raises(InputError, match=cause):
        balance(**settings)
