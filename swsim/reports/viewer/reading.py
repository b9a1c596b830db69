"""From a trace file, which docs/traces.md describes, to the replay of one core group."""

import os
from collections import defaultdict
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Final

from swkit.errors import InputError
from swkit.storage.formats import read_stored_json
from swkit.storage.results import folder_of
from swsim.analysis.chrome import TRACE_FORMAT
from swsim.analysis.options import TRACE
from swsim.analysis.tracks import Entry
from swsim.records.events import CoreId
from swsim.reports.viewer.pipelines import pipeline_of
from swsim.reports.viewer.replay import ActivitySpan, Fault, Replay, Stuck, TracedDma, TracedPacket
from swsim.reports.viewer.spans import SUMMED, cycles_shown, spans_of

# A bare kernel is spawned by a main program of ours, whose lines are not the user's.
_OUR_MAIN: Final = "swsim/runtime/python/programs.py"
_NO_BUSY_CPE: Final = "no CPE does anything in the cycles and cores that were traced."
_NOT_IN_ORDER: Final = (
    "between two waits, C and assembly show one stretch for each cause, on the line with the most "
    "of it. The lengths of these stretches are real, and their order is not."
)


def read_replay(place: str | os.PathLike[str], core_group: int | None = None) -> Replay:
    """Return the replay of `core_group` from `place`, a trace file or the folder that holds one.

    By default that is the core group of the run's fault, or else the first that was traced.

    Raises InputError if the trace is missing, damaged or from a later release, or has nothing of
    that core group.
    """
    path = _trace_file(folder_of(place))
    trace = TRACE_FORMAT.upgrade(read_stored_json(path), path)
    if "traceEvents" not in trace:
        raise InputError(f"{path} is not a trace: name the {TRACE} that --trace --out DIR saves")
    try:
        return _replay(trace["traceEvents"], trace["otherData"], core_group)
    except (KeyError, TypeError, AttributeError) as error:
        raise InputError(f"{path} is damaged ({error!r}). Trace the run again.") from None


def _trace_file(place: Path) -> Path:
    if place.is_dir() and not (place / TRACE).exists():
        raise InputError(f"{place} holds no {TRACE}: run again with --trace --out {place}")
    return place / TRACE if place.is_dir() else place


def _replay(events: list[Entry], about: Entry, core_group: int | None) -> Replay:
    slices, others = _group_slices(events)
    fault = about["fault"] or {}
    traced_groups, faulty_group = sorted(set(map(_group_of, slices))), _faulty_group(fault)
    if core_group is None:
        is_shown = faulty_group in traced_groups or not traced_groups
        core_group = (faulty_group or 0) if is_shown else traced_groups[0]
    if core_group not in traced_groups and core_group != faulty_group:
        raise InputError(_nothing_traced(core_group, traced_groups))
    mesh, regbus = about["machine"]["mesh"], about["machine"]["regbus"]
    ids = {str(CoreId(core_group, cpe)): cpe for cpe in range(mesh["rows"] * mesh["cols"])}
    names = [*ids, str(CoreId(core_group, None))]

    sent = [each["args"] for each in others["packet"]]
    packets = [
        _packet(args, ids, mesh["cols"])
        for args in sent + fault.get("unsent", [])
        if args["source"] in ids and args["targets"]
    ]
    packets.sort(key=lambda packet: (packet.put_cycle, packet.source))
    ending = _fault(fault, about["window"]) if fault else None
    is_halted = ending is not None and ending.cycle is not None
    cores = {name: spans_of(name, slices[name], fault if is_halted else None) for name in names}
    arrivals = [packet.arrival_cycle for packet in packets if packet.arrival_cycle is not None]
    cpes = [cores[name] for name in ids]
    first, last = cycles_shown(cpes, arrivals, ending, about["window"])
    busy = _busy_cpes(cpes, ids, {cpe for packet in packets for cpe in packet.targets}, ending)
    notices = [*about["notices"], *([] if busy or is_halted else [_NO_BUSY_CPE])]
    if any(span.activity.action == SUMMED for spans in cpes for span in spans):
        notices.append(_NOT_IN_ORDER)
    if faulty_group not in (None, core_group):
        notices.append(f"this is core group {core_group}, and the fault is in {faulty_group}.")
    pipelines = [
        pipeline_of(each, ids[each["core"]], cores[each["core"]], range(first, last + 1))
        for each in about.get("pipelines", ())
        if each["core"] in ids
    ]
    return Replay(
        title=about["title"],
        core_group=core_group,
        rows=mesh["rows"],
        cols=mesh["cols"],
        send_slots=regbus["send_slots"],
        receive_slots=regbus["receive_slots"],
        first_cycle=first,
        last_cycle=last,
        cores=cores,
        packets=packets,
        transfers=[_transfer(dma, ids) for dma in others["dma"] if dma["args"]["cores"][0] in ids],
        pipelines=pipelines,
        busy_cpes=busy,
        fault=ending,
        sources={
            name: source["text"]
            for name, source in about["sources"].items()
            if not source["path"].endswith(_OUR_MAIN)
        },
        notices=notices,
    )


