"""From the `algorithm` setting to the code that is registered under that name."""

from pkgutil import resolve_name

from hpga.algorithms.plan import Plan
from hpga.algorithms.steps import Algorithm
from hpga.problems.catalog import find_problem
from hpga.problems.objective import Objective
from hpga.settings.algorithms import ALGORITHMS
from hpga.settings.model import Settings


def make_plan(settings: Settings, objective: Objective | None = None) -> Plan:
    """Plan a run on `objective`, by default the settings' problem, without loading Numba.

    Raises InputError if the algorithm cannot run with these settings.
    """
    plan_type: type[Plan] = resolve_name(ALGORITHMS[settings.algorithm].plan)
    return plan_type(settings, objective or find_problem(settings))


def make_algorithm(plan: Plan) -> Algorithm:
    """The steps that carry out a plan. This loads Numba, and prices nothing."""
    algorithm: Algorithm = resolve_name(ALGORITHMS[plan.settings.algorithm].algorithm)(plan)
    return algorithm
