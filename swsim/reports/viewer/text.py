"""A replay as a table in plain ASCII, for terminals and handouts."""

import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from typing import Final, NamedTuple

from swkit.errors import InputError
from swsim.analysis.options import cycle_window
from swsim.reports.viewer.replay import Replay
from swsim.reports.viewer.spans import SUMMED

Cpes = str | Iterable[int] | None
Window = str | Sequence[int | None] | None

# More do not fit the width of a terminal.
_DEFAULT_CPES: Final = 4


class _Column(NamedTuple):
    """A column of the table. `texts[n]` is shown from `cycles[n]` until `cycles[n + 1]`."""

    owner: str
    heading: str
    cycles: list[int]
    texts: list[str]

    def at(self, cycle: int) -> str:
        """Return the text shown in `cycle`."""
        return self.texts[bisect_right(self.cycles, cycle) - 1]


def table_of(replay: Replay, cpes: Cpes, window: Window) -> str:
    """Return the table of `replay`, with the arguments and errors of `View.table`.

    It has a row for each cycle, except that cycles in which nothing changes share one.
    """
    busy = replay.busy_cpes or [0]
    chosen = busy[:_DEFAULT_CPES] if cpes is None else _chosen(cpes, replay.rows * replay.cols)
    first, last = _cycles(replay, window)
    columns = [column for cpe in chosen for column in _columns(replay, cpe)]
    events = _events(replay, set(chosen))
    changes = {*events, *(cycle + 1 for cycle in events)}.union(*(c.cycles for c in columns))
    cycles = sorted({first, *(cycle for cycle in changes if first < cycle <= last)})

    def cells(cycle: int) -> list[str]:
        return [*(column.at(cycle) for column in columns), "; ".join(events.get(cycle, ()))]

    runs = [(next(same), texts) for texts, same in groupby(cycles, cells)]
    ends = [start - 1 for start, _ in runs[1:]] + [last]
    rows = [
        [f"{start}" if start == end else f"{start}-{end}", *texts]
        for (start, texts), end in zip(runs, ends, strict=True)
    ]
    notes = [f"Note: {notice}" for notice in replay.notices]
    if cpes is None and len(busy) > len(chosen):
        notes.append(f"These are {len(chosen)} of {len(busy)} busy CPEs. Choose with --cpes.")
    lines = _format_table(columns, rows)
    return "\n".join([*lines, "", *notes] if notes else lines) + "\n"


def _chosen(cpes: str | Iterable[int], count: int) -> list[int]:
    is_list = isinstance(cpes, Iterable) and not isinstance(cpes, str)
    text = ",".join(map(str, cpes)) if is_list else str(cpes)
    chosen: list[int] = []
    for term in text.split(","):
        match = re.fullmatch(r"(\d+)(?:-(\d+))?", term.strip())
        ids = range(int(match[1]), int(match[2] or match[1]) + 1) if match else range(0)
        if not ids or ids.stop > count:
            raise InputError(f"--cpes {text}: give ids or ranges from 0 to {count - 1}, as in 0-1")
        chosen += ids
    return list(dict.fromkeys(chosen))


def _cycles(replay: Replay, window: Window) -> tuple[int, int]:
    start, stop = cycle_window(window, "--window")
    first, last = max(start, replay.first_cycle), int(min(stop - 1, replay.last_cycle))
    if first > last:
        raise InputError(
            f"--window {window}: the CPEs are traced from cycle {replay.first_cycle} "
            f"to {replay.last_cycle}"
        )
    return first, last


def _columns(replay: Replay, cpe: int) -> Iterator[_Column]:
    """The columns of one CPE: its state, its line, and each buffer that it ever uses."""
    owner, spans = f"CPE {cpe}", list(replay.cores.values())[cpe]
    starts, activities = [s.start_cycle for s in spans], [s.activity for s in spans]
    yield _Column(owner, "state", starts, [each.word for each in activities])
    places = [(each.at or "").rpartition(":") for each in activities]
    # Only C and assembly go from file to file so often that a number alone would mislead.
    is_c = any(each.action == SUMMED for each in activities)
    names_file = is_c and len({file for file, _, _ in places if file}) > 1
    yield _Column(owner, "line", starts, ["".join(at) if names_file else at[2] for at in places])
    holds: defaultdict[tuple[str, str], list[tuple[int, int | None]]] = defaultdict(list)
    for packet in replay.packets:
        if packet.source == cpe:
            holds["out", packet.lane].append((packet.put_cycle, packet.sent_cycle))
        elif cpe in packet.targets and packet.sent_cycle is not None:
            taken_cycle = packet.taken_cycles[packet.targets.index(cpe)]
            holds["in", packet.lane].append((packet.sent_cycle, taken_cycle))
    for (way, lane), held in sorted(holds.items(), reverse=True):
        slots = replay.send_slots if way == "out" else replay.receive_slots
        filled = sorted(start for start, _ in held)
        freed = sorted(end for _, end in held if end is not None)
        cycles = sorted({0, *filled, *freed})
        counts = (bisect_right(filled, cycle) - bisect_right(freed, cycle) for cycle in cycles)
        yield _Column(owner, f"{lane} {way}", cycles, [f"{count}/{slots}" for count in counts])


def _events(replay: Replay, cpes: set[int]) -> dict[int, list[str]]:
    events = defaultdict(list)
    for number, packet in enumerate(replay.packets, 1):
        ends = zip(packet.targets, packet.taken_cycles, strict=True)
        takers = {cpe: cycle for cpe, cycle in ends if cpe in cpes}
        if packet.source not in cpes and not takers:
            continue
        route = f"{packet.source}->{packet.targets[0] if len(packet.targets) == 1 else packet.lane}"
        steps: defaultdict[int | None, list[str]] = defaultdict(list)
        steps[packet.put_cycle].append("put")
        steps[packet.sent_cycle].append("leaves")
        steps[packet.arrival_cycle].append("arrives")
        for cycle in dict.fromkeys(takers.values()):
            who = ",".join(str(cpe) for cpe in takers if takers[cpe] == cycle)
            steps[cycle].append("taken" if len(packet.targets) == 1 else f"taken by {who}")
        for cycle, words in steps.items():
            if cycle is not None:
                events[cycle].append(f"#{number} {route} {', '.join(words)}")
    return events


def _format_table(columns: list[_Column], rows: list[list[str]]) -> list[str]:
    headings = ["cycle", *(column.heading for column in columns), "packets"]
    owners = ["cycle", *(column.owner for column in columns), "packets"]
    widths = [max(map(len, texts)) for texts in zip(headings, *rows, strict=True)]
    widths[-1] = len(headings[-1])
    groups = [list(places) for _, places in groupby(range(len(owners)), owners.__getitem__)]

    def parts(texts: Sequence[str]) -> list[str]:
        return ["  ".join(texts[n].ljust(widths[n]) for n in group) for group in groups]

    sizes = list(map(len, parts(headings)))
    names = ["", *(owners[group[0]] for group in groups[1:-1]), ""]
    top = [name.ljust(size) for name, size in zip(names, sizes, strict=True)]
    lines = [" | ".join(each).rstrip() for each in (top, *map(parts, [headings, *rows]))]
    return [*lines[:2], "-+-".join("-" * size for size in sizes), *lines[2:]]
