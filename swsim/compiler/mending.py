"""What the vendor's C allows and only types can tell, mended where clang complains of it.

Clang sees the text without its line markers here, so that a complaint's line and column are those
of the text. It counts bytes, so the text is held with one character for each. No line moves.
"""

import re
from bisect import bisect_right
from collections.abc import Iterator
from itertools import accumulate
from typing import Final, NamedTuple

from swsim.compiler import clang
from swsim.compiler.dialect import TOKEN, Edit, edited
from swsim.isa.linker import SLAVE_PREFIX
from swsim.isa.source import CompileError

_MAX_ROUNDS: Final = 16
"""One complaint hides those about the expression around it, so each level takes a round."""
_MARKER: Final = re.compile(r"^# \d+ .*", re.MULTILINE)
_COMPLAINT: Final = re.compile(r"^<stdin>:(\d+):(\d+):(\S*) (error|note): (.*)", re.MULTILINE)
_TYPE: Final = re.compile(r"'([^']*)'(?: \(aka '([^']*)'\))?(?: \(vector of [^)]*\))?")
_QUALIFIER: Final = re.compile(r"\b(const|volatile) ")
_SCALAR: Final = re.compile(r"((un)?signed|char|short|int|long|float|double| )+")
_FLOAT_VECTORS: Final = {"floatv4", "doublev4"}
_INTEGER_VECTORS: Final = {"intv8", "uintv8", "int256", "uint256"}
_COMPOUND_ASSIGNMENT: Final = re.compile(r"[-+*/]=")
_OUTPUT: Final = re.compile(r'"[=+]&?r"\s*\(')
_EXTERN: Final = re.compile(r"\bextern\b[^;]*\Z")
_UNKNOWN: Final = re.compile(r"(?:unknown type name|use of undeclared identifier) '(\w+)'")
_GLIBC_TYPES: Final = {
    **{f"__{x}int{n}_t": f"__{x.upper()}INT{n}_TYPE__" for x in ("", "u") for n in (8, 16, 32, 64)},
    **dict.fromkeys(("__intptr_t", "__ssize_t", "__off_t", "__time_t", "__suseconds_t"), "long"),
}
"""The chip's C library has these, and that of our headers does not."""
_VOID: Final = re.compile(r"\bvoid\s+$")
_PLAINER: Final = {
    "function definition is not allowed here": "a nested function is not supported",
    "unknown type name '(template|class|namespace|using)'": r"C++ is not supported (`\1`)",
    "(?i)unknown type name '(subroutine|program|module)'": r"Fortran is not supported (`\1`)",
}


class _Complaint(NamedTuple):
    at: int
    spans: list[tuple[int, int]]
    words: str
    is_note: bool


def intermediate(text: str, options: clang.Options) -> str:
    """The optimised IR of preprocessed C. Raises `CompileError` for what cannot be mended."""
    try:
        return clang.intermediate(text, options)
    except CompileError:
        for _ in range(_MAX_ROUNDS):
            before, text = text, _Mender(text, options).mended()
            if text == before:
                break
    try:
        return clang.intermediate(text, options)
    except CompileError as error:
        message = str(error)
        for clangs, ours in _PLAINER.items():
            message = re.sub(clangs, ours, message)
        raise CompileError(message) from None


