"""TLBO and Jaya: against the paper's equations in plain Python, and engine against engine."""

import functools
import itertools
import math
import operator
import runpy
from pathlib import Path

import numpy as np
import pytest

import hpga
from hpga.algorithms.catalog import make_plan
from hpga.reports.profile import run_report
from hpga.settings.resolving import resolve
from reference import BREED, INITIALISE, MUTATE, Reference
from swsim import InputError
from varied import varied_settings

pytestmark = pytest.mark.filterwarnings("ignore:the algorithm .* ignores")

both = pytest.mark.parametrize("algorithm", ["tlbo", "jaya"])
SMALL = {"machine.mesh.rows": 3, "machine.mesh.cols": 3, "islands": 2, "population": 7}


class Equations(Reference):
    """An individual is (value, point). Only the random numbers and migration are inherited."""

    def run(self):
        settings = self.settings
        world = [
            [self.random(i, cell) for cell in range(settings.individuals)]
            for i in range(settings.islands)
        ]
        stages = {"tlbo": [self.teacher_stage, self.learner_stage], "jaya": [self.jaya]}
        for self.generation in range(1, settings.generations + 1):
            for stage, i in itertools.product(stages[settings.algorithm], range(len(world))):
                world[i] = [
                    min(old, self.evaluated(stage(world[i], i, cell)), key=lambda one: one[0])
                    for cell, old in enumerate(world[i])
                ]
            self.migrate(world)
        return [[point for _, point in island] for island in world]

    def evaluated(self, point):
        point = np.clip(point, self.objective.lower, self.objective.upper).tolist()
        self.seen.append(self.objective([point])[0])
        return self.seen[-1], point

    def random(self, *place):
        box = zip(self.objective.lower, self.objective.upper, strict=True)
        u = self.uniforms(*place, INITIALISE)
        return self.evaluated([low + next(u) * (high - low) for low, high in box])

    def mean(self, values):
        """Rounded as on the mesh: row by row."""
        add, cols = (
            functools.partial(functools.reduce, operator.add),
            self.settings.machine.mesh.cols,
        )
        shares = [value * (1 / len(values)) for value in values]
        return add(add(shares[first : first + cols]) for first in range(0, len(shares), cols))

    def teacher_stage(self, island, i, cell):
        u, (_, teacher) = self.uniforms(i, cell, BREED), min(island, key=lambda one: one[0])
        means = map(self.mean, zip(*(point for _, point in island), strict=True))
        return [
            x + next(u) * (best - round(1 + next(u)) * mean)
            for x, best, mean in zip(island[cell][1], teacher, means, strict=True)
        ]

    def learner_stage(self, island, i, cell):
        others = island[cell + 1 :] + island[:cell]
        contestant, u = others[(self.generation - 1) % len(others)], self.uniforms(i, cell, MUTATE)
        (_, teacher), (_, learner) = sorted([contestant, island[cell]], key=lambda one: one[0])
        return [
            x + next(u) * (better - worse)
            for x, better, worse in zip(island[cell][1], teacher, learner, strict=True)
        ]

    def jaya(self, island, i, cell):
        u = self.uniforms(i, cell, BREED)
        (_, bests), (_, worsts) = (pick(island, key=lambda one: one[0]) for pick in (min, max))
        return [
            x + next(u) * (best - abs(x)) - next(u) * (worst - abs(x))
            for x, best, worst in zip(island[cell][1], bests, worsts, strict=True)
        ]


def on_both_engines(settings, **keywords):
    fast, packet = (
        hpga.run(engine=engine, set=settings, **keywords) for engine in ("fast", "packet")
    )
    varying = {"host": True, "settings": {"engine"}}
    assert packet.model_dump_json(exclude=varying) == fast.model_dump_json(exclude=varying)
    assert packet.history.tobytes() == fast.history.tobytes()
    return fast


@both
@pytest.mark.parametrize("topology", ["isolated", "ring"])
def test_the_genes_follow_the_papers_equations(algorithm, topology):
    settings = SMALL | {"algorithm": algorithm, "migration.topology": topology}
    result = hpga.run(problem="zakharov", dim=5, generations=15, save_population=True, set=settings)
    rewrite = Equations(result.settings, make_plan(result.settings).objective)
    assert result.population.genes.tolist() == rewrite.run()
    assert (result.fun, result.nfev) == (min(rewrite.seen), len(rewrite.seen))
    assert result.counts.migrants == rewrite.migrants


