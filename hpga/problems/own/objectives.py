"""The user's problem as an `Objective`."""

from typing import Final

import numpy as np

from hpga.problems.objective import EvaluationCost, Floats, Objective
from hpga.problems.own.calling import Caller
from hpga.problems.own.sources import Source
from swkit.errors import InputError
from swsim.machine.ops import Ops

ASSUMED_FLOPS_PER_VARIABLE: Final = 10


def own_objective(source: Source, lower: Floats, upper: Floats) -> Objective:
    problem, dim = source.problem, len(lower)
    is_whole = np.array(0 if problem.integrality is None else problem.integrality, bool)
    if is_whole.shape not in ((), (1,), (dim,)):
        raise InputError(f"integrality has {is_whole.size} entries for {dim} variables")
    is_whole = np.broadcast_to(is_whole, dim)
    lower, upper = np.where(is_whole, (np.ceil(lower), np.floor(upper)), (lower, upper))
    if (lower > upper).any():
        raise InputError(f"x[{np.argmax(lower > upper)}] has no whole number within its bounds")
    if problem.cost is None:
        cost = EvaluationCost(Ops(flops=ASSUMED_FLOPS_PER_VARIABLE * dim), is_assumed=True)
    elif isinstance(problem.cost, Ops):
        cost = EvaluationCost(problem.cost)
    else:
        cost = EvaluationCost(Ops(), cycles=float(problem.cost))
    return Objective(
        name=source.name,
        title=source.title,
        lower=lower,
        upper=upper,
        optimum=None,
        cost=cost,
        evaluate_into=Caller(source),
        steps=is_whole.astype(np.float64) if is_whole.any() else None,
        digest=f"{source.digest} {np.flatnonzero(is_whole).tolist()}",
        is_foreign=True,
    )
