"""The checks that need more than the settings themselves. None of them loads Numba."""

from hpga.algorithms.cellular.plan import Plan
from hpga.problems.catalog import find_problem
from hpga.runs.footprint import check_fits, estimate_bytes
from hpga.settings.model import HostOptions, Settings
from hpga.settings.resolving import check_placement
from swsim.support.host import memory_share_bytes
from swsim.support.ranks import Ranks


def prepare(settings: Settings, options: HostOptions, ranks: Ranks) -> Plan:
    """All ranks call this, and all refuse the run if any does."""
    free_bytes = memory_share_bytes(ranks)
    with ranks.agreeing():
        plan = Plan(settings, find_problem(settings.problem, settings.dim))
        check_fits(estimate_bytes(settings, plan, options, ranks), free_bytes, settings)
        check_placement(settings)
    return plan
