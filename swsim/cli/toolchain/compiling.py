"""What sw5cc does: preprocess, compile or link, as its flags ask."""

import os
import sys
from collections.abc import Sequence
from importlib.metadata import version
from pathlib import Path
from typing import Final

from swkit.errors import InputError
from swkit.storage.files import replacing
from swsim.cli.toolchain.cc_flags import CcRequest, for_make, read_flags
from swsim.cli.toolchain.session import ToolSession, notice
from swsim.compiler import clang, objects
from swsim.compiler.building import check_source, compile_file, is_source, machine_macros
from swsim.compiler.dependencies import included_files
from swsim.isa.units import Side
from swsim.records.events import Site
from swsim.runtime.athread.program import gather, link

_STOPS: Final = ("-M", "-MM", "-E", "-S", "-c")
"""Each ends the work before the link. The earliest stage that is named wins."""
_BUILT_IN: Final = (
    *("c", "m", "pthread", "rt", "dl", "gcc", "stdc++", "gfortran"),
    *("m_slave", "slave", "athread", "swperf", "mpi", "mpich"),
)


def compile_and_link(
    tool: str, words: Sequence[str], *, is_for_host: bool = False, is_c: bool = True
) -> None:
    """Carry out a command line of the compiler `tool`. Raises `InputError`.

    Without -host or -slave, a source is for the MPE if `is_for_host` or if it is linked at once,
    and otherwise for the CPEs. `is_c` is false of a compiler that is for another language.
    """
    if list(words) in (["--version"], ["-v"], ["-V"], ["-version"]):
        print(f"{tool}: swsim {version('swsim')}")
        return
    request = read_flags(words)
    if not request.files:
        raise InputError(f"{tool} was given no files. `swsim cc --help` lists its flags.")
    sources = [path for path in request.files if is_source(path) or not objects.is_stored(path)]
    for path in sources:
        check_source(path)
        if not is_c and path.suffix == ".c":
            request.notices.append(f"{path} is compiled as C")
    for text in request.notices:
        notice(tool, text)
    stop = next((flag for flag in _STOPS if flag in request.switches), None)
    side = request.side or ("cpe" if stop and not is_for_host else "mpe")
    macros = machine_macros(ToolSession.current().load_machine())
    build = _Build(tool, request, side, clang.Options(macros, request.preprocessor, request.code))
    if stop:
        build.translate(sources, stop)
    else:
        build.link(sources)


class _Build:
    def __init__(self, tool: str, request: CcRequest, side: Side, options: clang.Options) -> None:
        self._tool, self._request, self._side, self._options = tool, request, side, options

    def translate(self, sources: Sequence[Path], stop: str) -> None:
        request = self._request
        for path in request.files:
            if path not in sources:
                notice(self._tool, f"{path} is not used, since {stop} does not link")
        if stop in ("-M", "-MM"):
            rules = "".join(self._rule(path, f"{path.stem}.o") for path in sources)
            self._write(request.rule_file or request.output or "-", os.fsencode(rules))
            return
        if request.output and len(sources) > 1:
            raise InputError(f"-o names one file, but {stop} makes one for each of the sources")
        for path in sources:
            name = (
                request.output or {"-E": "-", "-S": f"{path.stem}.s", "-c": f"{path.stem}.o"}[stop]
            )
            self._write(name, self._translated(path, stop))
            self._write_rule([path], f"{path.stem}.o" if name == "-" else name)

    def link(self, sources: Sequence[Path]) -> None:
        request, name = self._request, self._request.output or "a.out"
        files = [*request.files, *filter(None, map(self._archive, request.libraries))]
        whole = gather([(path, self._side) for path in files], self._options, request.wrapped)
        takes_first = whole.takes_first or request.takes_first
        if "-r" in request.switches:  # One object file of several, with its names left open.
            self._write(name, objects.encoded(whole.parts, takes_first=takes_first))
            return
        link(whole.parts, takes_first=takes_first)
        self._write(name, objects.encoded(whole.parts, takes_first=takes_first), is_program=True)
        self._write_rule(sources, name)

    def _translated(self, path: Path, stop: str) -> bytes:
        if stop == "-E":
            extra = sorted(self._request.switches & {"-P", "-dM", "-C"})
            text = clang.preprocess(path, self._side, self._options, *extra)
            return text.encode(errors="surrogateescape")
        assembly = compile_file(path, self._side, self._options)
        assembly.assembled()  # Its errors are due now, and not at the link.
        if stop == "-S":
            return assembly.text.encode(errors="surrogateescape")
        return objects.encoded([assembly])

    def _archive(self, library: str) -> Path | None:
        if library in _BUILT_IN:
            return None
        name = library[1:] if library.startswith(":") else f"lib{library}.a"
        for folder in self._request.library_folders:
            if (folder / name).is_file():
                return folder / name
        # If the program uses any of it, the link goes on to name that.
        notice(
            self._tool, f"-l{library}: no {name} is in a folder of -L, so the link is without it"
        )
        return None

    def _write_rule(self, sources: Sequence[Path], target: str) -> None:
        if sources and self._request.switches & {"-MD", "-MMD"}:
            rules = "".join(self._rule(path, target) for path in sources)
            name = self._request.rule_file or str(Path(target).with_suffix(".d"))
            self._write(name, os.fsencode(rules))

    def _rule(self, source: Path, target: str) -> str:
        """For make: the target depends on the source and on all that it includes."""
        switches = self._request.switches
        with_system = not switches & {"-MM", "-MMD"}
        paths = included_files(source, self._side, self._options, with_system=with_system)
        headers = [for_make(Site(str(path), 0).short_file) for path in paths]
        targets = " ".join(self._request.rule_targets) or for_make(target)
        rule = " \\\n ".join([f"{targets}: {for_make(str(source))}", *headers])
        return "\n".join([rule, *(f"{name}:" for name in headers if "-MP" in switches), ""])

    def _write(self, name: str, data: bytes, *, is_program: bool = False) -> None:
        path = Path(name)
        if name == "-":
            sys.stdout.buffer.write(data)
        elif path.is_dir():
            raise InputError(f"cannot write {path}: it is a folder")
        elif path.exists() and any(map(path.samefile, self._request.files)):
            raise InputError(f"{path} is both an input and the output: give -o another name")
        elif path.is_symlink() or (path.exists() and not path.is_file()):
            path.write_bytes(data)  # Such as /dev/null, which must stay what it is.
        else:
            with replacing(path) as file:
                file.write(data)
        if is_program and name != "-" and path.is_file():
            mode = path.stat().st_mode
            path.chmod(mode | (mode & 0o444) >> 2)
