"""The fast engine: evolve whole islands in compiled code, keep work records, price them."""

from collections.abc import Sequence
from typing import Any, Final

import numpy as np
from numpy.typing import NDArray

from hpga.algorithms.arrays import Islands
from hpga.algorithms.state import Snapshot
from hpga.algorithms.steps import Algorithm, Stage, Superstep
from hpga.engines.engine import Charges
from hpga.engines.pricing import ARRIVALS, DEPARTURES, Pricer, WorkRecords
from hpga.engines.thread_team import ThreadTeam

# With so many migrations for each cell, nearly every cell will be chosen: all are timed up front.
_MIGRATIONS_TO_MEET_A_KEY: Final = 8


class FastEngine:
    """The `variants` must evolve alike. They are evolved once, and each is priced."""

    def __init__(
        self, variants: Sequence[Algorithm], islands: range, capacity: int, threads: int
    ) -> None:
        self._algorithm, plan = variants[0], variants[0].plan
        self._arrays = Islands(plan, self._algorithm.batch_type, islands, capacity)
        self.buffers = self._arrays.buffers
        self._thread_team = ThreadTeam(plan, self._arrays, len(islands), threads)
        self.threads = len(self._thread_team.batches)
        self._pricers = [Pricer(variant, islands) for variant in variants]
        settings = plan.settings
        migrations = len(islands) * settings.generations // settings.migration.every
        if settings.migrates and migrations > _MIGRATIONS_TO_MEET_A_KEY * plan.cells:
            for pricer in self._pricers:
                pricer.time_migration()
        turns = {DEPARTURES: self.buffers.departures, ARRIVALS: self.buffers.arrivals}
        self._live_facts = self._arrays.facts | turns
        self._supersteps: list[Superstep] = []
        self._facts: dict[str, list[NDArray[Any]]] = {fact: [] for fact in self._live_facts}

    def follow(self, superstep: Superstep, generation: int) -> None:
        """Do the work of these stages in compiled code, and keep its record."""
        steps = self._algorithm.steps
        work = [step.on_batch for stage in superstep for step in steps[stage] if step.on_batch]
        if Stage.SETUP in superstep or Stage.GENERATION in superstep:
            self._thread_team.run(work, generation)
        else:
            self._thread_team.run_alone(work, generation)
        self._supersteps.append(superstep)
        for fact, values in self._live_facts.items():
            self._facts[fact].append(values.copy())

    def charges(self) -> list[Charges]:
        """Price the records since the last call, for each variant."""
        records = self._take_records()
        return [pricer.price(records) for pricer in self._pricers]

    def snapshot(self) -> Snapshot:
        """The islands' own arrays, and no copy."""
        return self._arrays.state

    def restore(self, snapshot: Snapshot) -> None:
        """Copy a snapshot into the islands' arrays."""
        self._arrays.state.copy_from(snapshot)

    def close(self) -> None:
        """End the threads, and the simulations that timed steps."""
        self._thread_team.close()
        for pricer in self._pricers:
            pricer.close()

    def _take_records(self) -> WorkRecords:
        batches = self._thread_team.batches
        facts = {fact: np.array(supersteps) for fact, supersteps in self._facts.items()}
        counts = {
            fact: np.sum([batch.cell_counts[fact] for batch in batches], axis=0)
            for fact in batches[0].cell_counts
        }
        records = WorkRecords(self._supersteps, facts, counts)
        self._supersteps, self._facts = [], {fact: [] for fact in facts}
        for batch in batches:
            for cell_counts in batch.cell_counts.values():
                cell_counts[:] = 0
        return records
