"""A function of C from a point to a number, with the part of its file that it needs."""

import hashlib
import re
from bisect import bisect_right
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Final

from swkit.errors import InputError, did_you_mean
from swsim.compiler import clang
from swsim.compiler.building import Assembly, check_source, compile_file, machine_macros
from swsim.compiler.dependencies import included_files
from swsim.isa.assembler import SIGNATURE
from swsim.isa.source import CompileError
from swsim.isa.units import DataSection, LinkUnit, Side
from swsim.machine.description import Machine
from swsim.machine.loading import DEFAULT_MACHINE, load_machine

ENTRY: Final = "__swsim_entry"
"""A variable that points to the function, which keeps even a static one."""
_ENTRY_FILE: Final = "<entry>"
_SIGNATURES: Final = re.compile(r"float64 float64\* u?int(32|64)")
_ASKS_FOR_SHAPE: Final = re.compile(rb"SWSIM_|doublev8")
_MAX_KEPT: Final = 16


@dataclass(frozen=True, eq=False)
class PointFunction:
    """`double name(const double *x, int n)`, as its files were when `point_function` read them."""

    path: Path
    name: str
    side: Side
    options: clang.Options
    files: tuple[Path, ...]
    """Its source, and the user's headers."""
    contents_digest: str
    asks_for_shape: bool
    """Whether they mention what depends on the machine's shape."""

    @property
    def digest(self) -> str:
        """Changes with the text of its files, and with any shape that they may ask for."""
        shape = self.options.macros.values() if self.asks_for_shape else ()
        return " ".join([self.contents_digest, *shape])

    @property
    def entry_text(self) -> str:
        """C to follow the preprocessed file, which defines `ENTRY`."""
        return f'\n# 1 "{_ENTRY_FILE}"\nvoid *const {ENTRY} = (void *)&{self.name};\n'

    @cached_property
    def unit(self) -> LinkUnit:
        """For the simulated core. Raises `InputError` unless the file defines such a function."""
        assembly = self._assembly()
        unit = assembly.assembled()
        if (label := unit.labels.get(self.name)) is None or label.section:
            raise self._not_defined(unit)
        found = re.search(rf"{re.escape(SIGNATURE)} {self.name} (.*)", assembly.text)
        if not (found and _SIGNATURES.fullmatch(found[1])):
            site = next((each.site for each in unit.instructions[label.offset :]), None)
            raise CompileError(
                f"{site or self.path}: {self.name} should be declared as "
                f"double {self.name}(const double *x, int n)"
            )
        return unit

    @cached_property
    def data(self) -> dict[str, DataSection]:
        """The variables and constants that it can reach, by name."""
        unit, waiting, seen = self.unit, [self.name], {self.name}
        starts = sorted(unit.labels[name].offset for name in _functions(unit))
        ends = [*starts, len(unit.instructions)]
        while waiting:
            section, offset = unit.labels[waiting.pop()]
            if section:
                values = [value for *_, value in section.addresses]
            else:
                body = unit.instructions[offset : ends[bisect_right(starts, offset)]]
                values = [source.value for each in body for source in each.sources]
            found = {value.symbol for value in values if value.symbol} & unit.labels.keys()
            waiting += found - seen
            seen |= found
        return {name: section for name in sorted(seen) if (section := unit.labels[name].section)}

    def _assembly(self) -> Assembly:
        try:
            return compile_file(self.path, self.side, self.options, self.entry_text)
        except CompileError as error:
            if _ENTRY_FILE not in str(error):
                raise
        raise self._not_defined(compile_file(self.path, self.side, self.options).assembled())

    def _not_defined(self, unit: LinkUnit) -> InputError:
        hint = did_you_mean(self.name, list(_functions(unit)))
        return InputError(f"{self.path} defines no function called {self.name!r}.{hint}")


_kept: Final[dict[object, PointFunction]] = {}


def point_function(path: Path, name: str, side: Side, machine: Machine) -> PointFunction:
    """The function as its files are now. Raises `InputError` if they cannot be preprocessed.

    A recording machine is read only if the files may ask for its shape.
    """
    check_source(path)
    with suppress(CompileError):  # The file may refuse all but some shapes.
        if not (function := _read(path, name, side, load_machine(DEFAULT_MACHINE))).asks_for_shape:
            return function
    return _read(path, name, side, machine)


def _read(path: Path, name: str, side: Side, machine: Machine) -> PointFunction:
    macros = machine_macros(machine)
    key = path, name, side, *macros.values()
    with suppress(KeyError, OSError):
        if _digest(_contents(_kept[key].files)) == _kept[key].contents_digest:
            return _kept[key]
    options = clang.Options(macros)
    files = path, *included_files(path, side, options)
    contents = _contents(files)
    asks = any(map(_ASKS_FOR_SHAPE.search, contents))
    function = PointFunction(path, name, side, options, files, _digest(contents), asks)
    if len(_kept) >= _MAX_KEPT:
        _kept.clear()
    _kept[key] = function
    return function


def _contents(files: tuple[Path, ...]) -> list[bytes]:
    return [file.read_bytes() for file in files]


def _digest(contents: list[bytes]) -> str:
    return hashlib.sha256(b"\0".join(contents)).hexdigest()


def _functions(unit: LinkUnit) -> Iterator[str]:
    labels = unit.labels.items()
    return (name for name, label in labels if not label.section and not name.startswith(".L"))
