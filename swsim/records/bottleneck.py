"""Where most of the time goes, and what in the hardware limits it, in sentences."""

from typing import Final

from swsim.machine.description import PARAMETERS
from swsim.records.ledger import computing_cycles
from swsim.records.resources import HOLDUPS, RESOURCES
from swsim.records.results import Cycles, TimedResult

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
_NEAR_FULL: Final = 0.75
_CLOSE_BEHIND: Final = 0.6
"""Of the busy time of the limit. Doubling the limit's rate then gains well under half."""


def bottleneck(result: TimedResult) -> str:
    """What takes the most time, and then the `hardware_limit`."""
    return f"{longest_part(result.cycles)} {hardware_limit(result)}".rstrip()


def hardware_limit(result: TimedResult) -> str:
    """The resource or latency that limits a run, and its key. Empty if there is nothing to say."""
    limit, used = result.limit, [name for name in result.utilisation if name in RESOURCES]
    top = max(used, key=lambda name: share_in_play(result, name), default=None)
    if limit is None or limit.name not in HOLDUPS:
        if top is None:
            return ""
        return (
            "No part of the hardware holds the run up for long: the busiest shared resource is "
            f"{RESOURCES[top].words}, at {_busy(result, top)}."
        )
    words, family = HOLDUPS[limit.name].words, HOLDUPS[limit.name].family
    is_time = PARAMETERS[limit.key].unit in ("cycles", "ns")
    way = "lower" if is_time or limit.key == "network.oversubscription" else "raise"
    status = ", which is assumed" if result.settings.machine.assumes(limit.key) else ""
    share = _percent(limit.cycles / result.cycles.total)
    share = f"about {share}" if share[0].isdigit() else share
    advice = f"It holds the run up for {share} of its cycles. "
    advice += f"To lift it, {way} {limit.key}{status}."
    if limit.name not in used:
        if top and share_in_play(result, top) >= _NEAR_FULL:
            return f"The hardware's limit is latency: {words}. {advice}"
        return f"No shared resource is near full, so the limit is latency: {words}. {advice}"
    sentences = f"The hardware's limit is {words}, busy for {_busy(result, limit.name)}. {advice}"
    least = _CLOSE_BEHIND * result.utilisation[limit.name]
    for name in used:
        is_rival = name != limit.name and RESOURCES[name].family == family
        if is_rival and result.utilisation[name] >= least:
            share = _percent(share_in_play(result, name))
            return f"{sentences} Next would be {RESOURCES[name].words}, now busy for {share}."
    return sentences


def share_in_play(result: TimedResult, name: str) -> float:
    """A resource's utilisation: of the time in kernels, unless it is the network's."""
    cycles, share = result.cycles, result.utilisation[name]
    if name not in RESOURCES or RESOURCES[name].family == "network" or not cycles.in_kernels:
        return share
    return min(1, share * cycles.total / cycles.in_kernels)


def longest_part(cycles: Cycles) -> str:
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


def _busy(result: TimedResult, name: str) -> str:
    whole, in_play = _percent(result.utilisation[name]), _percent(share_in_play(result, name))
    if whole == in_play:
        return f"{whole} of the run"
    return f"{in_play} of the time in kernels ({whole} of the run)"


def _percent(share: float) -> str:
    return f"{share:.0%}" if share >= 0.01 else "under 1%"
