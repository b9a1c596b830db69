"""Every generation under the standard, the greedy and the GA's schedule."""

from collections.abc import Sequence

from hpga.balancers.evaluations import planning
from hpga.balancers.evaluations.laws import tabulate
from hpga.balancers.evaluations.learning import ResponseSurface
from hpga.balancers.evaluations.programs import execute
from hpga.balancers.evaluations.result import EvaluationBalance, Generation
from hpga.balancers.evaluations.settings import EvaluationSettings
from hpga.balancers.evaluations.workload import SCHEDULING, STREAMS, batches_of, error_factors
from hpga.balancers.records import Outcome
from hpga.evolution.rules import Floats
from swsim import Ops


def compare_strategies(settings: EvaluationSettings) -> EvaluationBalance:
    batches = batches_of(settings)
    # All at once, so that a faulty law is refused before any long work.
    times = [tabulate(settings.times, sizes, settings.max_cores) for sizes in batches]
    balancers = [_Balancer(name, settings) for name in ("greedy", "ga")]
    generations = []
    for number, (sizes, seconds) in enumerate(zip(batches, times, strict=True)):
        outcomes = {each.name: each.evaluate(number, sizes, seconds) for each in balancers}
        generations.append(
            Generation(
                sizes=sizes,
                lower_bound_seconds=planning.lower_bound_seconds(seconds, settings.cores),
                strategies={"standard": _standard(settings, seconds), **outcomes},
            )
        )
    return EvaluationBalance(generations=generations, settings=settings)


def _standard(settings: EvaluationSettings, true_seconds: Floats) -> Outcome:
    """Cores that fill no group stay idle."""
    plan = planning.standard_plan(len(true_seconds), settings.standard_cores)
    grouped_cores = settings.cores - settings.cores % settings.standard_cores
    outcome = execute(plan, true_seconds, grouped_cores, settings.machine)
    utilization = outcome.utilization * grouped_cores / settings.cores
    return outcome.model_copy(update={"utilization": utilization})


class _Balancer:
    """A strategy that plans from estimates. It learns only from what it has run itself."""

    def __init__(self, name: str, settings: EvaluationSettings) -> None:
        self.name, self._settings, self._surface = name, settings, ResponseSurface()

    def evaluate(self, generation: int, sizes: Sequence[float], true_seconds: Floats) -> Outcome:
        plan = self._plan(generation, sizes, true_seconds)
        for size, width, seconds in zip(sizes, plan.widths, true_seconds, strict=True):
            self._surface.observe(size, width, seconds[width - 1])
        return execute(plan, true_seconds, self._settings.cores, self._settings.machine)

    def _plan(self, generation: int, sizes: Sequence[float], true_seconds: Floats) -> planning.Plan:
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
            stream = generation * STREAMS + SCHEDULING
            plan = planning.genetic_plan(
                seconds, settings.cores, settings.ga, settings.seed, stream
            )
        return plan._replace(ops=plan.ops + estimating)