@pytest.mark.parametrize("seed", [0, 2, 4, 5, 7, 9, 10, 15])
def test_engines_agree_on_varied_runs(seed):
    """These seeds give the settings of a cellular run, which has no offload."""
    settings = varied_settings(seed) | {"problem": "rosenbrock", "generations": 2}
    cpes = settings["machine.mesh.rows"] * settings["machine.mesh.cols"]
    settings["population"] = population = max(2, cpes - seed % 4)
    settings["migration.size"] = min(settings["migration.size"], population // 2)
    result = on_both_engines(settings | {"algorithm": "jaya" if seed % 3 == 2 else "tlbo"})
    assert sum(result.cycles.by_phase.values()) == result.cycles.total


def test_every_pairing_is_delivered_through_the_smallest_buffers():
    tight = {"machine.regbus.send_slots": 1, "machine.regbus.receive_slots": 1, "islands": 1}
    result = on_both_engines(SMALL | tight, algorithm="tlbo", problem="sphere", generations=6)
    # Sixteen variables fill six packets of 24 bytes, and the value takes a seventh.
    assert result.counts.exchange_packets == 6 * 7 * 7


def test_vacant_cpes_help_to_stream_matrices_and_compute_next_to_nothing():
    settings = SMALL | {"islands": 1, "dim": 100, "generations": 1}
    result = on_both_engines(settings, algorithm="tlbo", problem="cec2013:2")
    assert "matrix tiles" in result.ldm_bytes
    assert result.ledgers.cpes[8]["compute"] < 0.15 * result.ledgers.cpes[1]["compute"]
    # Only the seven that hold an individual multiply by the matrix.
    full = hpga.run(algorithm="tlbo", problem="cec2013:2", set=settings | {"population": 9})
    seven, nine = (
        next(each.instructions for each in run.routines if each.function == "rotate")
        for run in (result, full)
    )
    assert 9 * seven == 7 * nine


@both
@pytest.mark.parametrize("highest_number", [0.0, -9.0], ids=["some", "all"])
def test_nan_ranks_last(algorithm, highest_number):
    problem = hpga.Problem(lambda x: x @ x if x[0] < highest_number else math.nan, [(-2, 3)] * 2)
    result = on_both_engines(SMALL, algorithm=algorithm, problem=problem, generations=3)
    assert result.counts.nan_evaluations > 0
    assert math.isnan(result.fun) == (result.counts.nan_evaluations == result.nfev)


@pytest.mark.thorough
@pytest.mark.parametrize(("algorithm", "engine"), [("tlbo", "packet"), ("jaya", "fast")])
def test_a_resumed_run_equals_an_unbroken_one(algorithm, engine, tmp_path):
    settings = SMALL | {"algorithm": algorithm, "engine": engine, "problem": "matyas"}
    hpga.run(generations=2, out=tmp_path, set=settings)
    assert hpga.resume(tmp_path, generations=4) == hpga.run(generations=4, set=settings)


def test_a_trace_changes_nothing_and_its_path_spans_the_run(tmp_path):
    settings = SMALL | {"algorithm": "tlbo", "problem": "matyas", "generations": 3}
    traced = hpga.run(trace=tmp_path / "trace.json", set=settings)
    assert traced == hpga.run(set=settings)
    assert sum(traced.critical_path.by_cause.values()) == traced.cycles.total


def test_a_sweep_prices_each_machine_as_the_packet_engine_does():
    settings = SMALL | {"algorithm": "tlbo", "problem": "matyas", "generations": 2, "islands": 1}
    vary = {"machine.regbus.latency_cycles": [10, 90], "machine.cpe.flop_cycles": [1, 9]}
    for point in hpga.sweep(vary=vary, set=settings).points:
        assert point.result.cycles == hpga.run(engine="packet", set=settings | point.set).cycles


def test_islands_are_independent_runs_unless_told_otherwise():
    settings = SMALL | {"algorithm": "Jaya", "problem": "matyas", "generations": 3}
    assert hpga.run(set=settings).counts.migrants == 0
    ring = hpga.run(set=settings | {"migration.topology": "ring"})
    assert ring.counts.migrants == 2 * 3
    assert "migration.topology=ring" in run_report(ring).to("md")


@both
def test_the_least_ldm_that_the_planner_accepts_is_enough(algorithm):
    settings = {"algorithm": algorithm, "problem": "sphere", "dim": 101} | SMALL | {"islands": 1}
    least = sum(make_plan(resolve(None, settings)[0]).ldm.sizes.values())
    result = hpga.run(
        engine="packet", generations=2, set=settings | {"machine.cpe.ldm_bytes": least}
    )
    assert result.nfev == 7 * {"tlbo": 5, "jaya": 3}[algorithm]


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"problem": "rtm"}, "takes all the CPEs"),
        ({"problem": hpga.Problem(sum, [(0, 9)] * 2, integrality=[0, 1])}, "integer variables"),
        ({"population": 65}, "a core group has 64"),
        ({"problem": "sphere", "dim": 2000}, "bytes of LDM"),
    ],
)
def test_what_cannot_run_is_refused(settings, cause):
    with pytest.raises(InputError, match=cause):
        hpga.run(algorithm="tlbo", **settings)


def test_the_experiment_averages_only_the_runs_that_reach_the_error(monkeypatch):
    folder = Path(__file__).parents[2] / "experiments"
    monkeypatch.syspath_prepend(folder)
    measure = runpy.run_path(str(folder / "tlbo_jaya.py"))["measure"]
    settings = {"algorithm": "tlbo", "problem": "sphere", "population": 8, "islands": 1}
    histories = [hpga.run(seed=seed, generations=99, **settings).history for seed in (1, 2)]
    sooner, later = sorted(int(np.argmax(each["best_value"] <= 1e-10)) for each in histories)
    assert 0 < sooner < later
    means = measure("sphere", 8, "tlbo", runs=2, limit=sooner)
    assert (means.reached, means.iterations, means.evaluations) == (1, sooner, 8 + 16 * sooner)
    assert sum(means.shares.values()) == pytest.approx(100)
