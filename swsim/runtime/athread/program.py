"""`CProgram`: the files of a C program, and building them for a machine."""

import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Final

from swkit.errors import InputError
from swkit.inputs.units import whole_number
from swsim.compiler import objects
from swsim.compiler.building import Assembly, compile_file, machine_macros
from swsim.compiler.clang import Options
from swsim.isa.assembler import assemble
from swsim.isa.linker import Linker
from swsim.isa.source import CompileError
from swsim.isa.units import Side
from swsim.machine.description import Machine

Paths = str | os.PathLike[str] | Sequence[str | os.PathLike[str]]

_MACRO: Final = re.compile(r"[A-Za-z_]\w*(\([\w, .]*\))?")


@dataclass(frozen=True)
class CProgram:
    """A program in C and assembly, which `run`, `view` and the studies take as they do a Python one.

    `host` and `slave` are the files for the MPE and for the CPEs. `host` may also be what
    `swsim cc` linked. `define` gives macros, each of which ``program.NAME`` then sets, and
    `include` folders of headers. `main` gets `arguments`. The run stops after `spawns` joins, if
    that is given.
    """

    host: Paths
    slave: Paths = ()
    define: Mapping[str, Any] = field(default_factory=dict)
    include: Paths = ()
    arguments: Sequence[Any] = ()
    spawns: int | str | None = None

    def __post_init__(self) -> None:
        """Raises `InputError`."""
        plain: dict[str, object] = {
            name: texts(getattr(self, name)) for name in ("host", "slave", "include", "arguments")
        }
        plain["define"] = macros(self.define)
        plain["spawns"] = None if self.spawns is None else whole_number("spawns", self.spawns)
        for name, value in plain.items():
            object.__setattr__(self, name, value)
        if not self.host:
            raise InputError("a C program needs a file for the MPE, with its main: give --host")

    @property
    def name(self) -> str:
        """Its files, as they were given."""
        return " ".join((*texts(self.host), *texts(self.slave)))


def texts(given: object) -> tuple[str, ...]:
    """One path or argument, or several, as text."""
    items = given if isinstance(given, list | tuple) else [given]
    return tuple(os.fspath(x) if isinstance(x, os.PathLike) else str(x) for x in items)


def macros(define: Mapping[str, Any]) -> dict[str, str]:
    """Values as the preprocessor takes them. Raises `InputError` for a name that is none."""
    for name in define:
        if not _MACRO.fullmatch(name):
            raise InputError(f"{name!r} is not the name of a macro")
    return {name: str(int(x) if isinstance(x, bool) else x) for name, x in define.items()}


def options_for(machine: Machine, define: Mapping[str, str], include: Paths) -> Options:
    """Raises `InputError` for a folder that is not there."""
    for folder in texts(include):
        if not Path(folder).is_dir():
            raise InputError(f"{folder}: no such folder of headers")
    folders = [f"-I{Path(folder).absolute()}" for folder in texts(include)]
    return Options(machine_macros(machine) | dict(define), folders)


def build(program: CProgram, machine: Machine, define: Mapping[str, str]) -> Linker:
    """Compile and link. Raises `CompileError`, or another `InputError`."""
    options, parts, takes_first = options_for(machine, define, program.include), [], False
    sides: dict[Side, Paths] = {"mpe": program.host, "cpe": program.slave}
    for side, files in sides.items():
        for path in map(Path, texts(files)):
            if objects.is_stored(path):
                for stored in objects.read(path):
                    parts += stored.parts
                    takes_first |= stored.takes_first
            else:
                parts.append(compile_file(path, side, options))
    return link(parts, takes_first=takes_first)


def link(parts: Sequence[Assembly], *, takes_first: bool = False) -> Linker:
    """A whole program. Raises `CompileError`."""
    from swsim.runtime.athread.calls import LIBRARY  # It brings Numba, which is slow to load.

    units = [part.assembled() for part in parts]
    if not any(
        unit.side == "mpe" and "main" in unit.exported & unit.labels.keys() for unit in units
    ):
        raise CompileError("no file for the MPE defines main")
    start = assemble("br __start", "", "mpe", is_library=True)
    start.is_compiled = True
    return Linker([*units, start], LIBRARY, takes_first=takes_first)
