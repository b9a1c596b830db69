"""Every cycle has a cause."""

from collections.abc import Mapping
from typing import Final

CAUSE_MEANINGS: Final = {
    "compute": "Counted operations, and issuing instructions, puts and gets; on an MPE, spawn and "
    "join too.",
    "send_stall": "A put waits for room in its send buffer.",
    "receive_stall": "A get waits for a packet.",
    "dma_wait": "Waiting for main memory: a DMA transfer, or a direct load or store in Python.",
    "barrier": "Waiting at a barrier for the other CPEs.",
    "network": "Sending, receiving or waiting for a message between core groups.",
    "idle": "Nothing to run, or waiting for a flag; on an MPE, waiting to join too.",
    "dependence": "An instruction of C or assembly waits for an operand.",
    "busy_pipe": "An instruction waits for the divider, or for a unit that an earlier one holds.",
    "branch": "Cycles lost after a taken branch.",
    "direct_access": "C or assembly on a CPE waits for a load or store of main memory.",
}
# A ledger is a list of cycle counts in this order. Plain integers index it fastest.
CAUSES: Final = tuple(CAUSE_MEANINGS)
(
    COMPUTE,
    SEND_STALL,
    RECEIVE_STALL,
    DMA_WAIT,
    BARRIER,
    NETWORK,
    IDLE,
    DEPENDENCE,
    BUSY_PIPE,
    BRANCH,
    DIRECT_ACCESS,
) = range(len(CAUSES))

PIPELINE_STALLS: Final = ("dependence", "busy_pipe", "branch")
"""They wait for nothing outside the core, so they are part of its computing."""
INSTRUCTION_CAUSES: Final = (*PIPELINE_STALLS, "direct_access")
"""Only C and assembly have these."""


def computing_cycles(by_cause: Mapping[str, float]) -> float:
    """The cycles of `compute` and of the pipeline's stalls."""
    return sum(by_cause[cause] for cause in ("compute", *PIPELINE_STALLS))


def listed_causes(*ledgers: Mapping[str, float]) -> list[str]:
    """The causes for a table of these ledgers: all but the `INSTRUCTION_CAUSES` that none has."""
    return [
        cause
        for cause in CAUSES
        if cause not in INSTRUCTION_CAUSES or any(ledger.get(cause) for ledger in ledgers)
    ]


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
