"""What a core is charged for one evaluation of an objective that has no code among the routines."""

import math

from hpga.algorithms.plan import Plan
from hpga.problems.objective import EvaluationCost
from swsim import Machine
from swsim.internal import CoreKind, Cost, Measured, priced_work, whole_cycles


def stated_work(plan: Plan) -> Measured:
    """The cost that the problem declares, or else that of a sample of its own code.

    CPEs that evaluate side by side all wait for the slowest. Each is charged the sample's mean,
    and then that wait.
    """
    cost, machine = plan.objective.stated, plan.machine
    if cost.sampled:
        sample, (cores, in_a_row) = cost.sampled.sample(machine), plan.evaluations_in_step
        mean = sample.total.times(1 / len(sample.cycles))
        # The luck of several evaluations in a row evens out, as the root of their number.
        wait = (sample.slowest_of(cores) - sample.mean_cycles) / math.sqrt(in_a_row)
        return mean.then_waiting(round(wait))
    return declared_work(cost, machine, "cpe" if plan.uses_cpes else "mpe")


def declared_work(cost: EvaluationCost, machine: Machine, core: CoreKind) -> Measured:
    """Its `ops` and its `cycles`."""
    priced, effort = priced_work(cost.ops, machine, core)
    cycles = priced.cycles + whole_cycles(cost.cycles)
    assumed_cycles = cycles if cost.is_assumed else priced.assumed_cycles
    counts = effort._asdict() | {"stated_cycles": whole_cycles(cost.cycles)}
    return Measured.of_computing(Cost(cycles, assumed_cycles, cycles), counts)
