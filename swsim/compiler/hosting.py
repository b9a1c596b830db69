"""Building a function of C for the host's own processor, where it runs at native speed.

The build starts from the IR that the chip's dialect and headers give, so the two read the C alike.
"""

import ctypes
import platform
import re
import sys
import threading
from collections.abc import Sequence
from contextlib import nullcontext, suppress
from functools import cache, lru_cache
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Final

import numpy as np
from numpy.typing import NDArray

from swkit.errors import InputError
from swsim.compiler import clang
from swsim.compiler.building import cached_text
from swsim.compiler.debug_info import DebugInfo
from swsim.compiler.dialect import rewritten
from swsim.compiler.mending import intermediate
from swsim.compiler.point_functions import ENTRY, PointFunction
from swsim.isa.source import CompileError

_HOSTED: Final = Path(__file__).parent / "hosted"
_PROCESSORS: Final = {"x86_64": "-march=x86-64-v2", "aarch64": "-march=armv8-a"}
# No product is fused with a sum, so a value is the same on hosts with and without that instruction.
_UNFUSED: Final = clang.Options(code=("-ffp-contract=off", "-Werror=return-type"))
_FOR_OUR_C: Final = ("-c", "-nostdinc", "-fno-builtin", "-fvisibility=hidden")
_RETARGETING: Final = {
    r"^target .*": "",
    r' "(target-cpu|target-features|no-jump-tables)"="[^"]*"': "",
    r'!"target-abi"': '!"chip-abi"',
    r"thread_local(\(\w+\))? ": "",
    r"= .*call .*@llvm\.threadlocal\.address\.p0\(ptr [^@]*(@[^)]+)\)": r"= bitcast ptr \1 to ptr",
    r"@stdout\b(?! =)": "@stderr",
    # With all but the entry hidden, the optimiser drops what the function does not reach.
    r"^define (weak )?dso_local ": "define internal ",
    rf"^(@(?!{ENTRY} )\S+ = )(common |weak )?dso_local ": r"\1internal ",
    rf"^(@{ENTRY} = )dso_local ": r"\1",
    r" = external dso_local ": " = external ",
}
_CHIP_ONLY: Final = re.compile(
    r'call .*(?: asm (?:sideeffect )?"[^"]|@llvm\.va_start).*?(?:!dbg (!\d+)|$)', re.MULTILINE
)
_UNDEFINED: Final = re.compile(r"undefined symbol: (\w+)")


class HostedFunction:
    """Raises `InputError` if the function cannot be built for the host. None of it is run."""

    def __init__(self, function: PointFunction) -> None:
        if sys.platform != "linux" or platform.machine() not in _PROCESSORS:
            raise InputError(f"{function.path.name} can run only on Linux, on x86-64 or Arm")
        options = clang.Options(function.options.macros, ("-isystem", str(_HOSTED)))
        text = clang.preprocess(function.path, function.side, options) + function.entry_text
        built = cached_text([platform.machine(), text], lambda: _built(text, function).hex())
        self._evaluate, self._library = _batch_loop().evaluate, _loaded(built, function.path.name)
        self._address = ctypes.c_void_p.in_dll(self._library, ENTRY).value
        has_variables = any(each.space != "constant" for each in function.data.values())
        self._turn = threading.Lock() if has_variables else nullcontext()

    def evaluate_into(self, points: NDArray[np.float64], values: NDArray[np.float64]) -> int:
        """Gives how many rows it evaluated: fewer than all if it crashed at the next.

        Both arrays must be contiguous. Threads take turns if the function has variables to share.
        """
        with self._turn:
            arguments = points.ctypes.data, *points.shape, values.ctypes.data
            return int(self._evaluate(self._address, *arguments))


@lru_cache(maxsize=16)
def hosted(function: PointFunction) -> HostedFunction:
    """One for all the runs of a process. Raises as `HostedFunction` does."""
    return HostedFunction(function)


@cache
def _batch_loop() -> ctypes.CDLL:
    with suppress(OSError):  # It has the routines for complex numbers and 128-bit integers.
        ctypes.CDLL("libgcc_s.so.1", ctypes.RTLD_GLOBAL)
    built = cached_text([platform.machine(), "batch.c"], lambda: _linked("batch.c").hex())
    library, pointer, long = _loaded(built, "swsim's loop"), ctypes.c_void_p, ctypes.c_long
    library.evaluate.argtypes = pointer, pointer, long, long, pointer
    library.evaluate.restype = long
    library.catch_crashes()
    return library


def _built(text: str, function: PointFunction) -> bytes:
    ir = intermediate(rewritten(text), _UNFUSED)
    if "@stdout = " in ir and "@stderr = " not in ir:
        ir = ir.replace("@stdout = ", "@stderr = ")
    for pattern, replacement in _RETARGETING.items():
        ir = re.sub(pattern, replacement, ir, flags=re.MULTILINE)
    ir = _clang("-S", "-emit-llvm", "-x", "ir", "-", "-o", "-", text=ir)
    if found := _CHIP_ONLY.search(ir):
        place = DebugInfo(ir, (clang.HEADERS, clang.ZIG)).place(found[1] or "")
        what = "a variadic function" if "va_start" in found[0] else "an instruction of the chip"
        raise CompileError(
            f"{place.site if place else function.path}: this is {what}, and the values of "
            f"{function.name} are computed on the host. Write it in plain C."
        )
    return _linked("support.c", ir)


def _linked(ours: str, ir: str = "") -> bytes:
    """A shared library of one of our files and any IR. It finds libc's names as it is loaded."""
    with TemporaryDirectory() as folder:
        first, second, library = (str(Path(folder, name)) for name in ("a.o", "b.o", "c.so"))
        _clang(*_FOR_OUR_C, str(_HOSTED / ours), "-o", first)
        if ir:
            _clang("-c", "-x", "ir", "-", "-o", second, text=ir)
        objects = [first, second] if ir else [first]
        _zig(["ld.lld", "-shared", "-s", "-z", "now", "-z", "noexecstack", *objects, "-o", library])
        return Path(library).read_bytes()


def _clang(*flags: str, text: str = "") -> str:
    processor = platform.machine()
    target = "-target", f"{processor}-linux-gnu", _PROCESSORS[processor]
    return _zig(["clang", *target, "-O2", "-fPIC", "-Wno-everything", *flags], text)


def _zig(arguments: Sequence[str], text: str = "") -> str:
    done = clang.run_zig(arguments, text)
    if done.returncode:
        raise CompileError(f"the build for the host failed: {done.stderr.strip()}")
    return done.stdout


def _loaded(hexadecimal: str, what: str) -> ctypes.CDLL:
    with TemporaryDirectory() as folder:
        path = Path(folder, "hosted.so")
        path.write_bytes(bytes.fromhex(hexadecimal))
        try:
            return ctypes.CDLL(str(path))
        except OSError as error:
            if found := _UNDEFINED.search(str(error)):
                raise InputError(
                    f"{what} uses {found[1]}, which the host does not have, and its values are "
                    "computed there. Keep to standard C and the vector types."
                ) from None
            fix = "Set TMPDIR to a folder whose programs may run."
            raise InputError(f"cannot load {what}: {error}. {fix}") from None
