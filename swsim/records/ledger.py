"""Every cycle has a cause."""

from typing import Final

# A ledger is a list of cycle counts in this order. Plain integers index it fastest.
CAUSES: Final = ("compute", "send_stall", "receive_stall", "dma_wait", "barrier", "network", "idle")
COMPUTE, SEND_STALL, RECEIVE_STALL, DMA_WAIT, BARRIER, NETWORK, IDLE = range(len(CAUSES))

# The kinds of register bus. Only some machines have diagonal links.
BUSES: Final = ("row", "col", "diagonal")


class Ledger(dict[str, list[int]]):
    """One core's cycles: for each phase, a count per cause. They sum to its elapsed time."""

    def __missing__(self, phase: str) -> list[int]:
        counts = self[phase] = [0] * len(CAUSES)
        return counts

    def by_cause(self) -> list[int]:
        return [sum(counts) for counts in zip(*self.values(), strict=True)]

    def by_phase(self) -> dict[str, int]:
        return {phase: sum(counts) for phase, counts in self.items() if any(counts)}
