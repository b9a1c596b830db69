"""Balanced evaluation, against exhaustive search, worked cases and the paper's tables."""

import csv
import json
import math
from itertools import pairwise, permutations, product
from pathlib import Path

import numpy as np
import pytest

import hpga
from commands import json_of
from hpga.balancers.evaluations.settings import EvaluationSettings
from hpga.balancers.evaluations.simulation import batches_of, error_factors
from hpga.balancers.evaluations.time_laws import ResponseSurface, law_from
from swsim import InputError

EXAMPLES = Path(__file__).parents[2] / "examples" / "balancing"
MESSAGES_SECONDS = 1e-3  # more than all the messages of a small case take


def amdahl(size, cores):
    return size * (0.2 + 0.8 / cores)


def balance(sizes=(30, 10, 20), **settings):
    small = {"cores": 4, "standard_cores": 2, "max_cores": 4, "times": amdahl, "batches": [sizes]}
    return hpga.balance_evaluations(**small | {"ga": {"generations": 100}} | settings)


def teams(outcome):
    by_individual = {}
    for bar in outcome.schedule:
        if bar.activity == "work":
            by_individual.setdefault(bar.items[0], []).append(bar)
    return by_individual


def optimum(sizes, cores):
    """Any schedule can be had by starting its individuals in order, so this tries them all."""

    def makespan(order, widths):
        free = [0.0] * cores
        for each in order:
            width = widths[each]
            free = sorted([free[width - 1] + amdahl(sizes[each], width)] * width + free[width:])
        return free[-1]

    everyone = range(len(sizes))
    all_widths = product(range(1, cores + 1), repeat=len(sizes))
    return min(makespan(order, widths) for widths in all_widths for order in permutations(everyone))


@pytest.mark.thorough
@pytest.mark.parametrize("seed", range(4))
def test_the_ga_finds_the_optimum_of_a_small_case_and_the_bound_is_below_it(seed):
    sizes = np.random.default_rng(seed).uniform(10, 100, 4).tolist()
    [generation], best = balance(sizes, seed=seed).generations, optimum(sizes, 4)
    ga = generation.strategies["ga"]
    assert ga.seconds - ga.scheduling_seconds == pytest.approx(best, abs=MESSAGES_SECONDS)
    assert sum(sizes) / 4 <= generation.lower_bound_seconds <= best
    assert all(outcome.seconds >= best for outcome in generation.strategies.values())


def test_a_case_worked_on_paper():
    [generation] = balance([40, 40, 40], times=lambda size, cores: size / cores).generations
    standard, greedy, _ = generation.strategies.values()
    # Two groups of two need two turns of 20 s. All four cores need three of 10 s.
    assert standard.seconds == pytest.approx(40, abs=MESSAGES_SECONDS)
    assert standard.utilization == pytest.approx(0.75, abs=1e-4)
    assert greedy.seconds == pytest.approx(30, abs=MESSAGES_SECONDS)
    assert generation.lower_bound_seconds == pytest.approx(30)


@pytest.mark.parametrize("knowledge", [{"estimate_error": 0.5}, {"estimate": "learned"}])
def test_each_individual_runs_once_for_its_true_time_on_cores_of_its_own(knowledge):
    batches = np.random.default_rng(1).uniform(10, 100, (2, 9)).tolist()
    for generation in balance(batches=batches, cores=7, **knowledge).generations:
        for outcome in generation.strategies.values():
            assert sorted(teams(outcome)) == list(range(9))
            for individual, team in teams(outcome).items():
                seconds = amdahl(generation.sizes[individual], len(team))
                for bar in team:
                    assert bar.end_seconds - bar.start_seconds == pytest.approx(seconds)
                    assert outcome.scheduling_seconds < bar.start_seconds
                    assert bar.end_seconds < outcome.seconds
            for one, other in pairwise(sorted(outcome.schedule, key=lambda bar: bar[::2])):
                assert one.core_group != other.core_group or one.end_seconds <= other.start_seconds
        standard = teams(generation.strategies["standard"]).values()
        groups = {tuple(sorted(bar.core_group for bar in team)) for team in standard}
        assert groups == {(1, 2), (3, 4), (5, 6)}


def test_the_scheduler_is_charged_by_its_work_and_the_machines_prices():
    def seconds(generations, **settings):
        [generation] = balance(ga={"generations": generations}, **settings).generations
        return generation.strategies["ga"].scheduling_seconds

    assert seconds(200) == pytest.approx(2 * seconds(100), rel=0.02)
    assert seconds(100, set={"machine.clock_hz": 0.725e9}) == pytest.approx(2 * seconds(100))


