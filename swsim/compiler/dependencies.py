"""The files that a source includes."""

import os
import re
from pathlib import Path
from typing import Final

from swsim.compiler import clang
from swsim.isa.source import STRING, string_bytes
from swsim.isa.units import Side

_ENTERED_FILE: Final = re.compile(rf"^# \d+ ({STRING}) 1", re.MULTILINE)


def included_files(
    source: Path, side: Side, options: clang.Options, *, with_system: bool = False
) -> list[Path]:
    """Each once, and swsim's own headers only `with_system`. Raises `CompileError`."""
    if source.suffix == ".s":
        return []
    names = dict.fromkeys(_ENTERED_FILE.findall(clang.preprocess(source, side, options)))
    paths = (Path(os.fsdecode(string_bytes(name))) for name in names)
    left_out = () if with_system else (clang.HEADERS, clang.ZIG)
    return [p for p in paths if p.is_file() and not any(map(p.is_relative_to, left_out))]
