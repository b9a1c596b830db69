"""The simulated time of a whole run on one machine. Every rank keeps the same accounts."""

from collections.abc import Sequence
from typing import Any, Final

import numpy as np
from numpy.typing import NDArray

from hpga.algorithms.state import Integers
from hpga.algorithms.steps import PHASES, RARE_PHASES, Algorithm
from hpga.engines.engine import COUNTED, Charges
from hpga.islands.migration import Mask
from hpga.islands.modes import migration_traffic
from hpga.islands.topologies import broadcast_rounds, gather_rounds
from hpga.runs.result import Ledgers
from swkit.inputs.units import counted
from swsim import InputError
from swsim.internal import (
    CAUSES,
    COMPUTE,
    IDLE,
    LAST_CYCLE,
    MESSAGE_BYTES,
    MESSAGES,
    NETWORK,
    PACKET_COUNTERS,
    TALLIES,
    Cycles,
    Energy,
    Limit,
    Round,
    Timeline,
    energy_of,
    kernel_cycles,
    limit_of,
    plain,
    utilisation_of,
)

# Core group 0 starts a run by broadcasting its settings, as eight 64-bit words.
_SETTINGS_BYTES: Final = 64
# The ledgers add up each core's cycles over all core groups, in 64 bits.
_MAX_SUMMED_CYCLES: Final = 2**63 - 1


