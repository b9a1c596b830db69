"""Where most of the time goes, in a sentence."""

from typing import Final

from swsim.records.ledger import computing_cycles
from swsim.records.results import Cycles

_CAUSES: Final = {
    "compute": "computing",
    "send_stall": "stalled on full register buffers",
    "receive_stall": "waiting for register packets",
    "dma_wait": "waiting for main memory",
    "barrier": "waiting at barriers",
    "network": "held up by messages between core groups",
    "idle": "idle",
    "dependence": "waiting for the results of earlier instructions",
    "busy_pipe": "waiting for the divider or another busy unit",
    "branch": "on the penalty of taken branches",
    "direct_access": "waiting for direct loads and stores of main memory",
}


def bottleneck(cycles: Cycles) -> str:
    """A sentence that names what takes the most time: uneven load, or a phase and its cause."""
    if not cycles.total:
        return "The run takes no simulated time."
    busiest = cycles.busiest_compute / cycles.total
    mean = computing_cycles(cycles.by_cause) / cycles.total
    # The mean core then only waits for that one, and what it waits in is beside the point.
    if busiest >= max(1 / 2, 2 * mean):
        return (
            f"The bottleneck is uneven load: the busiest core computes for {busiest:.0%} of the "
            f"cycles, and the mean core for {mean:.0%}."
        )
    phases = {phase: sum(causes.values()) for phase, causes in cycles.by_phase_and_cause.items()}
    phase = max(phases, key=phases.__getitem__)
    share = f"{phases[phase] / cycles.total:.0%} of the mean core's cycles"
    if phase == "not running":
        return (
            f"The bottleneck is the time with no program to run, {share}: spawn, join, the MPE's "
            "own work, or having finished early."
        )
    causes = cycles.by_phase_and_cause[phase]
    cause = max(causes, key=causes.__getitem__)
    place = "the program's own code" if phase == "unnamed" else f"the phase {phase!r}"
    return (
        f"The bottleneck is {place}, with {share}, of which it spends "
        f"{causes[cause] / phases[phase]:.0%} {_CAUSES[cause]}."
    )
