"""Where slices go in Perfetto. It calls a group of tracks a process, and a track a thread."""

from collections import defaultdict
from collections.abc import Callable
from typing import Any, Final, NamedTuple

from swsim.machine.description import Machine
from swsim.records.events import CoreId

Entry = dict[str, Any]

_CORES: Final = "cores"
_DIAGONALS: Final = "diagonal links"
DMA: Final = "DMA engine"
NETWORK: Final = "messages"


class Track(NamedTuple):
    """One row of Perfetto's timeline, by its process and thread numbers."""

    pid: int
    tid: int


class Tracks:
    """Names each track as it is first used. Numbers rise in the order that is best to read."""

    def __init__(self, machine: Machine, write: Callable[[Entry], None]) -> None:
        self._mesh, self._write = machine.mesh, write
        rows, cols = range(machine.mesh.rows), range(machine.mesh.cols)
        buses = [*(f"row bus {n}" for n in rows), *(f"column bus {n}" for n in cols)]
        self._units = [_CORES, DMA, NETWORK, *buses, _DIAGONALS]
        self._pids: set[int] = set()
        self._cores: dict[CoreId, Track] = {}
        self._lanes: defaultdict[int, list[Track]] = defaultdict(list)
        self._free_cycle: dict[Track, int] = {}
        # Perfetto takes a thread whose tid is a pid for that process's main thread.
        self._first_core_tid = machine.core_groups * len(self._units) + 1
        self._next_lane_tid = self._first_core_tid + machine.core_groups * (machine.mesh.size + 1)

    def of_core(self, core: CoreId) -> Track:
        """The track for a core's spans."""
        if core not in self._cores:
            place = 0 if core.cpe is None else 1 + core.cpe
            tid = self._first_core_tid + core.core_group * (self._mesh.size + 1) + place
            pid = self._process(core.core_group, _CORES)
            self._cores[core] = self._name(Track(pid, tid), str(core))
        return self._cores[core]

    def bus_of(self, source: CoreId, axis: str) -> str:
        """The name of the bus that `source` sends on along `axis`, as `lane` takes it."""
        row, col = divmod(source.cpe or 0, self._mesh.cols)
        return {"row": f"row bus {row}", "col": f"column bus {col}"}.get(axis, _DIAGONALS)

    def lane(self, core_group: int, unit: str, start: int, end: int) -> Track:
        """A track of this unit that is free from `start`: slices on one must not overlap."""
        pid = self._process(core_group, unit)
        lanes = self._lanes[pid]
        track = next((lane for lane in lanes if self._free_cycle[lane] <= start), None)
        if track is None:
            track = self._name(Track(pid, self._next_lane_tid), f"{unit}, lane {len(lanes)}")
            self._next_lane_tid += 1
            lanes.append(track)
        self._free_cycle[track] = end
        return track

    def _process(self, core_group: int, unit: str) -> int:
        pid = 1 + core_group * len(self._units) + self._units.index(unit)
        if pid not in self._pids:
            self._pids.add(pid)
            self._describe("process", Track(pid, 0), f"core group {core_group}: {unit}", pid)
        return pid

    def _name(self, track: Track, name: str) -> Track:
        self._describe("thread", track, name, track.tid)
        return track

    def _describe(self, kind: str, track: Track, name: str, rank: int) -> None:
        for key, value in {"name": name, "sort_index": rank}.items():
            self._write(
                {"ph": "M", "name": f"{kind}_{key}", **track._asdict(), "args": {key: value}}
            )