def _group_slices(events: list[Entry]) -> tuple[dict[str, list[Entry]], dict[str, list[Entry]]]:
    """The slices of each core by its name, and all other slices by their kind."""
    names = (each for each in events if each["ph"] == "M" and each["name"] == "thread_name")
    tracks = {each["tid"]: each["args"]["name"] for each in names}
    slices, others = defaultdict(list), defaultdict(list)
    for each in events:
        if each["ph"] == "X" and "phase" in each["args"]:
            slices[tracks[each["tid"]]].append(each)
        elif each["ph"] == "X":
            others[each["cat"]].append(each)
    return slices, others


def _group_of(core: str) -> int:
    return int(core.partition("core group ")[2] or 0)


def _faulty_group(fault: Entry) -> int | None:
    """That of the core at fault, of a cycle of waits, or of a core that is left; CPEs first."""
    if not fault:
        return None
    left = sorted(fault.get("cores", ()), key=lambda x: (not x["state"], "MPE" in x["core"]))
    culprits = [fault.get("core"), *fault.get("loop", ()), *(each["core"] for each in left)]
    return next((_group_of(core) for core in culprits if core), 0)


def _nothing_traced(core_group: int, groups: list[int]) -> str:
    if not groups:
        return "the trace is empty: no core that it covers does anything in its window"
    has = f"{groups[0]}" if len(groups) == 1 else f"{len(groups)}, from {groups[0]} to {groups[-1]}"
    return f"the trace has nothing of core group {core_group}. Of the core groups, it has {has}."


def _packet(args: Entry, ids: Mapping[str, int], cols: int) -> TracedPacket:
    source, targets, lane = ids[args["source"]], [ids[n] for n in args["targets"]], args["axis"]
    if lane == "diagonal":
        is_south, is_east = targets[0] > source, targets[0] % cols > source % cols
        lane = ("S" if is_south else "N") + ("E" if is_east else "W")
    taken = args.get("taken", [None] * len(targets))
    cycles = args["put"], args.get("sent"), args.get("arrival"), taken
    contents = args["data"], args["has_fields"]
    return TracedPacket(source, targets, lane, *cycles, *contents, args["at"])


def _transfer(dma: Entry, ids: Mapping[str, int]) -> TracedDma:
    cpes = [ids[name] for name in dma["args"]["cores"]]
    cycles = dma["ts"], dma["ts"] + dma["dur"]
    return TracedDma(cpes, dma["name"], dma["args"]["bytes"], *cycles, dma["args"]["at"])


def _fault(fault: Entry, window: list[Any]) -> Fault:
    cycle, (start, stop) = fault.get("cycle"), window
    if cycle is None or cycle < start or (stop is not None and cycle >= stop):
        return Fault(fault["kind"], fault["report"], None, [], {})
    stuck = {
        core["core"]: Stuck(core["state"], core["waits_for"], core["needs_all"])
        for core in fault["cores"]
        if core["state"]
    }
    return Fault(fault["kind"], fault["report"], cycle, fault["loop"], stuck)


def _busy_cpes(
    cpes: list[list[ActivitySpan]], ids: Mapping[str, int], targets: set[int], fault: Fault | None
) -> list[int]:
    def ever_outside(*words: str) -> set[int]:
        return {cpe for cpe in ids.values() if any(s.activity.word not in words for s in cpes[cpe])}

    resting = "done", "idle", "not traced", "halted"
    busy = ever_outside(*resting, "barrier") | targets
    if fault:
        stuck = {name: why for name, why in fault.stuck.items() if name in ids}
        needed = [other for why in stuck.values() if why.needs_all for other in why.waits_for]
        busy |= {ids[name] for name in fault.loop or [*stuck, *needed] if name in ids}
    return sorted(busy or ever_outside(*resting))
