"""From a source file to assembly, through a cache; and the library that programs link with."""

import hashlib
import os
import re
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Final, NamedTuple

import platformdirs

from swkit.errors import InputError
from swkit.storage.files import replacing
from swsim.compiler import clang
from swsim.compiler.clang import Options
from swsim.compiler.pragmas import note_ignored
from swsim.isa.assembler import assemble
from swsim.isa.instructions import OPCODES, Kind
from swsim.isa.source import CompileError
from swsim.isa.units import LinkUnit, Side
from swsim.machine.description import Machine

SOURCE_SUFFIXES: Final = (".c", ".S", ".s")
_LANGUAGES: Final = {
    **dict.fromkeys((".cc", ".cpp", ".cxx", ".c++", ".C", ".cu"), "C++"),
    **dict.fromkeys((".f", ".F", ".f77", ".f90", ".F90", ".f95", ".f03", ".for"), "Fortran"),
}
_PACKAGE: Final = Path(__file__).parent
_LIBRARY: Final = _PACKAGE / "library"
_LIBRARY_OPTIONS: Final = Options(
    code=("-fno-builtin", "-fno-strict-aliasing", "-fno-sanitize=all")
)
_EXACT: Final = ("-ffp-contract=off", "-fno-strict-aliasing")
_EXPORT: Final = re.compile(r"\.(?:globl|weak) (\S+)")


class Assembly(NamedTuple):
    """What an object file holds of one source file."""

    file: str
    side: Side
    text: str

    def assembled(self) -> LinkUnit:
        """Raises `CompileError`."""
        return assemble(self.text, self.file, self.side)


def machine_macros(machine: Machine) -> dict[str, str]:
    """By which a program can fit itself to the machine that it is built for."""
    mesh, cpe = machine.mesh, machine.cpe
    values = {"ROWS": mesh.rows, "COLS": mesh.cols, "LDM_BYTES": cpe.ldm_bytes}
    values["VECTOR_BYTES"] = cpe.vector_bytes
    return {f"SWSIM_{name}": str(value) for name, value in values.items()}


def is_source(path: Path) -> bool:
    """Whether its name is that of a compiled language, supported or not."""
    return path.suffix in SOURCE_SUFFIXES or path.suffix in _LANGUAGES


def check_source(path: Path) -> None:
    """Raises `InputError` unless it is a file of C or assembly."""
    if language := _LANGUAGES.get(path.suffix):
        raise CompileError(f"{path}:1: {language} is not supported. swsim compiles C and assembly.")
    if not path.is_file():
        raise InputError(f"{path}: {'this is a folder' if path.is_dir() else 'no such file'}")
    if path.suffix not in SOURCE_SUFFIXES:
        raise InputError(f"{path} is neither C (.c) nor assembly (.S or .s)")


def compile_file(path: Path, side: Side, options: Options, appended: str = "") -> Assembly:
    """Raises `CompileError`, or another `InputError` if there is no such source.

    `appended` is C that follows the preprocessed text.
    """
    check_source(path)
    file = str(path.absolute())
    if path.suffix == ".s":
        return Assembly(file, side, path.read_text("utf-8-sig", errors="surrogateescape"))
    try:
        text = clang.preprocess(path, side, options) + appended
        if path.suffix == ".c":
            note_ignored(text)
            text = cached_text([text, side, *options.code], lambda: _compiled(text, side, options))
    except clang.ClangFailure as failure:
        raise CompileError(f"{path}: {failure}") from None
    return Assembly(file, side, text)


@cache
def packaged_file(path: Path, side: Side, macros: tuple[tuple[str, str], ...]) -> Assembly:
    """As `compile_file`, for C that a package ships, with all its headers in its folder.

    No product is fused with a sum unless the code asks. A build that the cache has needs no clang.
    """
    options = Options(dict(macros), code=_EXACT)

    def build() -> str:
        return _compiled(clang.preprocess(path, side, options), side, options)

    sources = map(_source, [path, *sorted(path.parent.glob("*.h"))])
    return Assembly(str(path), side, cached_text([str(path), side, repr(macros), *sources], build))


def library_unit(side: Side, name: str) -> LinkUnit | None:
    """The part of the library that defines a function or a variable."""
    if (opcode := OPCODES.get(f"lib.{name}")) and opcode.kind is Kind.ROUTINE:
        sources = "$16, $17" if "b" in opcode.operands else "$16"
        text: str | None = f".globl {name}\n{name}: {opcode.name} {sources}, $0\nret"
    else:
        text = _exporting(side, name)
    return None if text is None else _assembled(text, side)


@cache
def _assembled(text: str, side: Side) -> LinkUnit:
    return assemble(text, "the library", side, is_library=True)


def _exporting(side: Side, name: str) -> str | None:
    """The assembly of the file that exports a name. A folder may be for one side.

    Only compiling a file tells what it exports, so those that mention the name are tried first.
    """
    mention = re.compile(rf"\b{re.escape(name.removesuffix('f'))}")
    paths = sorted([*_LIBRARY.glob("*.c"), *_LIBRARY.glob(f"{side}/*.c")])
    for path in sorted(paths, key=lambda path: not mention.search(_source(path))):
        if name in _EXPORT.findall(text := _library_file(path, side)):
            return text
    return None


@cache
def _source(path: Path) -> str:
    return path.read_text("utf-8")


@cache
def _library_file(path: Path, side: Side) -> str:
    def build() -> str:
        return _compiled(clang.preprocess(path, side, _LIBRARY_OPTIONS), side, _LIBRARY_OPTIONS)

    return cached_text([str(path.relative_to(_LIBRARY)), side], build)


def _compiled(text: str, side: Side, options: Options) -> str:
    # A build that the cache has needs none of these.
    from swsim.compiler.dialect import rewritten
    from swsim.compiler.emission import assembly_of
    from swsim.compiler.mending import intermediate
    from swsim.compiler.parser import parse

    ir = intermediate(rewritten(text), options)
    return assembly_of(parse(ir, hidden=(clang.HEADERS, clang.ZIG)), side)


def cached_text(key: list[str], build: Callable[[], str]) -> str:
    """What `build` gives, or gave for this key and this compiler.

    An entry starts with the digest of the rest, so a damaged one is a miss.
    """
    name = _digest("\0".join([_compiler_digest(), *key]))
    path = Path(
        os.environ.get("SWSIM_CACHE_DIR") or platformdirs.user_cache_dir("swsim"), "c", name
    )
    with suppress(OSError):
        digest, _, text = path.read_bytes().decode(errors="surrogateescape").partition("\n")
        if digest == _digest(text):
            return text
    text = build()
    with suppress(OSError, InputError):  # Without a cache, every run compiles.
        path.parent.mkdir(parents=True, exist_ok=True)
        with replacing(path) as stream:
            stream.write(f"{_digest(text)}\n{text}".encode(errors="surrogateescape"))
    return text


@cache
def _compiler_digest() -> str:
    digest = hashlib.sha256(version("ziglang").encode())
    for folder in (_PACKAGE, _PACKAGE.parent / "isa"):
        for path in sorted(folder.rglob("*.[chp]*")):
            digest.update(path.read_bytes() if path.suffix in (".py", ".c", ".h") else b"")
    return digest.hexdigest()


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="surrogateescape")).hexdigest()
