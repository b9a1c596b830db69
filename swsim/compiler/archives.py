"""Which members of an archive a program needs. The others may use names that nothing defines."""

from collections.abc import Sequence

from swsim.compiler.building import Assembly
from swsim.isa.linker import SLAVE_PREFIX
from swsim.isa.units import LinkUnit, Side

_Name = tuple[Side | None, str]
"""A function belongs to one side, and data to none."""


def needed(members: Sequence[Assembly], parts: Sequence[Assembly]) -> list[Assembly]:
    """The members that define what `parts` lack, and so on. Raises `CompileError`."""
    if not members:
        return []
    spare = {member: member.assembled() for member in members}
    providers: dict[_Name, Assembly] = {}
    for member, unit in spare.items():
        providers = dict.fromkeys(_defined(unit), member) | providers
    units = [part.assembled() for part in parts]
    defined = {name for unit in units for name in _defined(unit)}
    uses: list[tuple[Side, str]] = [("mpe", "main"), *(use for u in units for use in _used(u))]
    chosen = []
    for side, name in uses:  # The list grows with each member that is taken.
        is_kernel = name.startswith(SLAVE_PREFIX)
        meanings = [(None, name), _function("cpe" if is_kernel else side, name)]
        if defined.isdisjoint(meanings) and (found := providers.keys() & meanings):
            chosen.append(member := providers[min(found, key=meanings.index)])
            defined |= _defined(spare[member])
            uses += _used(spare[member])
    return chosen


def _function(side: Side, name: str) -> _Name:
    return side, name.removeprefix(SLAVE_PREFIX) if side == "cpe" else name


def _defined(unit: LinkUnit) -> set[_Name]:
    return {
        (None, name) if unit.labels[name].section else _function(unit.side, name)
        for name in unit.exported & unit.labels.keys()
    }


def _used(unit: LinkUnit) -> list[tuple[Side, str]]:
    values = [operand.value for each in unit.instructions for operand in (each.a, each.b, each.c)]
    values += [value for section in unit.sections.values() for *_, value in section.addresses]
    names = {value.symbol for value in values if value.symbol} - unit.labels.keys()
    return [(unit.side, name) for name in sorted(names)]
