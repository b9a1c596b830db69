"""Running clang, from the `ziglang` package: to preprocess a file, and to turn C into IR."""

import re
import subprocess
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from importlib.util import find_spec
from pathlib import Path
from typing import Final

from swsim.isa.source import CompileError, string_bytes
from swsim.isa.units import Side
from swsim.machine.limits import MAX_COMPILE_SECONDS, MAX_SOURCE_BYTES

HEADERS: Final = Path(__file__).parent / "include"
ZIG: Final = Path(str(find_spec("ziglang").origin)).parent  # type: ignore[union-attr]

# LoongArch has the chip's sizes and byte order, 256-bit vectors, and the simplest varargs.
_TARGET: Final = ("-target", "loongarch64-linux-musl", "-mlasx", "-fno-pic", "-nostdinc")
_SYSTEM_HEADERS: Final = (
    HEADERS,
    ZIG / "lib/include",
    ZIG / "lib/libc/include/loongarch64-linux-musl",
    ZIG / "lib/libc/include/generic-musl",
)
_LANGUAGE: Final = (
    "-fgnu89-inline -fcommon -fno-color-diagnostics -ferror-limit=5 -Wno-everything "
    "-flax-vector-conversions=all"
).split()
# The vendor's compiler unrolls loops, and makes no vectors by itself.
# Inlining would add up the frames of functions that never run at once.
# A fault must stay where the program has it.
# Programs pass variables that they have not set, and count on one of a loop's body to keep its
# value from turn to turn.
_CODE: Final = (
    "-S -emit-llvm -g -fno-vectorize -fno-slp-vectorize -fno-jump-tables "
    "-fno-math-errno -fno-finite-loops -fno-delete-null-pointer-checks -fno-stack-protector "
    "-fsanitize=integer-divide-by-zero -fsanitize-trap=all -fno-sanitize-merge "
    "-finline-max-stacksize=512 -fno-pointer-tbaa -fno-struct-path-tbaa "
    "-Xclang -no-enable-noundef-analysis -Xclang -disable-lifetime-markers "
    "-mllvm -disable-loop-idiom-all -mllvm -unroll-runtime -mllvm -unroll-allow-partial "
    "-mllvm -unroll-max-count=4"
).split()
IN_LDM: Final = '__thread __attribute__((tls_model("local-exec")))'
_MACROS: Final = {
    "mpe": {"__sw_host__": "1", "__thread_local": "__thread", "__thread_local_fix": "__thread"},
    "cpe": {"__sw_slave__": "1", "__thread_local": IN_LDM, "__thread_local_fix": IN_LDM},
}
_SHARED_MACROS: Final = {"__sw_64__": "1", "__SWSIM__": "1", "_GNU_SOURCE": "1"}
_MARKED_FILE: Final = re.compile(r'^# \d+ ("(?:[^"\\]|\\.)*")', re.MULTILINE)
_SMALL_LOCAL: Final = re.compile(
    r"^  (%\S+) = alloca ((?:\[[1-4] x )?(?:\w+|<\d+ x \w+>)\]?), (align \d+).*", re.MULTILINE
)
"""A scalar, a vector or an array of a few: what mostly ends in registers."""
_VECTOR_ACCESS: Final = re.compile(
    r"((?:load|store) (?:volatile )?<\d+ x (\w+)>.*?, align )(?:4|8|16)\b"
)
_CPP_HEADER: Final = re.compile(
    r"'(c(?:std\w+|math|string|assert|time|limits|float)|[iof]*s?stream|iomanip|string|vector|array"
    r"|(?:unordered_)?(?:map|set)|list|queue|algorithm|numeric|memory|chrono)' file not found"
)


class ClangFailure(CompileError):
    """clang crashed or ran out of time, so its message names no file."""


@dataclass(frozen=True)
class Options:
    """What a command line chooses."""

    macros: Mapping[str, str] = field(default_factory=dict)
    preprocessor: Sequence[str] = ()
    """Further flags for it, such as -I."""
    code: Sequence[str] = ()
    """Flags for the compiler proper, such as -O3."""


