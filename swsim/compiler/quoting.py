"""The text of the sources, for faults, profiles and the viewer to quote."""

import io
import linecache
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from swsim.isa.units import LinkUnit
from swsim.machine.limits import MAX_SOURCE_BYTES


def remember_sources(units: Iterable[LinkUnit]) -> None:
    """Have `Site.text` give the lines of these units' files as they are now.

    By itself, Python would keep an earlier version, and give nothing of a file that is not UTF-8.
    """
    files: set[str] = set()
    for unit in units:
        files |= {each.site.file for each in unit.instructions if each.site}
        files |= {each.site.file for each in unit.sections.values() if each.site}
    for file in files:
        text, path = "", Path(file)
        with suppress(OSError, ValueError):
            if path.is_file() and path.stat().st_size <= MAX_SOURCE_BYTES:
                text = _decoded(path.read_bytes())
        linecache.cache[file] = len(text), None, io.StringIO(text, newline=None).readlines(), file


def _decoded(raw: bytes) -> str:
    """Many of the chip's programs have comments in GBK."""
    for encoding in ("utf-8-sig", "gbk"):
        with suppress(UnicodeDecodeError):
            return raw.decode(encoding)
    return raw.decode(errors="replace")
