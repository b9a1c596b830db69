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
from swsim.compiler.archives import needed
from swsim.compiler.building import Assembly, compile_file, machine_macros
from swsim.compiler.clang import Options
from swsim.compiler.quoting import remember_sources
from swsim.compiler.wrapping import wrapped
from swsim.isa.assembler import assemble
from swsim.isa.linker import Linker
from swsim.isa.source import CompileError
from swsim.isa.units import Side
from swsim.machine.description import Machine
from swsim.records.results import CSettings

Paths = str | os.PathLike[str] | Sequence[str | os.PathLike[str]]

_MACRO: Final = re.compile(r"[A-Za-z_]\w*(\([\w, .]*\))?")
_HOST_HEADERS: Final = ("/usr/include", "/usr/lib")
_SYSTEM_HEADERS: Final = ("stdio.h", "stddef.h", "mpi.h", "bits")


@dataclass(frozen=True)
class CProgram:
    """A program in C and assembly, which `run`, `view` and the studies take like a Python one.

    `host` and `slave` are the files for the MPE and for the CPEs. `host` may also be what
    `swsim cc` linked. `define` gives macros, each of which ``program.NAME`` then sets, and
    `include` folders of headers. `main` gets `arguments`. The run stops after `spawns` joins, if
    that is given. `ranks_per_chip` spreads the ranks over more chips, so that their threads have
    core groups to drive.
    """

    host: Paths
    slave: Paths = ()
    define: Mapping[str, Any] = field(default_factory=dict)
    include: Paths = ()
    arguments: Sequence[Any] = ()
    spawns: int | str | None = None
    ranks_per_chip: int | str | None = None

    def __post_init__(self) -> None:
        """Raises `InputError`."""
        plain: dict[str, object] = {
            name: texts(getattr(self, name)) for name in ("host", "slave", "include", "arguments")
        }
        plain["define"] = macros(self.define)
        for name in ("spawns", "ranks_per_chip"):
            given = getattr(self, name)
            plain[name] = None if given is None else whole_number(name, given)
        for name, value in plain.items():
            object.__setattr__(self, name, value)
        if not self.host:
            raise InputError("a C program needs a file for the MPE, with its main: give --host")

    @property
    def name(self) -> str:
        """Its files, as they were given."""
        return " ".join((*texts(self.host), *texts(self.slave)))


def source_files(program: CProgram) -> list[tuple[Path, Side]]:
    """Each with the kind of core that it is for."""
    sides: dict[Side, Paths] = {"mpe": program.host, "cpe": program.slave}
    return [(Path(file), side) for side, files in sides.items() for file in texts(files)]


def c_settings(program: CProgram, more_arguments: Sequence[Any] = ()) -> CSettings:
    """All but its macros, as a result keeps it."""
    fields: dict[str, Any] = {name: getattr(program, name) for name in CSettings.model_fields}
    fields["arguments"] += texts(more_arguments)
    return CSettings(**fields)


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
    return Options(machine_macros(machine) | dict(define), include_flags(texts(include)))


def include_flags(folders: Sequence[str], flag: str = "-I") -> list[str]:
    """For the preprocessor. The host's own headers are left out: swsim has the chip's."""
    return [f"{flag}{path.absolute()}" for path in map(Path, folders) if not _is_the_hosts(path)]


def _is_the_hosts(folder: Path) -> bool:
    """A package's own folder there, such as csmith's, is as good as any."""
    is_installed = any(map(Path(os.path.realpath(folder)).is_relative_to, _HOST_HEADERS))
    return is_installed and any((folder / name).exists() for name in _SYSTEM_HEADERS)


def build(program: CProgram, machine: Machine, define: Mapping[str, str]) -> Linker:
    """Compile and link. Raises `CompileError`, or another `InputError`."""
    options, files = options_for(machine, define, program.include), source_files(program)
    whole = gather(files, options)
    if (define or program.include) and all(objects.is_stored(path) for path, _ in files):
        raise InputError(f"{program.name} is compiled already: -D and -I are for its sources")
    return link(whole.parts, takes_first=whole.takes_first)


def gather(
    files: Sequence[tuple[Path, Side]], options: Options, wraps: Sequence[str] = ()
) -> objects.Stored:
    """All that sources and object files hold, and what they need of archives.

    The side is for a source, and `wraps` are the names of --wrap.
    Raises `CompileError`, or another `InputError`.
    """
    parts: list[Assembly] = []
    members: list[Assembly] = []
    takes_first = False
    for path, side in files:
        if not objects.is_stored(path):
            parts.append(compile_file(path, side, options))
            continue
        for stored in objects.read(path):
            (members if objects.is_archive(path) else parts).extend(stored.parts)
            takes_first |= stored.takes_first
    parts, members = ([wrapped(part, wraps) for part in each] for each in (parts, members))
    return objects.Stored(objects.FORMAT_VERSION, parts + needed(members, parts), takes_first)


def link(parts: Sequence[Assembly], *, takes_first: bool = False) -> Linker:
    """A whole program. Raises `CompileError`."""
    from swsim.runtime.athread.calls import LIBRARY  # It brings Numba, which is slow to load.

    units = [part.assembled() for part in parts]
    remember_sources(units)
    mains = {unit.side: unit.name for unit in units if "main" in unit.exported & unit.labels.keys()}
    if "mpe" not in mains:
        hint = f": {Path(mains['cpe']).name} does, but was compiled for the CPEs" if mains else ""
        raise CompileError(f"no file for the MPE defines main{hint}")
    start = assemble("br __start", "", "mpe", is_library=True)
    start.is_compiled = True
    return Linker([*units, start], LIBRARY, takes_first=takes_first)
