"""Events as Chrome's trace JSON, written as they come. docs/traces.md describes the file.

Timestamps are cycles, since Perfetto cannot hold a fraction of a nanosecond. At the size limit
the window closes, and what is then under way is still written: the trace is whole up to there.
"""

import json
import math
from collections.abc import Iterable
from functools import cache
from typing import BinaryIO, Final, NamedTuple

from swkit.storage.formats import Format
from swsim.analysis.details import EventDetails
from swsim.analysis.options import TraceRequest
from swsim.analysis.phases import PhaseSlices
from swsim.analysis.tracks import DMA, NETWORK, Entry, Track, Tracks
from swsim.machine.description import Machine
from swsim.machine.versions import MODEL_VERSION
from swsim.records.events import (
    CoreId,
    DmaFinished,
    Event,
    Halted,
    MessageSent,
    MessageTaken,
    PacketSent,
    PacketTaken,
    Span,
)
from swsim.records.ledger import INSTRUCTION_CAUSES
from swsim.runtime.athread.probes import PipelineProbes

TRACE_FORMAT: Final = Format()

# An arrow's end binds to the slice around it, so it lies inside a cycle and not on an edge.
_HALF_CYCLE: Final = 0.5
_encode = json.JSONEncoder(separators=(",", ":"), check_circular=False).encode


class _Flight(NamedTuple):
    """A packet is written once its last target has taken it."""

    packet: PacketSent
    lane: Track | None
    taken_cycles: dict[CoreId, int]


