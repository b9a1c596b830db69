"""What the MPE's caches add to the price of Algorithm 1's `Ops`, which count every access as a hit.

Data is used again after some *working set* of bytes. The share of that set which does not fit in a
cache is the share of its lines that miss there. As with `Ops`, the costs add up and do not overlap.
"""

from hpga.algorithms.generational.plan import GenerationalPlan
from hpga.algorithms.ldm import FLOAT_BYTES
from swsim import Machine
from swsim.internal import Cost, whole_cycles


def record_misses(plan: GenerationalPlan) -> Cost:
    """For going through the individuals in order, by scalar accesses."""
    return _cost(_run_cycles(plan.machine, plan.cells * plan.record_bytes, _generation_bytes(plan)))


def breeding_misses(plan: GenerationalPlan) -> Cost:
    """For reading a parent from anywhere for each child, and writing the children in order."""
    machine, size_bytes, working_bytes = plan.machine, plan.record_bytes, _generation_bytes(plan)
    parent = _run_cycles(machine, size_bytes, working_bytes, by_vectors=True)
    children = _run_cycles(machine, plan.cells * size_bytes, working_bytes, by_vectors=True)
    return _cost(plan.cells * parent + children)


def objective_misses(plan: GenerationalPlan) -> Cost:
    """For reading the constants, and a matrix for each product, in every evaluation."""
    machine, cost, working_bytes = plan.machine, plan.objective.cost, _evaluation_bytes(plan)
    constants = _run_cycles(machine, cost.constant_bytes, working_bytes)
    matrix = _run_cycles(machine, _matrix_bytes(plan), working_bytes, by_vectors=True)
    return _cost(plan.cells * (constants + matrix * len(cost.matrix_products)))


def _matrix_bytes(plan: GenerationalPlan) -> int:
    return plan.objective.dim**2 * FLOAT_BYTES


def _evaluation_bytes(plan: GenerationalPlan) -> int:
    cost, point_bytes = plan.objective.cost, plan.objective.dim * FLOAT_BYTES
    matrices_bytes = len(set(cost.matrix_products)) * _matrix_bytes(plan)
    return point_bytes + cost.scratch_bytes + cost.constant_bytes + matrices_bytes


def _generation_bytes(plan: GenerationalPlan) -> int:
    return 2 * plan.cells * plan.record_bytes + (0 if plan.uses_cpes else _evaluation_bytes(plan))


def _run_cycles(
    machine: Machine, run_bytes: int, working_bytes: int, by_vectors: bool = False
) -> float:
    """For some consecutive bytes. Only the first line waits for main memory's latency."""
    mpe = machine.mpe
    past_l1 = 1 - mpe.l1_bytes / working_bytes
    if past_l1 <= 0 or not run_bytes:
        return 0
    past_l2 = min(past_l1, max(0, 1 - mpe.l2_bytes / working_bytes))
    rate = machine.bytes_per_cycle(min(mpe.fetch_gb_per_s, machine.memory.gb_per_s))
    from_l2 = mpe.l2_cycles / mpe.cache_line_bytes
    # The price of a vector access is that of a stream, so it covers this much of a byte's fetch.
    paid = mpe.vector_access_cycles / mpe.vector_bytes if by_vectors else 0
    per_byte = (past_l1 - past_l2) * max(0, from_l2 - paid)
    per_byte += past_l2 * max(0, from_l2 + 1 / rate - paid)
    return run_bytes * per_byte + past_l2 * machine.memory.load_cycles


def _cost(cycles: float) -> Cost:
    whole = whole_cycles(cycles)
    return Cost(whole, assumed_cycles=whole, declared_cycles=whole)
