"""Prove a generation of HPGA's cellular algorithm free of deadlock, for each neighbourhood.

python experiments/prove_hpga.py
"""

from typing import Any, get_args

import swsim
from hpga.algorithms.catalog import make_algorithm, make_plan
from hpga.algorithms.steps import Stage
from hpga.settings.model import Settings
from hpga.settings.resolving import resolve
from swsim.reports.checks import check_text

NEIGHBORHOODS = get_args(Settings.model_fields["neighborhood"].annotation)


def check_generations(generations: int = 2, tries: int = 4, **settings: Any) -> Any:
    """Check one island's own steps as a plain kernel, without the pauses of the packet engine."""
    changes = settings.pop("set", {})
    plan = make_plan(resolve(None, {"islands": 1, **settings}, changes)[0])
    algorithm = make_algorithm(plan)
    stages = [(0, Stage.START), (0, Stage.SETUP)]
    stages += [(number, Stage.GENERATION) for number in range(1, generations + 1)]

    async def kernel(cpe: swsim.Cpe, memory: Any) -> bytes:
        cell = algorithm.cpe_state(cpe, memory)
        for cell.generation, stage in stages:
            for step in algorithm.steps[stage]:
                if not step.starts_kernel and (not step.only_if or cell.facts[step.only_if]):
                    await step.on_cpe(cell)
                    if step.ends_at_barrier:
                        await cpe.sync()
        return cell.own.tobytes()

    async def generation(mpe: swsim.Mpe) -> list[bytes]:
        await mpe.spawn(kernel, algorithm.mpe_state(mpe, kernel, 0))
        return await mpe.join()

    return swsim.check(generation, machine=plan.machine, tries=tries)


if __name__ == "__main__":
    for neighborhood in NEIGHBORHOODS:
        print(f"== {neighborhood}")
        # The matrices must fit the LDM: they stream by one-sided DMA, which no proof covers.
        settings = {"problem": "cec2013:12", "dim": 20, "neighborhood": neighborhood}
        print(check_text(check_generations(**settings)), flush=True)
