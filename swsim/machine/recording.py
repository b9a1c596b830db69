"""A stand-in for a machine that notes which parameters a run reads, and which it depends on.

The two differ, since hardware reads its prices as it is built, whether or not a program then uses
it. Such code is given `read_ahead(machine)`, whose reads are only provisional until `confirm`.
Every function here takes an ordinary machine too, and then does nothing.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from types import FunctionType, MethodType
from typing import Any, SupportsIndex, cast

from swkit.inputs.settings import Section
from swsim.machine.description import PARAMETERS, Machine


@dataclass
class Reads:
    """Keys of parameters."""

    seen: set[str] = field(default_factory=set)
    """All whose value or status was read. A machine that agrees on these gives the same result."""
    used: set[str] = field(default_factory=set)
    """A machine that agrees on these gives the same cycles."""

    @property
    def unused(self) -> list[str]:
        """All the other parameters."""
        return [key for key in PARAMETERS if key not in self.used]


def recording(machine: Machine, reads: Reads) -> Machine:
    """A stand-in for `machine` that adds to `reads`."""
    return cast(Machine, _Recorder(plain(machine), "", reads, reads.used, None))


def plain(machine: Machine) -> Machine:
    """The machine itself, for reads on which no cycle depends."""
    return cast(Machine, machine._section) if isinstance(machine, _Recorder) else machine


def read_ahead(machine: Machine) -> Machine:
    """A stand-in whose reads count as uses only once they are confirmed."""
    if not isinstance(machine, _Recorder):
        return machine
    return cast(
        Machine, _Recorder(machine._section, "", machine._reads, set(), in_earnest(machine))
    )


def in_earnest(machine: Machine) -> Machine:
    """The reverse of `read_ahead`."""
    return (machine._earnest or machine) if isinstance(machine, _Recorder) else machine


def is_recording(machine: Machine) -> bool:
    """Whether it is a stand-in."""
    return isinstance(machine, _Recorder)


def confirm(machine: Machine, idle: Iterable[str]) -> None:
    """All that was read ahead through `machine` was used, bar the keys that start as one of `idle`.

    So a parameter that nobody knows to be idle counts as used.
    """
    if isinstance(machine, _Recorder):
        prefixes = tuple(idle)
        machine._reads.used.update(key for key in machine._noted if not key.startswith(prefixes))


def note_reads(machine: Machine, reads: Reads) -> None:
    """The run depends on these, through work that did not read them from `machine`."""
    if isinstance(machine, _Recorder):
        machine._reads.seen.update(reads.seen)
        machine._reads.used.update(reads.used)


class _Recorder:
    """Stands in for a machine, or for a section of one. A parameter that is read joins `noted`."""

    _section: Section
    _prefix: str
    _reads: Reads
    _noted: set[str]
    _earnest: Machine | None

    def __init__(
        self, section: Section, prefix: str, reads: Reads, noted: set[str], earnest: Machine | None
    ) -> None:
        given = section, prefix, reads, noted, earnest
        for name, value in zip(_Recorder.__annotations__, given, strict=True):
            object.__setattr__(self, name, value)

    __class__ = property(lambda self: type(self._section))
    __getitem__ = Machine.__getitem__

    def __getattr__(self, name: str) -> Any:
        section, key = self._section, self._prefix + name
        member = getattr(type(section), name, None)
        is_own = not hasattr(Section, name)
        # The machine's own methods must read through this object too.
        if is_own and isinstance(member, property):
            return member.__get__(self)
        if is_own and isinstance(member, FunctionType):
            value: Any = MethodType(member, self)
        else:
            value = getattr(section if is_own else self._whole(), name)
        if isinstance(value, Section):
            value = _Recorder(value, f"{key}.", self._reads, self._noted, None)
        elif key in PARAMETERS:
            self._note([key])
        object.__setattr__(self, name, value)  # Once is enough.
        return value

    def assumes(self, *keys: str) -> bool:
        self._reads.seen.update(keys)
        return cast(Machine, self._section).assumes(*keys)

    # A user's program must not be able to tell this from a machine.
    __dict__ = property(lambda self: vars(self._whole()))

    def __setattr__(self, name: str, value: object) -> None:
        setattr(self._section, name, value)

    def __eq__(self, other: object) -> bool:
        return self._whole() == (other._whole() if isinstance(other, _Recorder) else other)

    def __hash__(self) -> int:
        return hash(self._whole())

    def __iter__(self) -> Iterator[Any]:
        return iter(self._whole())

    def __repr__(self) -> str:
        return repr(self._whole())

    def __str__(self) -> str:
        return str(self._whole())

    def __reduce_ex__(self, protocol: SupportsIndex) -> Any:
        return self._whole().__reduce_ex__(protocol)

    def _whole(self) -> Section:
        """For what may look at any of its parameters."""
        self._note([key for key in PARAMETERS if key.startswith(self._prefix)])
        return self._section

    def _note(self, keys: list[str]) -> None:
        self._reads.seen.update(keys)
        self._noted.update(keys)
