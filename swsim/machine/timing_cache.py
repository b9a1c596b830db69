"""Time a piece of work once, and reuse its cost on every machine that would give the same.

The work runs on a copy of the machine that records which parameters are read. Any machine that
agrees on those would take the same path through the same code, so it gets the stored cost.
"""

from collections.abc import Callable, Hashable
from functools import cached_property, lru_cache
from typing import Any, Final, TypeVar, cast

from swsim.machine.description import PARAMETERS, Machine
from swsim.machine.recording import Reads, note_reads, plain, recording

Measured = TypeVar("Measured")
_Known = tuple[object, Reads]
"""A cost, and the parameters that the work read."""

_MAX_PIECES: Final = 8192
_MAX_MACHINES_PER_PIECE: Final = 256


class TimingCache:
    """The costs of pieces of work on one machine. All caches of a process share what they learn.

    The work must take all that it knows of the machine from `machine`. What is built from that may
    serve several pieces, since each piece depends on all that has been read so far.
    If the cache's own machine is a recording, it is told what each piece used, timed or recalled.
    """

    def __init__(self, machine: Machine) -> None:
        self._given, self._real, self._reads = machine, plain(machine), Reads()
        self.machine = recording(machine, self._reads)

    @staticmethod
    def on_any_machine(piece: Hashable) -> Any:
        """A cost that it has had, or None."""
        found = (
            cost for by_values in known_costs(piece).values() for cost, _ in by_values.values()
        )
        return next(found, None)

    def once(self, piece: Hashable, measure: Callable[[], Measured]) -> Measured:
        """What `measure` gives, or once gave. `piece` must name all else that it depends on."""
        measured, reads = self._find(piece, measure)
        note_reads(self._given, reads)
        return cast(Measured, measured)

    def _find(self, piece: Hashable, measure: Callable[[], object]) -> _Known:
        known = known_costs(piece)
        for keys, by_values in list(known.items()):
            if (found := by_values.get(self._values(keys))) is not None:
                return found
        found = measure(), Reads({*self._reads.seen}, {*self._reads.used})
        keys = tuple(sorted(self._reads.seen))
        by_values = known.setdefault(keys, {})
        if len(by_values) >= _MAX_MACHINES_PER_PIECE:
            by_values.clear()
        by_values[self._values(keys)] = found
        return found

    def _values(self, keys: tuple[str, ...]) -> Hashable:
        return tuple(map(self._value_of.__getitem__, keys))

    @cached_property
    def _value_of(self) -> dict[str, tuple[object, bool]]:
        return {key: (self._real[key], self._real.assumes(key)) for key in PARAMETERS}


@lru_cache(maxsize=_MAX_PIECES)
def known_costs(piece: Hashable) -> dict[tuple[str, ...], dict[Hashable, _Known]]:
    """By the parameters that were read, and then by their values and whether they are assumed."""
    return {}