def preprocess(path: Path, side: Side, options: Options, *extra: str) -> str:
    """The text with its includes and line markers. Raises `CompileError`."""
    if path.stat().st_size > MAX_SOURCE_BYTES:
        raise _too_large(path)
    macros = {**_SHARED_MACROS, **_MACROS[side], **options.macros}
    flags = [
        *("-E", "-x", "c" if path.suffix == ".c" else "assembler-with-cpp"),
        *(f"-D{name}={value}" for name, value in macros.items()),
        *options.preprocessor,
        *(flag for folder in _SYSTEM_HEADERS for flag in ("-isystem", str(folder))),
        *_levels(options),
        *extra,
    ]
    text, error = _clang([*flags, str(path.absolute())])
    if copies := sorted(filter(_is_vendors_dma_header, set(_MARKED_FILE.findall(text)))):
        pairs = (("-remap-file", f"{_path(copy)};{HEADERS / 'dma.h'}") for copy in copies)
        flags += [flag for pair in pairs for word in pair for flag in ("-Xclang", word)]
        text, error = _clang([*flags, str(path.absolute())])
    if error:
        raise CompileError(
            _CPP_HEADER.sub(r"C++ is not supported, and <\1> is a header of it", error)
        )
    if len(text) > MAX_SOURCE_BYTES:
        raise _too_large(path)
    return text


def intermediate(text: str, options: Options) -> str:
    """The optimised IR of preprocessed C. Raises `CompileError`."""
    flags = [*_CODE, *_levels(options), "-o", "-"]
    ir, error = _clang([*flags, "-Xclang", "-disable-llvm-passes", "-x", "cpp-output", "-"], text)
    if not error:
        # On the chip a variable that was never set has one value. The optimiser would give it
        # another at each use.
        zeroed = _SMALL_LOCAL.sub(r"\g<0>\n  store \2 zeroinitializer, ptr \1, \3", ir)
        ir, error = _clang([*flags, "-x", "ir", "-"], _VECTOR_ACCESS.sub(_aligned, zeroed))
    if error:
        raise CompileError(error)
    return ir


def _aligned(access: re.Match[str]) -> str:
    """The chip's plain vector access needs alignment, even where clang sees an array of scalars."""
    return access[1] + ("16" if access[2] == "float" else "32")


def complaints(text: str, options: Options) -> str:
    """All the errors of preprocessed C, one a line, with the spans that they are about."""
    flags = "-Xclang -emit-llvm-only -fsyntax-only -Xclang -disable-llvm-passes".split()
    flags += "-ferror-limit=0 -fno-caret-diagnostics -x cpp-output -".split()
    return _clang(["-fdiagnostics-print-source-range-info", *_levels(options), *flags], text)[1]


def _levels(options: Options) -> list[str]:
    return ["-std=gnu99", "-O2", *options.code]


def run_zig(arguments: Sequence[str], text: str = "") -> subprocess.CompletedProcess[str]:
    """One of its tools, with `text` as input. Raises `ClangFailure` if it runs out of time."""
    try:
        return subprocess.run(
            [ZIG / "zig", *arguments],
            input=text,
            capture_output=True,
            encoding="utf-8",
            errors="surrogateescape",
            timeout=MAX_COMPILE_SECONDS,
        )
    except subprocess.TimeoutExpired:
        raise ClangFailure(f"clang was stopped after {MAX_COMPILE_SECONDS} seconds") from None


def _clang(flags: Sequence[str], text: str = "") -> tuple[str, str]:
    """What it wrote, and its complaint if it failed."""
    done = run_zig(["clang", *_TARGET, *_LANGUAGE, *flags], text)
    complaint = done.stderr.replace(f"{Path.cwd()}/", "").strip()
    complaint = re.sub(r"\n\d+ errors? generated\.$", "", complaint)
    if done.returncode < 0 or "PLEASE submit a bug report" in complaint:
        raise ClangFailure("clang could not finish this file. It may nest too deeply.")
    return done.stdout, complaint if done.returncode else ""


def _path(quoted: str) -> Path:
    return Path(string_bytes(quoted).decode(errors="surrogateescape"))


def _is_vendors_dma_header(quoted: str) -> bool:
    """Projects carry copies of it, which need the vendor's compiler."""
    path = _path(quoted)
    return path.name == "dma.h" and path.parent != HEADERS and b"DMA_PUT_P" in path.read_bytes()


def _too_large(path: Path) -> CompileError:
    return CompileError(f"{path} is larger than {MAX_SOURCE_BYTES // 2**20} MB, with its includes")
