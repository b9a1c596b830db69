"""Telling the user of the pragmas that ask for parallel work, which have no effect."""

import re
import sys
from functools import cache
from typing import Final

from swkit.output.printing import printable
from swsim.isa.source import STRING, string_bytes
from swsim.records.events import Site

_STANDARDS: Final = {"omp": "OpenMP", "acc": "OpenACC"}
_PRAGMA: Final = re.compile(r"^[ \t]*#pragma (omp|acc)\b", re.MULTILINE | re.IGNORECASE)
_MARKER: Final = re.compile(rf"^# (\d+) ({STRING})", re.MULTILINE)


def note_ignored(text: str) -> None:
    """Name the first of each standard in preprocessed C, on standard error and only once."""
    firsts = {found[1].lower(): found.start() for found in reversed([*_PRAGMA.finditer(text)])}
    for word, at in reversed(firsts.items()):
        *_, marker = _MARKER.finditer(text, 0, at)
        file = string_bytes(marker[2]).decode(errors="surrogateescape")
        _note(Site(file, int(marker[1]) + text.count("\n", marker.end(), at) - 1), word)


@cache
def _note(site: Site, word: str) -> None:
    effect = f"#pragma {word} has no effect in this file, so its loops run on one core"
    print(
        printable(f"{site}: note: {_STANDARDS[word]} is not supported. {effect}."), file=sys.stderr
    )
