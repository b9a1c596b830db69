"""`swsim.compile`: functions of C or assembly, for a Python kernel to call on its own CPE."""

import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache, lru_cache
from pathlib import Path
from typing import Any, Final

from swkit.errors import InputError
from swsim.compiler.building import Assembly, compile_file, machine_macros, packaged_file
from swsim.compiler.quoting import remember_sources
from swsim.isa.assembler import SIGNATURE
from swsim.isa.linker import SLAVE_PREFIX, Image, Linker
from swsim.isa.units import LinkUnit, Side
from swsim.machine.description import Machine
from swsim.machine.loading import DEFAULT_MACHINE, load_machine
from swsim.runtime.athread.program import Paths, macros, options_for, texts

_SIGNATURE: Final = re.compile(rf"^\t{re.escape(SIGNATURE)} (\S+) (.*)", re.MULTILINE)


def compile(
    *files: str | os.PathLike[str], define: Mapping[str, Any] | None = None, include: Paths = ()
) -> "Routines":
    """Compile files of C or assembly for the CPEs. Each function is an attribute of the result.

    `define` gives macros, and `include` folders of headers. Pass a function to `Cpe.call`.
    Raises `InputError`, with the file and line, for what cannot be compiled or linked.
    """
    if not files:
        raise InputError("give swsim.compile one or more files of C or assembly")
    sources, folders = ([Path(x).absolute() for x in texts(given)] for given in (files, include))
    return Routines(sources, folders, macros(define or {}))


@dataclass(frozen=True)
class CRoutine:
    """One function. `signature` has its result and then its parameters; assembly has none."""

    owner: "Routines"
    name: str
    signature: tuple[str, ...] | None

    def __repr__(self) -> str:
        return f"<routine {self.name}>"


class Routines:
    """The functions that some files export, as attributes. They share those files' variables."""

    _span_bytes = 2**32
    """Of main memory for their variables and their heap, in each core group."""

    def __init__(self, files: Sequence[Path], include: Sequence[Path], define: Mapping[str, str]):
        self._files, self._include, self._define = files, include, define
        self._linkers: dict[tuple[str, ...], Linker] = {}
        self._routines: dict[str, CRoutine] = {}
        self._linked(load_machine(DEFAULT_MACHINE))

    def __getattr__(self, name: str) -> CRoutine:
        routines = vars(self).get("_routines", {})
        if name not in routines:
            known = ", ".join(routines) or "none"
            raise AttributeError(f"no function {name} is exported. These are: {known}.")
        return routines[name]  # type: ignore[no-any-return]

    def __dir__(self) -> list[str]:
        return list(self._routines)

    def __repr__(self) -> str:
        return f"<routines {', '.join(self._routines)}>"

    def _linked(self, machine: Machine) -> Linker:
        """The code may ask for the shape of the machine, so each shape has its own build."""
        shape = tuple(machine_macros(machine).values())
        if shape not in self._linkers:
            options = options_for(machine, self._define, self._include)
            parts = [compile_file(path, "cpe", options) for path in self._files]
            self._linkers[shape] = self._link(parts, [part.assembled() for part in parts])
        return self._linkers[shape]

    def _link(self, parts: Sequence[Assembly], units: Sequence[LinkUnit]) -> Linker:
        from swsim.runtime.athread.calls import LIBRARY  # It brings Numba, which is slow to load.

        remember_sources(units)
        linker = Linker(units, LIBRARY)
        signatures = dict(_SIGNATURE.findall("\n".join(part.text for part in parts)))
        for unit in units:
            for name in sorted(unit.exported & unit.labels.keys()):
                if unit.labels[name].section is None:
                    types = tuple(signatures[name].split()) if name in signatures else None
                    plain = name.removeprefix(SLAVE_PREFIX)
                    self._routines.setdefault(plain, CRoutine(self, plain, types))
        return linker


class FixedRoutines(Routines):
    """Those of some assembly, which is the same on every machine. They may be the MPE's."""

    _span_bytes = 2**20  # They are handed their data, and `ulimit -v` counts what is reserved.

    def __init__(self, parts: Sequence[Assembly]) -> None:
        self._routines = {}
        self._linker = self._link(parts, list(map(_assembled, parts)))

    def _linked(self, machine: Machine) -> Linker:
        return self._linker


@cache
def packaged_routines(
    paths: tuple[Path, ...], side: Side, vector_bytes: int, *defined: str
) -> FixedRoutines:
    """From C that a package ships, built with `VECTOR_BYTES` and the macros that are `defined`."""
    # The code knows nothing else of the machine, but our headers want all four or none.
    shape = machine_macros(load_machine(DEFAULT_MACHINE))
    widths = dict.fromkeys(("VECTOR_BYTES", "SWSIM_VECTOR_BYTES"), str(vector_bytes))
    all_macros = tuple((shape | widths | dict.fromkeys(defined, "1")).items())
    return FixedRoutines([packaged_file(path, side, all_macros) for path in paths])


@lru_cache(maxsize=32)
def image_of(linker: Linker, main_start: int, ldm_start: int) -> Image:
    """As `Linker.image`, shared by all the simulations that place it so."""
    return linker.image(main_start, ldm_start)


_assembled: Final = lru_cache(maxsize=64)(Assembly.assembled)
