"""Where the cycles went, for all islands. Every rank keeps the same accounts."""

from collections.abc import Sequence

import numpy as np

from hpga.algorithms.steps import PHASES, Integers
from hpga.engines.engine import Bill
from hpga.islands.timeline import Clocks, Messaging
from hpga.runs.result import Ledgers
from swsim.records.ledger import CAUSES, IDLE, NETWORK
from swsim.records.results import Cycles


class Accounts:
    def __init__(self, islands: int, cpes: int) -> None:
        self.sums = Bill.blank(0, islands, cpes)

    def add_work(self, bills: Sequence[Bill]) -> Integers:
        """Add one bill from each rank. Returns the legs of all the islands."""
        self.sums.by_phase += np.concatenate([bill.by_phase for bill in bills], axis=1)
        for bill in bills:
            self.sums.ledger += bill.ledger
            self.sums.exchange_packets += bill.exchange_packets
        return np.concatenate([bill.legs for bill in bills], axis=2)

    def add_messaging(self, spent: Messaging, busy_phase: str, waiting_phase: str) -> None:
        """While the MPE deals with the network, its CPEs are held up by it too."""
        for name, cycles in zip((busy_phase, waiting_phase), spent, strict=True):
            phase = PHASES.index(name)
            self.sums.by_phase[phase] += cycles
            self.sums.ledger[phase, :, NETWORK] += cycles.sum()

    def close(self, clocks: Clocks) -> tuple[Cycles, Ledgers]:
        last = int(clocks.cycles.argmax())
        total = int(clocks.cycles[last])
        ledger = self.sums.ledger.copy()
        ledger[PHASES.index("finish"), :, IDLE] += (total - clocks.cycles).sum()
        mpe, *cpes = (_by_cause(counts) for counts in ledger.sum(axis=0))
        # Python's integers, since a sum over all the CPEs of a large run can pass 64 bits.
        by_phase = ledger[:, 1:].astype(object).sum(axis=1)
        all_cpes = len(clocks.cycles) * len(cpes)
        cycles = Cycles(
            total=total,
            by_phase=dict(zip(PHASES, self.sums.by_phase[:, last].tolist(), strict=True)),
            by_cause={cause: sum(cpe[cause] for cpe in cpes) / all_cpes for cause in CAUSES},
            assumed_share=int(clocks.assumed_cycles[last]) / max(total, 1),
        )
        phases = {phase: _by_cause(counts) for phase, counts in zip(PHASES, by_phase, strict=True)}
        return cycles, Ledgers(mpe=mpe, cpes=cpes, cpes_by_phase=phases)


def _by_cause(counts: Integers) -> dict[str, int]:
    return dict(zip(CAUSES, counts.tolist(), strict=True))
