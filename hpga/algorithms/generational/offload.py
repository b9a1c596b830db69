"""Master-slave evaluation: swsim's offload takes chromosomes to the CPEs, and values back."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

import swsim
from hpga.algorithms.evaluation import Evaluator
from hpga.algorithms.generational.offload_plan import reserved_bytes
from hpga.algorithms.generational.programs import Master
from hpga.evolution import operators
from hpga.evolution.rules import Floats
from hpga.evolution.wire import Record
from swsim.machine.pricing import Cost, price, whole_cycles
from swsim.runtime.offload.calls import submit_routine
from swsim.runtime.offload.work import Meter, Routine
from swsim.runtime.python.processor import spend


async def evaluate_on_cpes(master: Master) -> None:
    """The CPEs take tasks in turn, each fetching its next while it works."""
    values = await _offload(master, partial(_values, master), _records(master), np.float64)
    master.batch.trials.values[:] = values


async def evaluate_in_teams(master: Master) -> None:
    """Each CPE of a team gets some genes of every individual, and the team adds up its results.

    An objective is one function of a whole point, and adding its terms in another order would
    change the last bits. So the partial sums are checksums, of a float's size, which show that
    every gene arrived and every result came back. The values come from the shared objective.
    """
    wire = master.plan.wire
    bits = _records(master)[:, : wire.chromosome_bytes].reshape(master.size, wire.genes, -1)
    # Odd weights: a change to any one byte changes the sum, even modulo 2**64.
    weights = np.arange(1, 2 * wire.chromosome_bytes, 2, dtype=np.uint64).reshape(wire.genes, -1)

    def checksums(rows: Record, part: slice) -> NDArray[np.uint64]:
        return np.asarray(rows.reshape(len(rows), -1) @ weights[part].ravel())

    sums = await _offload(master, checksums, bits, np.uint64)
    if (wrong := np.flatnonzero(sums != checksums(bits, slice(None)))).size:
        raise swsim.ProgramFault(f"individual {wrong[0]} was corrupted on its way through a team")
    if not master.is_only_timed:
        master.batch.evaluate()


async def _offload(
    master: Master, function: Callable[..., Any], items: Record, result_dtype: DTypeLike
) -> NDArray[Any]:
    offload = master.plan.settings.offload
    job = await submit_routine(
        master.mpe,
        function,
        items,
        _Evaluation(master),
        result_dtype=result_dtype,
        items_per_task=offload.items_per_task,
        cpes_per_item=offload.cpes_per_item,
        core_groups=offload.core_groups,
    )
    return await job.collect()


def _records(master: Master) -> Record:
    wire = master.plan.wire
    records = np.zeros((master.size, wire.record_bytes), np.uint8)
    if not master.is_only_timed:
        for genes, record in zip(master.arrays.state.genes[0], records, strict=True):
            wire.write_genes(genes, record)
    return records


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
        self._plan, self._problem = master.plan, master.problem
        self._decoding = price(master.costs.decode, master.plan.machine, "cpe")
        self.ldm_bytes = reserved_bytes(master.plan.ldm)
        self.is_lockstep = bool(master.problem.tiles)

    async def begin(self, cpe: swsim.Cpe) -> Meter:
        evaluator = Evaluator(cpe, self._problem)
        cpe.ldm.alloc(self._plan.ldm.sizes["point"], np.uint8)
        await evaluator.load_constants()

        async def streaming_matrices(individuals: float) -> None:
            for _ in range(round(individuals)):
                await spend(cpe, self._decoding)
                await evaluator.spend_evaluation()

        async def all_at_once(individuals: float) -> None:
            both = zip(self._decoding, self._problem.resident_cost, strict=True)
            await spend(cpe, Cost(*(whole_cycles(individuals * sum(each)) for each in both)))

        return streaming_matrices if self.is_lockstep else all_at_once