class Accounts:
    """The clocks, ledgers and counters of all core groups. Migrants take `island_edges`."""

    def __init__(
        self, algorithm: Algorithm, island_edges: Integers, timeline: Timeline | None
    ) -> None:
        self._plan = plan = algorithm.plan
        self._placement = placement = plan.placement
        self._first_islands = np.flatnonzero(placement.is_first(range(placement.islands)))
        self._timeline = timeline or Timeline(plan.machine, placement.homes, placement.width)
        edges, stages, size_bytes, self._senders = migration_traffic(plan, island_edges)
        self._migration = self._timeline.round(edges, size_bytes, stages)
        unused = set(RARE_PHASES) - {
            step.phase for stage in algorithm.steps.values() for step in stage
        }
        self._phases = {name: n for n, name in enumerate(PHASES) if name not in unused}
        blank = Charges.blank(0, placement.homes, plan.machine.mesh.size)
        self._by_phase, self._ledger = blank.by_phase, blank.ledger
        self._counters, self._tallies = blank.counters, blank.tallies
        self._phase_counters, self.routines = blank.phase_counters, blank.routines

    def arrays(self) -> dict[str, Integers]:
        """All that has been added up so far. Writing to these restores a checkpoint."""
        sums = {"by_phase": self._by_phase, "ledger": self._ledger, "counters": self._counters}
        sums |= {"phase_counters": self._phase_counters}
        sums |= {"tallies": self._tallies, "network_load": self._timeline.load}
        return self._timeline.clocks._asdict() | sums

    def counters(self) -> dict[str, int]:
        """By the names in `COUNTED`, summed over all cores."""
        return dict(zip(COUNTED, self._counters.sum(axis=0, dtype=object).tolist(), strict=True))

    def energy(self, seconds: float) -> Energy:
        """Of a run that has taken so long."""
        rows = zip(PHASES, self._phase_counters.tolist(), strict=True)
        by_phase = {phase: dict(zip(COUNTED, row, strict=True)) for phase, row in rows}
        is_timing_programs = self._plan.objective.stated.cycles_per_value is not None
        not_priced = ["the programs that the objective times"] if is_timing_programs else []
        machine = plain(self._plan.machine)
        return energy_of(by_phase, seconds, self._placement.core_groups, machine, not_priced)

    def broadcast_settings(self) -> None:
        """Charge the messages that begin a run."""
        self._communicate(broadcast_rounds(self._placement.homes), _SETTINGS_BYTES, "setup")

    def gather_bests(self) -> None:
        """Charge the messages that end a run."""
        self._communicate(gather_rounds(self._placement.homes), self._plan.best_bytes, "finish")

    def add(self, by_rank: Sequence[Charges], senders: Sequence[Mask | None]) -> Integers:
        """Add the charges of each rank. Returns the latest clock after each superstep.

        For each superstep that ends with a migration, `senders` says which islands have emigrants.
        """
        self._by_phase += self._by_home([charges.by_phase for charges in by_rank])
        for charges in by_rank:
            self._ledger += charges.ledger
            self._counters += charges.counters
            self._phase_counters += charges.phase_counters
            self._tallies += charges.tallies
            self.routines.update(charges.routines)
        supersteps = self._by_home([charges.supersteps for charges in by_rank])
        is_master = self._plan.settings.migration.mode == "master"
        is_sent = np.zeros((len(supersteps), len(self._migration.sources)), np.bool_)
        for row, islands in zip(is_sent, senders, strict=True):
            if islands is not None and (islands.any() or is_master):
                row[:] = True if self._senders is None else islands[self._senders]
        return self._advance(supersteps, self._migration, is_sent, "migrate", "migration_wait")

    def close(self) -> tuple[Cycles, Ledgers]:
        """The totals, in which a core group that has finished is idle until the last has."""
        clocks, core_groups = self._timeline.clocks, self._placement.core_groups
        last = int(clocks.cycles.argmax())
        total = int(clocks.cycles[last])
        ledger = self._ledger.copy()
        ledger[PHASES.index("finish"), :, IDLE] += (
            total - clocks.cycles
        ).sum() * self._placement.width
        mpe, *cpes = (_by_cause(counts) for counts in ledger.sum(axis=0))
        # Python's integers, since a sum over all the CPEs of a large run can pass 64 bits.
        workers = (ledger[:, 1:] if self._plan.uses_cpes else ledger[:, :1]).astype(object)
        by_phase, all_workers = workers.sum(axis=1), core_groups * workers.shape[1]
        phases = self._phases
        cycles = Cycles(
            total=total,
            by_phase={name: int(self._by_phase[n, last]) for name, n in phases.items()},
            by_cause=_by_cause(by_phase.sum(axis=0) / all_workers),
            by_phase_and_cause={
                name: _by_cause(by_phase[n] / all_workers) for name, n in phases.items()
            },
            busiest_compute=workers[..., COMPUTE].sum(axis=0).max() / core_groups,
            assumed_share=int(clocks.assumed_cycles[last]) / max(total, 1),
            declared_share=int(clocks.declared_cycles[last]) / max(total, 1),
            in_kernels=kernel_cycles(ledger[:, 1:].sum(axis=0)) / core_groups,
        )
        packets_sent = {bus: self._counters[1:, n].tolist() for bus, n in PACKET_COUNTERS.items()}
        return cycles, Ledgers(mpe=mpe, cpes=cpes, packets_sent=packets_sent)

    def limits(self, cycles: Cycles) -> tuple[dict[str, float], Limit | None]:
        """A result's `utilisation` and `limit`: the mean home's steps, and all the migrations."""
        total, in_kernels = cycles.total, cycles.in_kernels or 0
        tallies = dict(zip(TALLIES, (self._tallies / self._placement.homes).tolist(), strict=True))
        for tally, more in self._timeline.close(total - in_kernels).items():
            tallies[tally] += more
        return utilisation_of(tallies, total), limit_of(tallies, total, in_kernels)

    def _by_home(self, by_rank: Sequence[Integers]) -> Integers:
        """Join arrays whose last axis is the islands, and add up those that take turns."""
        joined = np.concatenate(by_rank, axis=-1)
        if not self._placement.is_shared:
            return joined
        return np.add.reduceat(joined, self._first_islands, axis=-1)

    def _communicate(self, rounds: Sequence[Integers], size_bytes: int, phase: str) -> None:
        no_work = Charges.blank(1, self._placement.homes, 0).supersteps
        for edges in rounds:
            messages, is_sent = (
                self._timeline.round(edges, size_bytes),
                np.ones((1, len(edges)), bool),
            )
            self._advance(no_work, messages, is_sent, phase, phase)

    def _advance(
        self, work: Integers, messages: Round, is_sent: Mask, busy_phase: str, waiting_phase: str
    ) -> Integers:
        """While the MPE deals with the network, its CPEs are held up too. Its helpers idle."""
        latest, spent = self._timeline.advance(work, messages, is_sent)
        self._check_sums_fit()
        sent = np.count_nonzero(is_sent)
        self._counters[0, [MESSAGES, MESSAGE_BYTES]] += sent, sent * messages.size_bytes
        self._phase_counters[PHASES.index(busy_phase), MESSAGES] += sent
        for name, cycles in (
            (busy_phase, spent.busy_cycles),
            (waiting_phase, spent.waiting_cycles),
        ):
            self._by_phase[PHASES.index(name)] += cycles
            self._ledger[PHASES.index(name), :, NETWORK] += cycles.sum()
            self._ledger[PHASES.index(name), :, IDLE] += cycles.sum() * (self._placement.width - 1)
        return latest

    def _check_sums_fit(self) -> None:
        """Waiting has no useful bound beforehand, so this is known only as the clocks advance."""
        latest, core_groups = int(self._timeline.clocks.cycles.max()), self._placement.core_groups
        if latest >= LAST_CYCLE or latest * core_groups > _MAX_SUMMED_CYCLES:
            raise InputError(
                f"the run passes {latest:.3g} cycles on {counted(core_groups, 'core group')}, and "
                f"the limit is {_MAX_SUMMED_CYCLES:.2g} between them. Use a smaller run, or "
                "check the machine's clock_hz, latencies and rates."
            )


def _by_cause(counts: NDArray[Any]) -> dict[str, Any]:
    return dict(zip(CAUSES, counts.tolist(), strict=True))
