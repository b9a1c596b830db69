"""Time a piece of work once, and reuse its cost on every machine that would give the same.

The work runs on a copy of the machine that records which parameters are read. Any machine that
agrees on those would take the same path through the same code, so it gets the stored cost.
"""

from collections.abc import Callable, Hashable
from functools import cached_property, lru_cache
from types import FunctionType, MethodType
from typing import Any, Final, TypeVar, cast

from swkit.inputs.settings import Section
from swsim.machine.description import PARAMETERS, Machine

Measured = TypeVar("Measured")

_MAX_PIECES: Final = 8192
_MAX_MACHINES_PER_PIECE: Final = 256


class TimingCache:
    """The costs of pieces of work on one machine. All caches of a process share what they learn.

    The work must take all that it knows of the machine from `machine`. What is built from that may
    serve several pieces, since each piece depends on all that has been read so far.
    """

    def __init__(self, machine: Machine) -> None:
        self._real = machine
        self._reads: set[str] = set()
        self.machine = cast(Machine, _Recorder(machine, "", self._reads))

    @staticmethod
    def has_timed(piece: Hashable) -> bool:
        """Whether it has a cost on any machine."""
        return bool(known_costs(piece))

    def once(self, piece: Hashable, measure: Callable[[], Measured]) -> Measured:
        """What `measure` gives, or once gave. `piece` must name all else that it depends on."""
        known = known_costs(piece)
        for keys, by_values in list(known.items()):
            if (found := by_values.get(self._values(keys))) is not None:
                return cast(Measured, found)
        measured, keys = measure(), tuple(sorted(self._reads))
        by_values = known.setdefault(keys, {})
        if len(by_values) >= _MAX_MACHINES_PER_PIECE:
            by_values.clear()
        by_values[self._values(keys)] = measured
        return measured

    def _values(self, keys: tuple[str, ...]) -> Hashable:
        return tuple(map(self._value_of.__getitem__, keys))

    @cached_property
    def _value_of(self) -> dict[str, tuple[object, bool]]:
        return {key: (self._real[key], self._real.assumes(key)) for key in PARAMETERS}


@lru_cache(maxsize=_MAX_PIECES)
def known_costs(piece: Hashable) -> dict[tuple[str, ...], dict[Hashable, object]]:
    """By the parameters that were read, and then by their values and whether they are assumed."""
    return {}


class _Recorder:
    """Stands in for a machine, or for a section of one, and notes each parameter that is read."""

    def __init__(self, section: Section, prefix: str, reads: set[str]) -> None:
        self._section, self._prefix, self._reads = section, prefix, reads

    __class__ = property(lambda self: type(self._section))
    __getitem__ = Machine.__getitem__

    def __getattr__(self, name: str) -> Any:
        member, key = getattr(type(self._section), name, None), self._prefix + name
        # The machine's own methods must read through this object too.
        if isinstance(member, property):
            return member.__get__(self)
        value = (
            MethodType(member, self)
            if isinstance(member, FunctionType)
            else getattr(self._section, name)
        )
        if isinstance(value, Section):
            value = _Recorder(value, f"{key}.", self._reads)
        elif key in PARAMETERS:
            self._reads.add(key)
        setattr(self, name, value)  # Once is enough.
        return value

    def assumes(self, *keys: str) -> bool:
        self._reads.update(keys)
        return cast(Machine, self._section).assumes(*keys)
