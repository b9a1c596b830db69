"""TOML as people type it: dotted keys that know their lines, and errors that give the fix."""

import re
import tomllib
import unicodedata
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from itertools import accumulate
from pathlib import Path
from typing import Any, Final

from swkit.errors import InputError, shortened
from swkit.inputs.units import as_typed
from swkit.limits import MAX_NESTING
from swkit.storage.files import read_text
from swkit.storage.formats import Format

_STRING_OR_COMMENT: Final = re.compile(
    r'(?s)"""(?:[^\\]|\\.)*?"{3,5}'
    r"|'''.*?'{3,5}"
    r'|"(?:[^"\\\n]|\\[^\n])*+"?'
    r"|'[^'\n]*'?|#[^\n]*"
)
_ANY_CASE: Final = re.compile(rf"{_STRING_OR_COMMENT.pattern}|\b((?ai:true|false))\b")
_HEADING_OR_KEY: Final = re.compile(r"\s*+(\[*+)([^]=]++)[]=]")
_KEY_PART: Final = re.compile(r"[^.]+")
_LONG_KEY: Final = re.compile(rf"(?:\.[^.,=]*+){{{MAX_NESTING}}}")
_POSITION: Final = re.compile(r"(.*?)(?: \(at (?:line (\d+), column (\d+)|end of document)\))?")


@dataclass(frozen=True)
class Origin:
    """Where a value was written."""

    file: Path
    line: int

    def __str__(self) -> str:
        return f"{self.file}, line {self.line}"


OriginOf = Callable[..., Origin]
"""Takes the parts of a dotted key."""


class _BadLine(ValueError):
    def __init__(self, line: int, cause: str) -> None:
        super().__init__(cause)
        self.line = line


def read_toml(path: Path, file_format: Format) -> tuple[dict[str, Any], dict[str, Origin]]:
    """The values by dotted key, and where each stands. A hyphen in a key reads as `_`."""
    table, origin_of = _read(path)
    values: dict[str, Any] = {}
    origins: dict[str, Origin] = {}
    for parts, value in _leaves(table):
        key, origin = ".".join(parts).replace("-", "_"), origin_of(*parts)
        if key in values:
            raise InputError(f"{origin}: {key} is set on line {origins[key].line} too. Keep one.")
        values[key], origins[key] = value, origin
    values = file_format.upgrade(values, origins.get("format_version"))
    del values["format_version"]
    # A key that an upgrade made stands on no line of its own.
    return values, {key: origins.get(key, Origin(path, 1)) for key in values}


def read_toml_table(path: Path, file_format: Format) -> tuple[dict[str, Any], OriginOf]:
    """The nested tables with their keys as typed, for a file in which keys are names."""
    table, origin_of = _read(path)
    table = file_format.upgrade(table, origin_of("format_version"))
    del table["format_version"]
    return table, origin_of


def _read(path: Path) -> tuple[dict[str, Any], OriginOf]:
    if not (text := read_text(path)).strip():
        raise InputError(f"{path} is empty. Has it been saved?")
    try:
        table, lines = _parse(text)
    except _BadLine as error:
        raise InputError(f"{Origin(path, error.line)}: {error}") from None

    def origin_of(*parts: str) -> Origin:
        keys = list(accumulate(parts, "{}.{}".format))
        # What is inside an inline table has the line of that table. A table that only dotted
        # names imply has that of the first of them.
        implying = (line for key, line in lines.items() if key.startswith(f"{keys[-1]}."))
        return Origin(path, max(lines.get(key, 0) for key in keys) or next(implying, 1))

    return table, origin_of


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


def _parse(typed: str) -> tuple[dict[str, Any], dict[str, int]]:
    """The table, and the first line of each key. `True` and `TRUE` read as `true`."""
    text = _ANY_CASE.sub(lambda match: match[0].lower() if match[1] else match[0], typed)
    keys = list(_keys(text))
    try:
        table = tomllib.loads(text, parse_float=lambda digits: as_typed(float(digits), digits))
    except ValueError as error:
        raise _explained(str(error), typed, keys[-1][1] if keys else 1) from None
    return table, dict(reversed(keys))


def _keys(text: str) -> Iterator[tuple[str, int]]:
    """Each dotted key or heading, with its line. tomllib has neither lines nor a nesting limit."""
    masked = _STRING_OR_COMMENT.sub(lambda match: re.sub(".", "_", match[0]), text)
    section, depth = "", 0
    for line, (typed, bare) in enumerate(zip(text.split("\n"), masked.split("\n"), strict=True), 1):
        if depth <= 0 and (start := _HEADING_OR_KEY.match(bare)):
            parts = (
                typed[slice(*part.span())] for part in _KEY_PART.finditer(bare, *start.span(2))
            )
            key = ".".join(part.strip().strip("\"'") for part in parts)
            section = f"{key}." if start[1] else section
            yield key if start[1] else section + key, line
        for bracket in re.finditer(r"[][{}]", bare):
            if (depth := depth + (1 if bracket[0] in "[{" else -1)) > MAX_NESTING:
                break
        if depth > MAX_NESTING or _LONG_KEY.search(bare):
            raise _BadLine(line, f"this nests too deeply: the limit is {MAX_NESTING} levels")


def _explained(message: str, text: str, last_statement_line: int) -> _BadLine:
    """tomllib gives its position only in its message."""
    position = _POSITION.fullmatch(message.partition("\n")[0])
    assert position
    reason, line = position[1], int(position[2] or last_statement_line)
    typed = text.split("\n")[line - 1]
    character = typed[int(position[3]) - 1 :][:1] if position[3] else ""
    key, equals, value = (part.strip() for part in typed.partition("#")[0].partition("="))
    value = shortened(value)
    if reason.startswith(("Cannot overwrite", "Cannot declare", "Cannot redefine")):
        fix = "this is set further up too. Keep one."
    elif '"' in value and "\\" in value:
        fix = "a backslash starts an escape. Write a path with /, or in single quotes."
    elif not character.isascii() and not character.isalnum():
        fix = f"retype the {unicodedata.name(character, 'character').lower()} in plain ASCII."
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
