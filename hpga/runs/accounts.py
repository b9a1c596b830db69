"""The simulated time of a whole run on one machine. Every rank keeps the same accounts."""

from collections.abc import Sequence
from typing import Any, Final

import numpy as np
from numpy.typing import NDArray

from hpga.algorithms.steps import PHASES, Algorithm, Integers
from hpga.engines.engine import Bill
from hpga.islands.timeline import Messaging, Timeline
from hpga.islands.topologies import broadcast_rounds, gather_rounds
from hpga.runs.result import Ledgers
from swsim.records.ledger import BUSES, CAUSES, IDLE, NETWORK
from swsim.records.results import Cycles

# Core group 0 starts a run by broadcasting its settings, as eight 64-bit words.
_SETTINGS_BYTES: Final = 64


class Accounts:
    def __init__(
        self, algorithm: Algorithm, island_edges: Integers, timeline: Timeline | None
    ) -> None:
        placement = algorithm.placement
        self._algorithm, self._core_groups = algorithm, placement.core_groups
        self._first_islands = np.flatnonzero(placement.is_first(range(placement.islands)))
        self._timeline = timeline or Timeline(algorithm.machine, placement.core_groups)
        edges = placement.core_group_of(island_edges)
        # Within a core group a migrant stays where it is, in main memory.
        crossing = edges[edges[:, 0] != edges[:, 1]]
        self._migration = self._timeline.round(crossing, algorithm.migrant_bytes)
        blank = Bill.blank(0, placement.core_groups, algorithm.machine.mesh.size)
        self._by_phase, self._ledger = blank.by_phase, blank.ledger
        self._packets_sent = blank.packets_sent
        self._exchange_packets = np.zeros(1, np.int64)

    @property
    def exchange_packets(self) -> int:
        return int(self._exchange_packets[0])

    def arrays(self) -> dict[str, Integers]:
        """All that has been added up so far. Writing to these restores a checkpoint."""
        return self._timeline.clocks._asdict() | {
            "by_phase": self._by_phase,
            "ledger": self._ledger,
            "packets_sent": self._packets_sent,
            "exchange_packets": self._exchange_packets,
        }

    def broadcast_settings(self) -> None:
        self._communicate(broadcast_rounds(self._core_groups), _SETTINGS_BYTES, "setup")

    def gather_bests(self) -> None:
        self._communicate(gather_rounds(self._core_groups), self._algorithm.best_bytes, "finish")

    def add(self, bills: Sequence[Bill], ends_with_round: NDArray[np.bool_]) -> Integers:
        """Add one bill from each rank. Returns the latest clock after each leg."""
        self._by_phase += self._by_core_group([bill.by_phase for bill in bills])
        for bill in bills:
            self._ledger += bill.ledger
            self._packets_sent += bill.packets_sent
            self._exchange_packets += bill.exchange_packets
        legs = self._by_core_group([bill.legs for bill in bills])
        latest, spent = self._timeline.advance(legs, self._migration, ends_with_round)
        self._add_messaging(spent, "migrate", "migration_wait")
        return latest

    def close(self) -> tuple[Cycles, Ledgers]:
        clocks = self._timeline.clocks
        last = int(clocks.cycles.argmax())
        total = int(clocks.cycles[last])
        ledger = self._ledger.copy()
        ledger[PHASES.index("finish"), :, IDLE] += (total - clocks.cycles).sum()
        mpe, *cpes = (_by_cause(counts) for counts in ledger.sum(axis=0))
        # Python's integers, since a sum over all the CPEs of a large run can pass 64 bits.
        by_phase = ledger[:, 1:].astype(object).sum(axis=1)
        all_cpes = self._core_groups * len(cpes)
        is_shared = self._algorithm.placement.is_shared
        phases = {name: n for n, name in enumerate(PHASES) if is_shared or name != "swap"}
        cycles = Cycles(
            total=total,
            by_phase={name: int(self._by_phase[n, last]) for name, n in phases.items()},
            by_cause={cause: sum(cpe[cause] for cpe in cpes) / all_cpes for cause in CAUSES},
            by_phase_and_cause={
                name: _by_cause(by_phase[n] / all_cpes) for name, n in phases.items()
            },
            busiest_compute=max(cpe["compute"] for cpe in cpes) / self._core_groups,
            assumed_share=int(clocks.assumed_cycles[last]) / max(total, 1),
        )
        packets_sent = dict(zip(BUSES, self._packets_sent.tolist(), strict=True))
        return cycles, Ledgers(mpe=mpe, cpes=cpes, packets_sent=packets_sent)

    def _by_core_group(self, by_rank: Sequence[Integers]) -> Integers:
        """Join arrays whose last axis is the islands, and add up those that take turns."""
        joined = np.concatenate(by_rank, axis=-1)
        if not self._algorithm.placement.is_shared:
            return joined
        return np.add.reduceat(joined, self._first_islands, axis=-1)

    def _communicate(self, rounds: Sequence[Integers], size_bytes: int, phase: str) -> None:
        for edges in rounds:
            spent = self._timeline.communicate(self._timeline.round(edges, size_bytes))
            self._add_messaging(spent, phase, phase)

    def _add_messaging(self, spent: Messaging, busy_phase: str, waiting_phase: str) -> None:
        """While the MPE deals with the network, its CPEs are held up by it too."""
        for name, cycles in (
            (busy_phase, spent.busy_cycles),
            (waiting_phase, spent.waiting_cycles),
        ):
            self._by_phase[PHASES.index(name)] += cycles
            self._ledger[PHASES.index(name), :, NETWORK] += cycles.sum()


def _by_cause(counts: NDArray[Any]) -> dict[str, Any]:
    return dict(zip(CAUSES, counts.tolist(), strict=True))
