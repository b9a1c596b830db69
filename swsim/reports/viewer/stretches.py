"""A core's time as stretches with no gap, each with the word that is shown for it."""

from collections.abc import Sequence
from functools import lru_cache
from itertools import pairwise
from typing import Any, Final

from swsim.analysis.tracks import Entry
from swsim.reports.viewer.replay import DONE, IDLE, NOT_TRACED, Activity, Fault, Packet, Stretch

_WORDS_BY_CAUSE: Final = {
    "send_stall": "send stall",
    "receive_stall": "receive stall",
    "dma_wait": "DMA wait",
}
_WORDS_BY_ACTION: Final = {"load": "direct load", "store": "direct store", "wait": "flag wait"}


def stretches_of(name: str, spans: list[Entry], fault: Entry | None) -> list[Stretch]:
    stretches, end = [], 0
    for span in sorted(spans, key=lambda span: span["ts"]):
        args, start = span["args"], span["ts"]
        if start > end:
            stretches.append(Stretch(end, IDLE))
        activity = _activity(span["cat"], span["name"].split()[0], args["phase"], args["at"])
        # For a put or a get, the packets tell more than the critical path's link does.
        is_linked = "waited_for" in args and not activity.action.startswith(("put", "get"))
        ended_by = (args["waited_for"], args["until"]) if is_linked else None
        stretches.append(Stretch(start, activity, ended_by))
        end = start + span["dur"]
    last = _halted(name, fault, stretches[-1].activity.phase if spans else "") if fault else None
    if not (fault and last):
        return [*stretches, Stretch(end, DONE if spans else NOT_TRACED)]
    if end < fault["cycle"]:
        stretches.append(Stretch(end, IDLE if spans else NOT_TRACED))
    # A wait that never ends is one stretch, however long before the deadlock it began.
    is_new = not stretches or stretches[-1].activity != last or stretches[-1].ended_by is not None
    return [*stretches, Stretch(fault["cycle"], last)] if is_new else stretches


def cycles_shown(
    cpes: Sequence[list[Stretch]], packets: list[Packet], fault: Fault | None, window: list[Any]
) -> tuple[int, int]:
    """The first and the last. A spawn and a join take long and show nothing, so they are cut."""
    cycles = [
        cycle
        for stretches in cpes
        for one, following in pairwise(stretches)
        if one.activity not in (DONE, IDLE, NOT_TRACED)
        for cycle in (one.start_cycle, following.start_cycle)
    ]
    cycles += [stretches[-1].start_cycle for stretches in cpes if stretches[-1].activity.action]
    if fault and fault.cycle is not None:
        cycles.append(fault.cycle)
        if fault.stuck:
            # A deadlock is found before its last packets land, which would look like hope.
            cycles += [packet.arrival_cycle or fault.cycle for packet in packets]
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
    if cause == "compute" or action == "join":
        word = action.partition("_")[0]
    else:
        word = _WORDS_BY_ACTION.get(action) or _WORDS_BY_CAUSE.get(cause, cause)
    return Activity(word, cause, action, phase, at)
