"""Every cycle has a cause."""

from typing import Final

CAUSE_MEANINGS: Final = {
    "compute": "Counted operations, and issuing puts and gets; on an MPE, spawn and join too.",
    "send_stall": "A put waits for room in its send buffer.",
    "receive_stall": "A get waits for a packet.",
    "dma_wait": "Waiting for main memory: a DMA transfer, or a direct load or store.",
    "barrier": "Waiting at a barrier for the other CPEs.",
    "network": "Sending, receiving or waiting for a message between core groups.",
    "idle": "Nothing to run, or waiting for a flag; on an MPE, waiting to join too.",
}
# A ledger is a list of cycle counts in this order. Plain integers index it fastest.
CAUSES: Final = tuple(CAUSE_MEANINGS)
COMPUTE, SEND_STALL, RECEIVE_STALL, DMA_WAIT, BARRIER, NETWORK, IDLE = range(len(CAUSES))


class Ledger(dict[str, list[int]]):
    """One core's cycles: for each phase, a count per cause. They sum to its elapsed time."""

    def __missing__(self, phase: str) -> list[int]:
        counts = self[phase] = [0] * len(CAUSES)
        return counts

    def by_cause(self) -> list[int]:
        """The cycles of all phases together, in the order of `CAUSES`."""
        return [sum(counts) for counts in zip(*self.values(), strict=True)]

    def by_phase(self) -> dict[str, int]:
        """The cycles of each phase that has any."""
        return {phase: sum(counts) for phase, counts in self.items() if any(counts)}