def test_tables_are_interpolated_as_the_paper_scales():
    table_1 = law_from(EXAMPLES / "pipes.csv")
    assert table_1(76, 4) == 65.00
    assert table_1(42, 1) == pytest.approx((70.73 + 199.49) / 2)
    table_3 = EvaluationSettings.resolve(EXAMPLES / "example2.toml")[0].times
    assert table_3(76, 16) == pytest.approx(3590.82 / 16, rel=1e-4)


def test_the_surface_learns_a_law_that_it_was_not_told():
    surface = ResponseSurface()
    for size, cores in product([20, 30, 45, 60], [1, 2, 8]):
        surface.observe(size, cores, amdahl(size, cores))
    seconds, _ = surface.estimate([25, 50], 8)
    expected = [[amdahl(size, cores) for cores in range(1, 9)] for size in (25, 50)]
    assert seconds == pytest.approx(np.array(expected), rel=0.03)


def test_the_surface_promises_no_gain_from_cores_that_it_has_not_tried():
    surface = ResponseSurface()
    surface.observe(5, 2, 10)
    assert surface.estimate([5], 4)[0][0] == pytest.approx([20, 10, 10, 10])


def test_estimation_error_has_the_spread_asked_for_and_misleads_only_the_planners():
    settings, _ = EvaluationSettings.resolve(None, {"estimate_error": 0.3})
    assert np.log(error_factors(settings, 0, 4000)).std() == pytest.approx(0.3, rel=0.05)
    sizes = list(range(10, 70, 10))
    exact, misled = (balance(sizes, estimate_error=e).generations[0].strategies for e in (0, 2))
    assert misled["standard"].seconds == exact["standard"].seconds
    assert misled["ga"].seconds > 1.05 * exact["ga"].seconds


def test_the_sizes_head_for_the_best():
    first, *_, last = batches_of(EvaluationSettings.resolve(EXAMPLES / "example2.toml")[0])
    assert abs(np.median(last) - 60) < 3 < abs(np.median(first) - 60)


@pytest.mark.thorough
def test_the_command_reads_a_law_beside_its_file_and_saves(tmp_path):
    (tmp_path / "law.py").write_text("def seconds(size, cores):\n    return size / cores\n")
    file, out = tmp_path / "mine.toml", tmp_path / "out"
    file.write_text('format_version = 1\ntimes = "law.py:seconds"\nbatches = [[64, 32]]\n')
    printed = json_of("hpga", "balance-evaluations", file, "--set=ga.generations=5", "--out", out)
    assert printed == json.loads((out / "balance.json").read_text())
    assert printed["generations"][0]["lower_bound_seconds"] == 64 / 8
    rows = csv.DictReader((out / "schedule.csv").read_text().splitlines())
    assert sum(row["strategy"] == "standard" for row in rows) == 2 * 4
    assert (out / "gantt.png").read_bytes().startswith(b"\x89PNG")
    with pytest.raises(InputError, match="already holds"):
        hpga.balance_evaluations(file, out=out)


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"times": lambda size, cores: math.nan}, r"size=30, cores=1\): the time is nan"),
        ({"times": lambda size, cores: 1 / 0}, "raised ZeroDivisionError"),
        ({"times": [[10, 1, 5], [30, 1, -5]]}, "row 2: the time is -5"),
        ({"times": [[10, 0, 5]]}, "row 1: cores is 0"),
        ({"times": [[10, 1, 5], [10, 1, 6]]}, "comes twice"),
        ({"times": [[10, 1, 5], [10, 4, 2]]}, "size 30 is outside the table"),
        ({"times": [[10, 1, 5], [30, 1, 9]]}, "reach from 1 to max_cores"),
        ({"times": [[1, 2]]}, "rows of"),
        ({"batches": None}, "needs size_range"),
        ({"batches": None, "size_range": [9, 1]}, "least first"),
        ({"batches": [[math.nan]]}, "finite"),
        ({"population": 8}, "leave out population"),
        ({"cores": 0}, "cores = 0"),
        ({"max_cores": 5}, "none should be more"),
        ({"estimate_error": -1}, "estimate_error = -1"),
        ({"estimat": "law"}, "Did you mean 'estimate'"),
    ],
)
def test_bad_input_is_refused_with_its_cause(settings, cause):
    with pytest.raises(InputError, match=cause):
        balance(**settings)
