"""Simulate every generation under the standard, the greedy and the GA's plan.

The master starts each individual on a team of workers, each of which stands for one core.
"""

from collections import deque
from collections.abc import Sequence
from statistics import NormalDist
from typing import Final

import numpy as np

from hpga.balancers.cluster import MASTER, Node, Outcome, simulate
from hpga.balancers.evaluations import planning
from hpga.balancers.evaluations.planning import DispatchPlan
from hpga.balancers.evaluations.settings import EvaluationSettings
from hpga.balancers.evaluations.time_laws import ResponseSurface, tabulate
from hpga.balancers.genetic import Breeder
from hpga.balancers.results import EvaluationBalance, Generation
from hpga.evolution.rules import Floats
from swsim import Machine, Ops

# Generation g has streams g * _STREAMS + these.
_SIZES_STREAM, _ERRORS_STREAM, _SCHEDULING_STREAM, _STREAMS = range(4)

_SIZE_BITS: Final = 10
_FLIPS_PER_CHILD: Final = 0.1
_ERROR_BITS: Final = 32

_STOP: Final = -1


def compare_strategies(settings: EvaluationSettings) -> EvaluationBalance:
    """Evaluate the same generations under each strategy. Raises InputError for a bad time law."""
    batches = batches_of(settings)
    # All at once, so that a faulty law is refused before any long work.
    times = [tabulate(settings.times, sizes, settings.max_cores) for sizes in batches]
    planners = [_PlanningStrategy(name, settings) for name in ("greedy", "ga")]
    generations = []
    for number, (sizes, seconds) in enumerate(zip(batches, times, strict=True)):
        outcomes = {each.name: each.evaluate(number, sizes, seconds) for each in planners}
        generations.append(
            Generation(
                sizes=sizes,
                lower_bound_seconds=planning.lower_bound_seconds(seconds, settings.cores),
                strategies={"standard": _simulate_standard(settings, seconds), **outcomes},
            )
        )
    return EvaluationBalance(generations=generations, settings=settings)


def _simulate_standard(settings: EvaluationSettings, true_seconds: Floats) -> Outcome:
    """Cores that fill no group stay idle."""
    plan = planning.standard_plan(len(true_seconds), settings.standard_cores)
    grouped_cores = settings.cores - settings.cores % settings.standard_cores
    outcome = _simulate_plan(plan, true_seconds, grouped_cores, settings.machine)
    utilization = outcome.utilization * grouped_cores / settings.cores
    return outcome.model_copy(update={"utilization": utilization})


class _PlanningStrategy:
    """A strategy that plans from estimates. It learns only from what it has run itself."""

    def __init__(self, name: str, settings: EvaluationSettings) -> None:
        self.name, self._settings, self._surface = name, settings, ResponseSurface()

    def evaluate(self, generation: int, sizes: Sequence[float], true_seconds: Floats) -> Outcome:
        """Plan one generation, learn from its true times, and simulate it."""
        plan = self._plan(generation, sizes, true_seconds)
        for size, team_size, seconds in zip(sizes, plan.team_sizes, true_seconds, strict=True):
            self._surface.observe(size, team_size, seconds[team_size - 1])
        return _simulate_plan(plan, true_seconds, self._settings.cores, self._settings.machine)

    def _plan(self, generation: int, sizes: Sequence[float], true_seconds: Floats) -> DispatchPlan:
        settings = self._settings
        if settings.estimate == "law":
            seconds, estimating = true_seconds, Ops()
        elif generation == 0:
            return planning.probing_plan(len(sizes), settings.standard_cores, settings.max_cores)
        else:
            seconds, estimating = self._surface.estimate(sizes, settings.max_cores)
        seconds = seconds * error_factors(settings, generation, len(sizes))[:, None]
        if self.name == "greedy":
            plan = planning.greedy_plan(seconds, settings.cores)
        else:
            stream = generation * _STREAMS + _SCHEDULING_STREAM
            plan = planning.genetic_plan(
                seconds, settings.cores, settings.ga, settings.seed, stream
            )
        return plan._replace(ops=plan.ops + estimating)


def batches_of(settings: EvaluationSettings) -> list[list[float]]:
    """The sizes of the individuals in each generation.

    Unless `settings.batches` gives them, a GA evolves them towards `best_size`, the minimum of a
    parabola, as in the paper's second example.
    """
    if settings.size_range is None:
        return settings.batches or []
    least, most = settings.size_range
    best = (least + most) / 2 if settings.best_size is None else settings.best_size
    grid = np.linspace(least, most, 2**_SIZE_BITS)
    breeder = Breeder(settings.seed, _SIZES_STREAM, 1, _SIZE_BITS, _FLIPS_PER_CHILD)
    populations = [breeder.random_population(settings.population)]
    for generation in range(1, settings.generations + 1):
        distances = grid[populations[-1][:, 0]] - best
        populations.append(breeder.children_of(populations[-1], distances**2, generation))
    return [grid[population[:, 0]].tolist() for population in populations]


def error_factors(settings: EvaluationSettings, generation: int, individuals: int) -> Floats:
    """The factor by which each individual's estimated time is wrong: log-normal, with median 1."""
    breeder = Breeder(settings.seed, generation * _STREAMS + _ERRORS_STREAM, 1, _ERROR_BITS)
    fractions = (breeder.random_population(individuals)[:, 0] + 0.5) / 2**_ERROR_BITS
    normals = np.array([NormalDist().inv_cdf(fraction) for fraction in fractions])
    factors: Floats = np.exp(settings.estimate_error * normals)
    return factors


def _simulate_plan(
    plan: DispatchPlan, true_seconds: Floats, cores: int, machine: Machine
) -> Outcome:
    async def worker(node: Node) -> None:
        while True:
            individual, team_size = await node.receive()
            if individual == _STOP:
                return
            cycles = true_seconds[individual, team_size - 1] * machine.clock_hz
            await node.spend(cycles, "work", range(individual, individual + 1))
            await node.send(MASTER, individual, node.mpe.id)

    return simulate(lambda node: _master(node, plan, cores), worker, cores, machine)


async def _master(node: Node, plan: DispatchPlan, cores: int) -> float:
    free = deque(range(1, cores + 1))
    returned: dict[int, list[int]] = {}

    async def wait_for_team() -> None:
        """Teams come free whole, so that the standard strategy's groups never mix."""
        while True:
            individual, member = await node.receive()
            team = returned.setdefault(individual, [])
            team.append(member)
            if len(team) == plan.team_sizes[individual]:
                return free.extend(sorted(team))

    await node.spend(plan.ops, "schedule")
    for individual in plan.order:
        team_size = plan.team_sizes[individual]
        while len(free) < team_size:
            await wait_for_team()
        for _ in range(team_size):
            await node.send(free.popleft(), individual, team_size)
    while len(free) < cores:
        await wait_for_team()
    seconds = node.now_seconds
    for core in free:
        await node.send(core, _STOP, 0)
    return seconds
