"""What the vendor's C allows and clang's does not, rewritten in the preprocessed text.

No line moves, so every message still names the user's own.
"""

import re
from collections.abc import Iterator
from typing import Final

from swsim.isa.source import STRING

_TOKEN: Final = re.compile(rf"^#.*|{STRING}|'(?:[^'\\]|\\.)*'|[\w$.]+|->|\+\+|--|\S", re.MULTILINE)
_ASSEMBLY: Final = ("asm", "__asm", "__asm__")
_OWN_ASSEMBLY: Final = "__pure_asm"
"""How our headers write an instruction that the optimiser may merge or drop."""
_OTHER_VECTOR: Final = {"doublev4": "floatv4", "floatv4": "doublev4"}
_PREFIXES: Final = frozenset("* & + - ~ ! ++ --".split())
_CLOSING: Final = {"(": ")", "[": "]", "{": "}"}

Edit = tuple[int, int, str]
"""The start and end of some text, and what replaces it."""


def rewritten(text: str) -> str:
    """All inline assembly becomes volatile, and a cast between the float vectors converts."""
    tokens = [token for token in _TOKEN.finditer(text) if token[0][0] != "#"]
    words = [*(token[0] for token in tokens), "", "", "", ""]
    parts, end = [], 0
    for start, stop, new in sorted(_edits(tokens, words)):
        parts += [text[end:start], new]
        end = stop
    return "".join([*parts, text[end:]])


def _edits(tokens: list[re.Match[str]], words: list[str]) -> Iterator[Edit]:
    for place, word in enumerate(words):
        if word == _OWN_ASSEMBLY:
            yield *tokens[place].span(), "__asm__"
        elif word in _ASSEMBLY:
            yield from _assembly(tokens, words, place)
        elif word in _OTHER_VECTOR and words[place - 1 : place + 2 : 2] == ["(", ")"]:
            before = words[place - 2]
            is_cast = not before.isidentifier() or before in ("return", "else", "do")
            if is_cast and (end := _operand_end(words, place + 2)):
                # A statement cannot be a constant, and a copy of the operand is not rewritten.
                other = _OTHER_VECTOR[word]
                copy = " ".join(words[place + 2 : end]).replace(_OWN_ASSEMBLY, "__asm__")
                if any(vector in copy for vector in _OTHER_VECTOR) or "{" in copy:
                    opening, closing = (
                        "({ __auto_type __cast = (",
                        f"); {_cast(word, other, '__cast')}; }})",
                    )
                else:
                    opening, closing = _cast(word, other, copy, last="\0").split("\0")
                yield tokens[place + 1].end(), tokens[place + 1].end(), opening
                yield tokens[end - 1].end(), tokens[end - 1].end(), closing


def _cast(wanted: str, other: str, operand: str, last: str = "") -> str:
    as_other = f"_Generic(({operand}), {other}: ({operand}), default: ({other})0)"
    converted = f"__builtin_convertvector({as_other}, {wanted})"
    return f"_Generic(({operand}), {other}: {converted}, default: ({last or operand}))"


def _assembly(tokens: list[re.Match[str]], words: list[str], keyword: int) -> Iterator[Edit]:
    opening = keyword + 1 if words[keyword + 1] == "(" else keyword + 2
    if words[opening] != "(":
        return
    inside = range(opening, _group_end(words, opening))
    if opening == keyword + 1 and any(words[place] == ":" for place in inside):
        yield *tokens[keyword].span(), "__asm__ __volatile__"
    for place in inside:  # The target spells a clobbered register so.
        if named := re.fullmatch(r'"\$(\d+)"', words[place]):
            yield *tokens[place].span(), f'"$r{named[1]}"'


def _group_end(words: list[str], opening: int) -> int:
    depth = 0
    for place in range(opening, len(words)):
        depth += (words[place] in _CLOSING) - (words[place] in _CLOSING.values())
        if not depth:
            return place + 1
    return opening + 1


def _operand_end(words: list[str], start: int) -> int:
    """Where the operand of a cast ends, or 0 if none starts here."""
    while words[start] in _PREFIXES:
        start += 1
    if words[start] == "(":
        end = _group_end(words, start)
        is_type = words[end - 2] == "*" or words[start + 1] in _OTHER_VECTOR
        if words[end] == "{":
            end = _group_end(words, end)
        elif is_type or re.match(r"[\w$]", words[end]):
            return _operand_end(words, end)
    elif re.match(r"[\w$.]", words[start]) and not words[start].startswith("__attribute"):
        end = start + 1
        if re.fullmatch(r"[\d.]+[eE]", words[start]):  # As in 1e-3.
            end += 2
    else:
        return 0
    while words[end] in ("(", "[", "->", "++", "--") or words[end].startswith("."):
        end = (
            _group_end(words, end) if words[end] in "([" else end + 1 + (words[end] in ("->", "."))
        )
    return end
