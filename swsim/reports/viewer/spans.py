"""A core's time as spans with no gap, each with the word that is shown for it."""

from functools import lru_cache
from itertools import pairwise
from typing import Any, Final

from swsim.analysis.tracks import Entry
from swsim.records.ledger import PIPELINE_STALLS
from swsim.reports.viewer.replay import DONE, IDLE, NOT_TRACED, Activity, ActivitySpan, Fault

SUMMED: Final = "instructions"
"""The action of a span that sums one cause's cycles over a run of instructions."""
_WORDS_BY_CAUSE: Final = {
    "send_stall": "send stall",
    "receive_stall": "receive stall",
    "dma_wait": "DMA wait",
    "busy_pipe": "busy pipe",
    "direct_access": "direct access",
}
_WORDS_BY_ACTION: Final = {"load": "direct load", "store": "direct store", "wait": "flag wait"}


def spans_of(name: str, slices: list[Entry], fault: Entry | None) -> list[ActivitySpan]:
    """Return the spans of the core `name`, from cycle 0 on. The last one never ends.

    `slices` are the core's entries in the trace, in any order; gaps between them become idle
    spans. `fault` is the trace's record of the fault that halted the cores, if it reaches one.
    """
    spans, end = [], 0
    for entry in sorted(slices, key=lambda entry: entry["ts"]):
        args, start = entry["args"], entry["ts"]
        if start > end:
            spans.append(ActivitySpan(end, IDLE))
        action = SUMMED if "lines" in args else entry["name"].split()[0]
        activity = _activity(entry["cat"], action, args["phase"], args["at"])
        # For a put or a get, the packets tell more than the critical path's link does.
        is_linked = "waited_for" in args and not activity.action.startswith(("put", "get"))
        awaited = (args["waited_for"], args["until"]) if is_linked else (None, None)
        spans.append(ActivitySpan(start, activity, *awaited))
        end = start + entry["dur"]
    last = _halted(name, fault, spans[-1].activity.phase if slices else "") if fault else None
    if not (fault and last):
        return [*spans, ActivitySpan(end, DONE if slices else NOT_TRACED)]
    if end < fault["cycle"]:
        spans.append(ActivitySpan(end, IDLE if slices else NOT_TRACED))
    # A wait that never ends is one span, however long before the deadlock it began.
    is_new = not spans or spans[-1].activity != last or spans[-1].awaited_core is not None
    return [*spans, ActivitySpan(fault["cycle"], last)] if is_new else spans


def cycles_shown(
    cpes: list[list[ActivitySpan]], arrivals: list[int], fault: Fault | None, window: list[Any]
) -> tuple[int, int]:
    """Return the first and the last cycle to show, given the spans of each CPE.

    They enclose the CPEs' work and the fault, but not the spawn and the join, which take long and
    show nothing. A deadlock is shown until the last of `arrivals`, the cycles in which packets
    arrive. `window` is the trace's [start, stop], where stop is excluded and may be None.
    """
    cycles = [
        cycle
        for spans in cpes
        for one, following in pairwise(spans)
        if one.activity not in (DONE, IDLE, NOT_TRACED)
        for cycle in (one.start_cycle, following.start_cycle)
    ]
    cycles += [spans[-1].start_cycle for spans in cpes if spans[-1].activity.action]
    if fault and fault.cycle is not None:
        cycles.append(fault.cycle)
        if fault.stuck:
            # A deadlock is found before its last packets land, and they might seem to end it.
            cycles += arrivals
    start, stop = window
    last = max(cycles, default=start)
    last = last if stop is None else min(last, stop - 1)
    return min(min(cycles, default=start), last), last


def _halted(name: str, fault: Entry, phase: str) -> Activity | None:
    """What the fault left this core doing, unless it had finished."""
    if fault.get("core") == name:
        return Activity("fault", "fault", "fault", phase, fault["at"])
    core = next((core for core in fault["cores"] if core["core"] == name), None)
    if core and core["state"]:
        return _activity(core["cause"], core["action"], phase, core["at"])
    return core and Activity("halted", "idle", core["action"], phase, core["at"])


@lru_cache(maxsize=4096)
def _activity(cause: str, action: str, phase: str, at: str | None) -> Activity:
    if action == "stopped":
        return DONE
    if action == "pause":
        return IDLE
    if action == SUMMED:
        word = _WORDS_BY_CAUSE.get(cause, cause)
    elif cause == "compute" or action == "join":
        word = action.partition("_")[0]
    elif cause in PIPELINE_STALLS:  # A load that waits for its address is no direct load.
        word = _WORDS_BY_CAUSE.get(cause, cause)
    else:
        word = _WORDS_BY_ACTION.get(action) or _WORDS_BY_CAUSE.get(cause, cause)
    return Activity(word, cause, action, phase, at)