class _Mender:
    def __init__(self, text: str, options: clang.Options) -> None:
        self._text = text.encode(errors="surrogateescape").decode("latin-1")
        self._markers = list(_MARKER.finditer(self._text))
        self._lines = [0, *accumulate(len(line) + 1 for line in self._text.split("\n"))]
        found = _COMPLAINT.findall(clang.complaints(_MARKER.sub("", text), options))
        self._complaints = [self._read(*each) for each in found]

    def mended(self) -> str:
        edits: set[Edit] = set()
        for place, complaint in enumerate(self._complaints):
            if complaint.words.endswith("cannot store value into a register"):
                edits.update(self._packet(complaint.at))
            elif unknown := _UNKNOWN.match(complaint.words):
                is_spawned = self._text.endswith("(void *)", 0, complaint.at)
                edits.update(_declaring(unknown[1], complaint.at, is_spawned))
            elif not complaint.is_note:
                edits.update(self._conversion(complaint))
            elif complaint.words.startswith("previous"):
                edits.update(self._conflict(self._complaints[place - 1], complaint))
        return edited(self._text, edits).encode("latin-1").decode(errors="surrogateescape")

    def _read(self, line: str, column: str, spans: str, kind: str, words: str) -> _Complaint:
        places = [(line, column), *re.findall(r"(\d+):(\d+)", spans)]
        at, *ends = (self._lines[int(row) - 1] + int(column) - 1 for row, column in places)
        return _Complaint(at, list(zip(ends[::2], ends[1::2], strict=True)), words, kind == "note")

    def _conversion(self, complaint: _Complaint) -> Iterator[Edit]:
        """Vectors convert among themselves and to scalars, with a cast or without."""
        words, spans = complaint.words, complaint.spans
        types = [_QUALIFIER.sub("", known or own) for own, known in _TYPE.findall(words)]
        if len(types) != 2 or not spans:
            return
        start, end = spans[-1]
        if words.startswith(("assigning to", "initializing")):
            wanted, given = types
        elif words.startswith(("passing", "returning")):
            given, wanted = types
        elif words.startswith("invalid conversion between"):
            wanted, given = types if "between ext-vector" in words else types[::-1]
            start = self._past_parentheses(start)
        elif words.startswith("cannot convert between vector") and set(types) == _FLOAT_VECTORS:
            wanted, given = types
            if wanted == "floatv4" and not _COMPOUND_ASSIGNMENT.match(self._text, complaint.at):
                (given, wanted), (start, end) = types, spans[0]
        else:
            return
        # The caller of sqrt(v) means all the lanes.
        if words.startswith("passing") and _SCALAR.fullmatch(wanted):
            return
        if around := _converting(given, wanted):
            yield start, start, around[0]
            yield end, end, around[1]

    def _packet(self, at: int) -> Iterator[Edit]:
        """A structure or a union, as an output of inline assembly, is a vector of its size."""
        for output in [*_OUTPUT.finditer(self._text, 0, at)][-1:]:
            start, end = output.end() - 1, self._past_parentheses(output.end() - 1)
            size = f"sizeof{' '.join(self._text[start:end].split())}"
            yield start, start, f"(*(long __attribute__((vector_size({size}))) *)&"
            yield end, end, ")"

    def _past_parentheses(self, opening: int) -> int:
        depth = 0
        for token in TOKEN.finditer(self._text, opening):
            depth += (token[0] == "(") - (token[0] == ")")
            if not depth:
                return token.end()
        return opening

    def _conflict(self, error: _Complaint, earlier: _Complaint) -> Iterator[Edit]:
        """Of two declarations of a name, that which the program did not write gives way."""
        token = TOKEN.match(self._text, error.at)
        if not (token and token[0].isidentifier()):
            return
        name = token[0]
        uses = (each.span() for each in TOKEN.finditer(self._text) if each[0] == name)
        if "implicit" in earlier.words:
            if error.words.startswith("conflicting") and _VOID.search(self._text, 0, error.at):
                yield 0, 0, f'void __early_{name}() __asm__("{name}");\n'
                early = (use for use in uses if earlier.at <= use[0] < error.at)
                calls = (use for use in early if self._text[use[1] :].lstrip().startswith("("))
                yield from ((*call, f"__early_{name}") for call in calls)
        elif "thread-local declaration" in error.words:
            # The vendor's __thread_local only chooses a section, so a declaration may omit it.
            plain = error if error.words.startswith("non-") else earlier
            if keyword := _EXTERN.search(self._text, 0, plain.at):
                yield keyword.start(), keyword.start() + len("extern"), f"extern {clang.IN_LDM}"
        elif self._is_system(error.at) != self._is_system(earlier.at):
            # Our headers declare more names than the vendor's do.
            yield from ((*use, f"__system_{name}") for use in uses if self._is_system(use[0]))

    def _is_system(self, at: int) -> bool:
        place = bisect_right(self._markers, at, key=lambda marker: marker.start())
        return place > 0 and "3" in self._markers[place - 1][0].rpartition('"')[2]


def _declaring(name: str, at: int, is_spawned: bool) -> Iterator[Edit]:
    """A type of the chip's C library, or a kernel that is spawned without a declaration."""
    if name in _GLIBC_TYPES:
        yield 0, 0, f"typedef {_GLIBC_TYPES[name]} {name};\n"
    elif name.startswith(SLAVE_PREFIX) and is_spawned:
        yield 0, 0, f'void __undeclared_{name}() __asm__("{name}");\n'
        yield at, at, "__undeclared_"


def _converting(given: str, wanted: str) -> tuple[str, str] | None:
    """What goes before and after an expression."""
    if {given, wanted} == _FLOAT_VECTORS:
        return " __builtin_convertvector((", f"), {wanted})"
    if {given, wanted} <= _INTEGER_VECTORS:
        return f" ({wanted})(", ")"
    if given in _FLOAT_VECTORS | _INTEGER_VECTORS and _SCALAR.fullmatch(wanted):
        return " (", ")[0]"
    return None
