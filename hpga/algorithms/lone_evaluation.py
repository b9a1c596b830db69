"""The time of one evaluation of a built-in objective, outside any run."""

import numpy as np

import swsim
from hpga.algorithms.arena import Arena, ProblemData
from hpga.algorithms.catalog import make_plan
from hpga.problems.objective import Objective
from hpga.settings.resolving import resolve


def evaluation_cycles(objective: Objective) -> int:
    """On a CPE of the SW26010, with no decoding."""
    given = {"problem": objective.name, "dim": objective.dim, "algorithm": "jaya"}
    plan = make_plan(resolve(None, given)[0], objective)
    data = ProblemData(plan, 0)

    async def kernel(cpe: swsim.Cpe) -> int:
        arena = Arena(cpe, cpe.ldm.alloc(plan.ldm.arena_bytes, np.uint8), data)
        arena.preload()
        start = cpe.now
        await arena.call("objective", arena.address("child"))
        return cpe.now - start

    return int(swsim.run(kernel, machine=plan.machine).value[0])