class ChromeTrace:
    """Writes the events that `request` asks for to `stream`. Call `finish` after the last.

    `notices` then has what the user should be told, such as that the trace was cut short.
    """

    def __init__(
        self, stream: BinaryIO, request: TraceRequest, machine: Machine, title: str
    ) -> None:
        self._stream, self._request, self._machine, self._title = stream, request, machine, title
        self._has_core = cache(request.has_core)
        self.notices: list[str] = []
        self._start, self._stop = request.start_cycle, request.stop_cycle
        self._tracks, self._details = Tracks(machine, self._write), EventDetails()
        self._phases = PhaseSlices(self._write)
        self._flights: dict[int, _Flight] = {}
        self._receiving: dict[CoreId, MessageSent] = {}
        self._halted: Halted | None = None
        start_cycle = self._start if request.pipeline_cycle is None else request.pipeline_cycle
        cycles = start_cycle, self._stop, request.pipeline_cycle is None
        self.probes = PipelineProbes(request.pipelines, self._has_core, *cycles)
        """With this among a simulation's observers, the file has the pipelines that it follows."""
        self._last_cycle = self._arrows = self._size_bytes = 0
        self._separator = ""
        stream.write(f'{{"format_version":{TRACE_FORMAT.version},"traceEvents":['.encode())

    def wants(self, cores: Iterable[CoreId], start: int, end: float) -> bool:
        """Whether what these cores do in this stretch of time would be written."""
        return self._overlaps(start, end) and any(map(self._has_core, cores))

    def add(self, event: Event) -> None:
        """Take the next event. It is dropped if it lies outside the chosen cores or cycles."""
        match event:
            case Span():
                self._add_span(event)
            case PacketSent():
                self._add_packet(event)
            case PacketTaken():
                self._add_take(event)
            case DmaFinished():
                self._add_dma(event)
            case MessageSent():
                self._add_message(event)
            case MessageTaken(message):
                self._receiving[message.target] = message
            case Halted():
                self._halted = event

    def finish(self, failure: BaseException | None) -> None:
        """Write what is still in flight, and end the JSON. `failure` ended the run, if any did."""
        self._phases.finish()
        for flight in self._flights.values():
            self._write_packet(flight, math.inf)
        if not self._size_bytes and not failure:
            self.notices.append(
                "the trace is empty: none of its cores did anything in its window. "
                f"The run lasts {self._last_cycle:,} cycles."
            )
        if is_cut := self._stop < min(self._request.stop_cycle, self._last_cycle):
            self.notices.append(
                f"the trace stops at cycle {self._stop:,} of {self._last_cycle:,}, where it "
                f"reached its limit of {self._request.limit_bytes:,} bytes. Choose a part with "
                "--trace-cores or --trace-window, or raise --trace-limit."
            )
            self._mark("Trace cut short", self._stop, self.notices[-1])
        fault = failure and self._details.of_fault(failure, self._halted)
        if fault and self._halted and self._overlaps(self._halted.cycle - 1, math.inf):
            self._mark(fault["kind"], self._halted.cycle, fault["report"])
        pipelines = self._pipelines()
        about = {
            "title": self._title,
            "model_version": MODEL_VERSION,
            "time_unit": "cycle",
            "window": [self._start, None if self._stop == math.inf else self._stop],
            "truncated": is_cut,
            "notices": self.notices,
            "fault": fault,
            "machine": self._machine.model_dump(mode="json", exclude={"provenance"}),
            "pipelines": pipelines,
            "sources": self._details.sources(),
        }
        self._stream.write(f'\n],"otherData":{_encode(about)}}}\n'.encode())

    def _pipelines(self) -> list[Entry]:
        stretches, request = self.probes.stretches(), self._request
        found, cycle = [stretch.core for stretch in stretches], request.pipeline_cycle
        missing = [str(core) for core in request.pipelines if core not in found]
        if missing or (cycle is not None and not found):
            whom, when = " or ".join(missing) or "the first CPE", ""
            if cycle is not None:
                when = f" from cycle {cycle:,} on"
            self.notices.append(
                f"--trace-pipeline found no C or assembly on {whom}{when}, within the trace."
            )
        return list(map(self._details.of_pipeline, stretches))

    def _add_span(self, span: Span) -> None:
        self._last_cycle = max(self._last_cycle, span.end)
        if self.wants((span.core,), span.start, span.end):
            track, args = self._tracks.of_core(span.core), self._details.of_span(span)
            self._phases.enclose(track, span.phase, *map(self._clipped, (span.start, span.end)))
            self._slice(track, _slice_name(span), span.cause, span.start, span.end, args)
            if self._size_bytes >= self._request.limit_bytes:
                self._stop = min(self._stop, span.end)
                self.probes.close_at(self._stop)
        if message := self._receiving.pop(span.core, None):
            times = message.sent_cycle - _HALF_CYCLE, span.start + _HALF_CYCLE
            self._arrow("message", message.source, message.target, *times)

    def _add_dma(self, dma: DmaFinished) -> None:
        times = dma.issue_cycle, dma.end_cycle
        if self.wants(dma.cores, *times):
            lane = self._tracks.lane(dma.cores[0].core_group, DMA, *times)
            self._slice(lane, f"dma_{dma.direction}", "dma", *times, self._details.of_dma(dma))

    def _add_message(self, message: MessageSent) -> None:
        times = message.sent_cycle, message.arrival_cycle
        if self.wants((message.source, message.target), *times):
            lane = self._tracks.lane(message.source.core_group, NETWORK, *times)
            name = f"to core group {message.target.core_group}"
            self._slice(lane, name, "message", *times, self._details.of_message(message))

    def _add_packet(self, packet: PacketSent) -> None:
        # One that flies before the window opens may still lie in a receive buffer then.
        if packet.targets and self.wants(
            (packet.source, *packet.targets), packet.put_cycle, math.inf
        ):
            is_seen = self._overlaps(packet.sent_cycle, packet.arrival_cycle)
            self._flights[id(packet)] = _Flight(packet, self._lane(packet) if is_seen else None, {})

    def _lane(self, packet: PacketSent) -> Track:
        bus = self._tracks.bus_of(packet.source, packet.axis)
        times = self._clipped(packet.sent_cycle), self._clipped(packet.arrival_cycle)
        return self._tracks.lane(packet.source.core_group, bus, *times)

    def _clipped(self, cycle: int) -> int:
        return int(min(max(cycle, self._start), self._stop))

    def _add_take(self, take: PacketTaken) -> None:
        packet = take.packet
        if flight := self._flights.get(id(packet)):
            times = packet.put_cycle + _HALF_CYCLE, take.cycle - _HALF_CYCLE
            self._arrow("packet", packet.source, take.target, *times)
            flight.taken_cycles[take.target] = take.cycle
            if len(flight.taken_cycles) == len(packet.targets):
                self._write_packet(self._flights.pop(id(packet)), take.cycle)

    def _write_packet(self, flight: _Flight, gone_cycle: float) -> None:
        packet = flight.packet
        if self._overlaps(packet.put_cycle, gone_cycle):
            target = packet.targets[0].cpe if len(packet.targets) == 1 else "all"
            name = f"{packet.source.cpe} to {target}"
            args = self._details.of_flight(packet, flight.taken_cycles)
            lane = flight.lane or self._lane(packet)
            self._slice(lane, name, "packet", packet.sent_cycle, packet.arrival_cycle, args)

    def _overlaps(self, start: float, end: float) -> bool:
        return start < self._stop and end > self._start

    def _slice(self, track: Track, name: str, kind: str, start: int, end: int, args: Entry) -> None:
        """Cut to the window. A packet that only sits in a buffer there shrinks to its edge."""
        first, last = self._clipped(start), self._clipped(end)
        place = {"pid": track.pid, "tid": track.tid, "ts": first, "dur": last - first}
        self._write({"ph": "X", "name": name, "cat": kind, **place, "args": args})

    def _arrow(self, kind: str, source: CoreId, target: CoreId, start: float, end: float) -> None:
        is_inside = self._start < start and end < self._stop
        if is_inside and self._has_core(source) and self._has_core(target):
            self._arrows += 1
            for phase, core, cycle in (("s", source, start), ("f", target, end)):
                pid, tid = self._tracks.of_core(core)
                place = {"pid": pid, "tid": tid, "ts": cycle, "id": self._arrows}
                self._write({"ph": phase, "name": kind, "cat": "arrow", **place, "bp": "e"})

    def _mark(self, name: str, cycle: float, text: str) -> None:
        place = {"pid": 0, "tid": 0, "ts": cycle, "s": "g"}
        self._write({"ph": "i", "name": name, "cat": "notice", **place, "args": {"text": text}})

    def _write(self, entry: Entry) -> None:
        self._size_bytes += self._stream.write(f"{self._separator}\n{_encode(entry)}".encode())
        self._separator = ","


def _slice_name(span: Span) -> str:
    """Perfetto colours a slice by its name, so each kind of stall has its own."""
    if span.cause.endswith("stall"):
        return f"{span.action} (stalled)"
    if span.cause in INSTRUCTION_CAUSES and span.action != span.cause:
        return f"{span.action} ({span.cause})"
    return span.action
