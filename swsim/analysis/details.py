"""What a trace file says of each event: enough to replay the run without the simulator."""

import linecache
from collections.abc import Mapping
from pathlib import Path
from typing import Final

from swsim.analysis.tracks import Entry
from swsim.records.events import (
    CoreId,
    DmaFinished,
    Halted,
    HaltedCore,
    MessageSent,
    PacketBytes,
    PacketSent,
    Site,
    Span,
    UnsentPacket,
)
from swsim.records.faults import CoreFault
from swsim.records.pipelines import PipelineStretch

_MOST_LINES: Final = 5


class EventDetails:
    """Makes the `args` of a trace's entries.

    They name a line as FILE:NUMBER, and `sources` gives the text of those files.
    """

    def __init__(self) -> None:
        self._names: dict[str, str] = {}

    def of_span(self, span: Span) -> Entry:
        """Its phase and line, and which core it waited for until when.

        One that sums up a run of instructions has the lines with the most of its cycles.
        """
        args: Entry = {"phase": span.phase, "at": self._at(span.site)}
        if span.lines:
            largest = sorted(span.lines, key=lambda line: -line[1])[:_MOST_LINES]
            args["lines"] = {self._at(site) or "library": cycles for site, cycles in largest}
        if span.waited_for:
            args |= {"waited_for": str(span.waited_for.core), "until": span.waited_for.cycle}
        return args

    def of_flight(self, packet: PacketSent, taken_cycles: Mapping[CoreId, int]) -> Entry:
        """A packet's ends, data and cycles. A target that never took it has None."""
        return self._of_packet(packet) | {
            "sent": packet.sent_cycle,
            "arrival": packet.arrival_cycle,
            "taken": [taken_cycles.get(target) for target in packet.targets],
        }

    def of_dma(self, dma: DmaFinished) -> Entry:
        """A transfer's cores, size and line."""
        return {"cores": list(map(str, dma.cores)), "bytes": dma.bytes, "at": self._at(dma.site)}

    def of_message(self, message: MessageSent) -> Entry:
        """A message's ends, size and line."""
        ends = {"source": str(message.source), "target": str(message.target)}
        return ends | {"bytes": message.bytes, "at": self._at(message.site)}

    def of_pipeline(self, stretch: PipelineStretch) -> Entry:
        """Its issues, and their stalls, become lists of their fields."""
        instructions = [
            {"text": text, "function": function, "at": self._at(site)}
            for text, function, site in stretch.instructions
        ]
        return {"core": str(stretch.core), "instructions": instructions, "issues": stretch.issues}

    def of_fault(self, error: BaseException, halted: Halted | None) -> Entry:
        """The error that ended a run, and what each core was doing.

        `halted` is None if the host ended the run, as by Ctrl-C. There is then only the error.
        """
        fault: Entry = {"kind": type(error).__name__, "report": str(error)}
        if isinstance(error, CoreFault) and error.core:
            fault |= {"core": str(error.core), "at": self._at(error.site)}
        if halted:
            fault["cycle"] = halted.cycle
            fault["cores"] = list(map(self._of_halted, halted.cores))
            fault["unsent"] = list(map(self._of_packet, halted.unsent))
            fault["loop"] = list(map(str, halted.loop))
        return fault

    def sources(self) -> dict[str, Entry]:
        """Every file that an event has named so far."""
        return {
            name: {"path": Site(file, 0).short_file, "text": "".join(linecache.getlines(file))}
            for file, name in self._names.items()
        }

    def _of_packet(self, packet: PacketSent | UnsentPacket) -> Entry:
        return {
            "source": str(packet.source),
            "targets": list(map(str, packet.targets)),
            "axis": packet.axis,
            "data": packet.data.hex(),
            "has_fields": isinstance(packet.data, PacketBytes),
            "at": self._at(packet.site),
            "put": packet.put_cycle,
        }

    def _of_halted(self, halted: HaltedCore) -> Entry:
        return {
            "core": str(halted.core),
            "cause": halted.cause,
            "action": halted.action,
            "at": self._at(halted.site),
            "state": halted.state,
            "waits_for": list(map(str, halted.waits_for)),
            "needs_all": halted.needs_all,
        }

    def _at(self, site: Site | None) -> str | None:
        if site is None:
            return None
        if site.file not in self._names:
            name = Path(site.file).name
            self._names[site.file] = site.file if name in self._names.values() else name
        return f"{self._names[site.file]}:{site.line}"
