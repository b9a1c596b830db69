"""The algorithms, by the names that settings use."""

from collections.abc import Callable, Mapping
from typing import Final

from hpga.algorithms.cellular.plan import CellularPlan
from hpga.algorithms.generational.plan import GenerationalPlan
from hpga.algorithms.plan import Plan
from hpga.algorithms.tlbo_jaya.plan import TlboJayaPlan
from hpga.problems.catalog import find_problem
from hpga.problems.objective import Objective
from hpga.settings.model import Settings

_PLANS: Final[Mapping[str, Callable[[Settings, Objective], Plan]]] = {
    "cellular": CellularPlan,
    "master-slave": GenerationalPlan,
    "mpe-only": GenerationalPlan,
    "tlbo": TlboJayaPlan,
    "jaya": TlboJayaPlan,
}


def make_plan(settings: Settings) -> Plan:
    return _PLANS[settings.algorithm](settings, find_problem(settings))
