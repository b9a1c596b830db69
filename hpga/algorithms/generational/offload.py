"""Master-slave evaluation: swsim's offload takes chromosomes to the CPEs, and values back."""

from collections.abc import Awaitable, Callable
from functools import partial

import numpy as np

import swsim
from hpga.algorithms.evaluation import Evaluator
from hpga.algorithms.generational.programs import Master
from hpga.evolution import operators
from hpga.evolution.rules import Floats
from hpga.evolution.wire import Record
from swsim.runtime.offload.work import Routine


async def evaluate_on_cpes(master: Master) -> None:
    """The CPEs take individuals in turn, each fetching its next while it works."""
    wire = master.plan.wire
    records = np.zeros((master.size, wire.record_bytes), np.uint8)
    for genes, record in zip(master.arrays.state.genes[0], records, strict=True):
        wire.write_genes(genes, record)
    job = await swsim.submit(
        master.mpe, partial(_values, master), records, cost=_Evaluation(master), items_per_task=1
    )
    master.batch.trials.values[:] = await job.collect()


def _values(master: Master, records: Record) -> Floats:
    plan = master.plan
    if master.is_only_timed:
        return np.zeros(len(records))
    points = np.empty((len(records), plan.objective.dim))
    for record, point in zip(records, points, strict=True):
        operators.decode(plan.grid, plan.wire.read_genes(record), point)
    return plan.objective(points)


class _Evaluation(Routine):
    def __init__(self, master: Master) -> None:
        self._master = master
        self.is_lockstep = bool(master.problem.tiles)

    async def begin(self, cpe: swsim.Cpe) -> Callable[[], Awaitable[None]]:
        evaluator, plan = Evaluator(cpe, self._master.problem), self._master.plan
        cpe.ldm.alloc(plan.objective.dim)
        await evaluator.load_constants()

        async def one_individual() -> None:
            await cpe.compute(ops=plan.costs.decode)
            await evaluator.spend_evaluation()

        return one_individual
