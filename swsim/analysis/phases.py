"""The slices of a trace that show phases. Perfetto draws a core's operations beneath them."""

from collections.abc import Callable
from typing import Final

from swsim.analysis.tracks import Entry, Track
from swsim.hardware.core import NO_PROGRAM_PHASE, UNNAMED_PHASE

# These would double the height of a track, and say nothing.
_NOT_DRAWN: Final = ("", NO_PROGRAM_PHASE, UNNAMED_PHASE)


class PhaseSlices:
    """Encloses each unbroken run of a track's slices that have one phase. Call `finish` last.

    A phase is a begin and an end event. Its length is not known when it starts, and of two slices
    that start together, a reader may take the first in the file for the outer.
    """

    def __init__(self, write: Callable[[Entry], None]) -> None:
        self._write = write
        self._open: dict[Track, tuple[str, int]] = {}
        """The phase, and the cycle that it has reached."""

    def enclose(self, track: Track, phase: str, start: int, end: int) -> None:
        """Call this for each slice of a core in turn, before that slice is written."""
        if start == end:
            return
        goes_on = self._open.get(track) == (phase, start)
        if not goes_on and track in self._open:
            self._edge("E", track, *self._open.pop(track))
        if phase not in _NOT_DRAWN:
            if not goes_on:
                self._edge("B", track, phase, start)
            self._open[track] = phase, end

    def finish(self) -> None:
        """End each track's last phase."""
        for track, (phase, end) in self._open.items():
            self._edge("E", track, phase, end)

    def _edge(self, kind: str, track: Track, phase: str, cycle: int) -> None:
        self._write({"ph": kind, "name": phase, "cat": "phase", **track._asdict(), "ts": cycle})
