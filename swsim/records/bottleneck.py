"""Where most of the time goes, in a sentence."""

from typing import Final

from swsim.records.results import Cycles

_CAUSES: Final = {
    "compute": "computing",
    "send_stall": "stalled on full register buffers",
    "receive_stall": "waiting for register packets",
    "dma_wait": "waiting for main memory",
    "barrier": "waiting at barriers",
    "network": "held up by messages between core groups",
    "idle": "idle",
}
# The phases that a program did not name itself.
_PHASES: Final = {
    "not running": "the time outside kernels: spawn, join and the MPE's own work",
    "unnamed": "the program's own code",
}


def bottleneck(cycles: Cycles) -> str:
    if not cycles.total:
        return "The run takes no simulated time."
    phase = max(cycles.by_phase, key=cycles.by_phase.__getitem__)
    cause = max(cycles.by_cause, key=cycles.by_cause.__getitem__)
    return (
        f"The bottleneck is {_PHASES.get(phase, f'the phase {phase!r}')}, with "
        f"{cycles.by_phase[phase] / cycles.total:.0%} of the cycles; the mean core spends "
        f"{cycles.by_cause[cause] / cycles.total:.0%} of its time {_CAUSES[cause]}."
    )
