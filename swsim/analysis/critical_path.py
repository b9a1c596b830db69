"""The critical path: from the finish, follow each wait back to whatever ended it.

Spans come in the order in which they end, and a cause ends no later than its effect. So one
backward pass over them finds the path. They wait for it in a temporary file, not in memory.
"""

import struct
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from tempfile import SpooledTemporaryFile
from typing import Final, NamedTuple

from swsim.records.events import CoreId, Moment, Site, Span
from swsim.records.ledger import CAUSES
from swsim.records.results import CriticalPath, PathLine

# A span's link, start and end; then the core and the cycle from which the path reaches it.
_ROW: Final = struct.Struct("<iqqiq")
_BLOCK_BYTES: Final = _ROW.size * 2**16


class Link(NamedTuple):
    """What some cycles of the path are charged to."""

    core: CoreId
    cause: str
    place: Site | str
    """A line of the program, or else words for what was done."""


Chain = Counter[Link]


class SpanLog:
    """The spans of a run, kept until the critical path is traced back through them."""

    def __init__(self) -> None:
        self._rows = SpooledTemporaryFile(_BLOCK_BYTES)  # noqa: SIM115
        self._links: dict[Link, int] = {}
        self._cores: dict[CoreId, int] = {}

    def add(self, span: Span) -> None:
        """Keep a span. Spans must be added in the order in which they end."""
        links, cores, start = self._links, self._cores, span.start
        if span.lines:
            for site, cycles in span.lines:
                self.add(replace(span, start=start, end=start + cycles, site=site, lines=()))
                start += cycles
            return
        link = links.setdefault(Link(span.core, span.cause, span.site or span.action), len(links))
        core, cycle = span.waited_for or (span.core, span.start)
        source = cores.setdefault(core, len(cores))
        self._rows.write(_ROW.pack(link, span.start, span.end, source, cycle))

    def path_to(self, finish: Moment) -> Chain:
        """The cycles of the critical path that ends at `finish`, by link. This empties the log."""
        links, cores = list(self._links), list(self._cores)
        chain: Chain = Counter()
        core, cycle = finish
        for link, start, end, source, source_cycle in self._take_newest_first():
            if start < cycle == end and links[link].core == core:
                chain[links[link]] += cycle - source_cycle
                core, cycle = cores[source], source_cycle
        return +chain

    def close(self) -> None:
        """Delete the temporary file."""
        self._rows.close()

    def _take_newest_first(self) -> Iterator[tuple[int, ...]]:
        for offset in reversed(range(0, self._rows.tell(), _BLOCK_BYTES)):
            self._rows.seek(offset)
            yield from reversed(list(_ROW.iter_unpack(self._rows.read())))
            self._rows.seek(offset)
            self._rows.truncate()


def summarise(chain: Chain) -> CriticalPath:
    """The cycles of a path, summed by cause, by core and by line."""
    by_cause = dict.fromkeys(CAUSES, 0)
    by_core: Counter[str] = Counter()
    by_line: Counter[tuple[Site | str, str]] = Counter()
    for (core, cause, place), cycles in chain.items():
        by_cause[cause] += cycles
        by_core[str(core)] += cycles
        by_line[place, cause] += cycles
    return CriticalPath(
        length=chain.total(),
        by_cause=by_cause,
        by_core=dict(by_core.most_common()),
        by_line=[_line(*key, cycles) for key, cycles in by_line.most_common()],
    )


def _line(place: Site | str, cause: str, cycles: int) -> PathLine:
    if isinstance(place, str):
        return PathLine(file="", line=0, text=place, cause=cause, cycles=cycles)
    file, line = place.short_file, place.line
    return PathLine(file=file, line=line, text=place.text, cause=cause, cycles=cycles)
