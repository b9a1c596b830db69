"""TOML as people type it: dotted keys that know their lines, and errors that give the fix."""

import re
import tomllib
import unicodedata
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Final

from swsim.support.errors import InputError, shortened
from swsim.support.files import read_text
from swsim.support.formats import Format
from swsim.support.limits import MOST_NESTING

_STRING: Final = (
    r'"""(?:[^\\]|\\.)*?"{3,5}' r"|'''.*?'{3,5}" r'|"(?:[^"\\\n]|\\[^\n])*+"?' r"|'[^'\n]*'?"
)
_TOKEN: Final = re.compile(rf"{_STRING}|#[^\n]*|[\w-]+|[][{{}}=.\n]", re.DOTALL)
# In "data\new.csv", TOML would read a line break and say nothing.
_PATH_IN_DOUBLE_QUOTES: Final = re.compile(r'"(?:[^"\\]|\\[^btnfr])*+\\[btnfr]')
_BACKSLASH_FIX: Final = (
    "in double quotes, a backslash starts an escape. Write a path with /, or in single quotes."
)
_POSITION: Final = re.compile(r"(.*?)(?: \(at (?:line (\d+), column (\d+)|end of document)\))?")


@dataclass(frozen=True)
class Origin:
    """Where a value was written."""

    file: Path
    line: int

    def __str__(self) -> str:
        return f"{self.file}, line {self.line}"


class _BadLine(ValueError):
    def __init__(self, line: int, cause: str) -> None:
        super().__init__(cause)
        self.line = line


def read_toml(path: Path, file_format: Format) -> tuple[dict[str, Any], dict[str, Origin]]:
    """The values by dotted key, and where each stands. A hyphen in a key reads as `_`."""
    if not (text := read_text(path)).strip():
        raise InputError(f"{path} is empty. Has it been saved?")
    try:
        table, lines = _parse(text)
    except _BadLine as error:
        raise InputError(f"{Origin(path, error.line)}: {error}") from None
    values: dict[str, Any] = {}
    origins: dict[str, Origin] = {}
    for parts, value in _leaves(table):
        # What is inside an inline table has the line of that table.
        line = max(lines.get(parts[:length], 1) for length in range(1, len(parts) + 1))
        key, origin = ".".join(parts).replace("-", "_"), Origin(path, line)
        if key in values:
            raise InputError(f"{origin}: {key} is set on line {origins[key].line} too. Keep one.")
        values[key], origins[key] = value, origin
    values = file_format.upgrade(values, origins.get("format_version"))
    del values["format_version"]
    # A key that an upgrade made stands on no line of its own.
    return values, {key: origins.get(key, Origin(path, 1)) for key in values}


def parse_toml_value(text: str) -> Any:
    """One list or quoted text. Raises ValueError if it is neither."""
    return _parse(f"value = {text}")[0]["value"]


def _leaves(
    table: Mapping[str, Any], above: tuple[str, ...] = ()
) -> Iterator[tuple[tuple[str, ...], Any]]:
    for key, value in table.items():
        if isinstance(value, Mapping):
            yield from _leaves(value, (*above, key))
        else:
            yield (*above, key), value


def _parse(typed: str) -> tuple[dict[str, Any], dict[tuple[str, ...], int]]:
    scanner = _Scanner()
    text = _TOKEN.sub(scanner.visit, typed)
    try:
        return tomllib.loads(text), scanner.lines
    except ValueError as error:
        raise _explained(str(error), text, scanner.statement_line) from None


class _Scanner:
    """Does what tomllib does not: notes each key's line, bounds nesting, and reads `True`."""

    def __init__(self) -> None:
        self.lines: dict[tuple[str, ...], int] = {}
        self.statement_line = 1
        """Where the latest key or heading began."""
        self._line, self._depth, self._dots, self._is_in_value = 1, 0, 0, False
        self._section: tuple[str, ...] = ()
        self._words: list[str] = []

    def visit(self, match: re.Match[str]) -> str:
        token = match[0]
        self._depth += (token in ("[", "{")) - (token in ("]", "}"))
        if max(self._depth, self._dots + 1) > MOST_NESTING:
            raise _BadLine(self._line, f"this nests too deeply: the limit is {MOST_NESTING} levels")
        if _PATH_IN_DOUBLE_QUOTES.match(token):
            raise _BadLine(self._line, _BACKSLASH_FIX)
        if token == "\n":
            if self._depth <= 0:
                self._depth, self._dots, self._is_in_value, self._words = 0, 0, False, []
        elif self._is_in_value:
            token = token.lower() if token.lower() in ("true", "false") else token
        elif not token.startswith("#"):
            self._visit_key(token)
        self._line += token.count("\n")
        return token

    def _visit_key(self, token: str) -> None:
        self.statement_line = self._line
        if token == "=":
            self._is_in_value = True
            self._note((*self._section, *self._words))
        elif token == "]":
            self._section = tuple(self._words)
            self._note(self._section)
        elif token == ".":
            self._dots += 1
        elif token != "[":
            self._words.append(token.strip("\"'"))

    def _note(self, parts: tuple[str, ...]) -> None:
        for length in range(1, len(parts) + 1):
            self.lines.setdefault(parts[:length], self._line)


def _explained(message: str, text: str, last_statement_line: int) -> _BadLine:
    """tomllib gives its position only in its message."""
    position = _POSITION.fullmatch(message.partition("\n")[0])
    assert position
    reason, line = position[1], int(position[2] or last_statement_line)
    typed = text.split("\n")[line - 1]
    culprit = typed[int(position[3]) - 1 :][:1] if position[3] else ""
    key, equals, value = (part.strip() for part in typed.partition("#")[0].partition("="))
    value = shortened(value)
    if reason.startswith(("Cannot overwrite", "Cannot declare", "Cannot redefine")):
        fix = "this is set further up too. Keep one."
    elif '"' in value and "\\" in value:
        fix = _BACKSLASH_FIX
    elif not culprit.isascii() and not culprit.isalnum():
        fix = f"retype the {unicodedata.name(culprit, 'character').lower()} in plain ASCII."
    elif not equals and not key.startswith(("[", "]")) and reason.startswith("Expected '='"):
        fix = "write each setting as key = value, and start a comment with #."
    elif equals and not value:
        fix = "the value is missing."
    elif re.fullmatch(r"[+-]?\d[\d.,' ]*", value):
        fix = "write a number as in 0.5, 1000 or 1_000, with no comma and no leading zero."
    elif value and not re.search(r"""[][{}"'=]""", value) and reason != "Invalid statement":
        quote = "'" if "\\" in value else '"'
        fix = f"text, or a number with a unit, needs quotes: {key} = {quote}{value}{quote}"
    else:
        fix = f"{reason[:1].lower()}{reason[1:]}."
    return _BadLine(line, f"`{shortened(typed.strip())}` is not valid TOML: {fix}")
