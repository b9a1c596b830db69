"""The vendor's inline assembly as clang needs it, rewritten in the preprocessed text.

No line moves, so every message still names the user's own.
"""

import re
from collections.abc import Iterable, Iterator
from typing import Final

from swsim.isa.source import STRING

TOKEN: Final = re.compile(rf"^#.*|{STRING}|'(?:[^'\\]|\\.)*'|[\w$]+|\S", re.MULTILINE)
_ASSEMBLY: Final = ("asm", "__asm", "__asm__")
_OWN_ASSEMBLY: Final = "__pure_asm"
"""How our headers write an instruction that the optimiser may merge or drop."""
_REGISTER: Final = re.compile(r'"\$?(\d+)"')
_FLOAT_CONSTRAINT: Final = re.compile(r'"[=+&%]*f"')

Edit = tuple[int, int, str]
"""The start and end of some text, and what replaces it."""


def rewritten(text: str) -> str:
    """All inline assembly becomes volatile, with one file of registers."""
    tokens = [token for token in TOKEN.finditer(text) if token[0][0] != "#"]
    words = [*(token[0] for token in tokens), "", ""]
    edits: list[Edit] = []
    for place, word in enumerate(words):
        if word == _OWN_ASSEMBLY:
            edits.append((*tokens[place].span(), "__asm__"))
        elif word in _ASSEMBLY:
            edits += _assembly(tokens, words, place)
    return edited(text, edits)


def edited(text: str, edits: Iterable[Edit]) -> str:
    """The edits must not overlap."""
    parts, end = [], 0
    for start, stop, new in sorted(edits):
        parts += [text[end:start], new]
        end = stop
    return "".join([*parts, text[end:]])


def _assembly(tokens: list[re.Match[str]], words: list[str], keyword: int) -> Iterator[Edit]:
    opening = keyword + 1 if words[keyword + 1] == "(" else keyword + 2
    if words[opening] != "(":
        return
    inside = range(opening, _group_end(words, opening))
    if opening == keyword + 1 and any(words[place] == ":" for place in inside):
        yield *tokens[keyword].span(), "__asm__ __volatile__"
    for place in inside:
        is_whole = words[place - 1] in ("(", ":", ",", "]")
        if is_whole and (named := _REGISTER.fullmatch(words[place])):
            if words[place + 1] != "(":  # Or else it ties an input to an output.
                yield *tokens[place].span(), f'"$r{named[1]}"'
        elif is_whole and _FLOAT_CONSTRAINT.fullmatch(words[place]):
            yield *tokens[place].span(), words[place].replace("f", "r")


def _group_end(words: list[str], opening: int) -> int:
    depth = 0
    for place in range(opening, len(words)):
        depth += (words[place] == "(") - (words[place] == ")")
        if not depth:
            return place + 1
    return opening + 1
