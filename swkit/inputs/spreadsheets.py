"""CSV files as people and spreadsheets save them. What could mean two things is refused."""

import csv
import io
import math
import re
import warnings
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from pathlib import Path

from swkit.errors import InputError, shortened
from swkit.inputs.units import counted, plain_signs
from swkit.storage.files import read_text

Columns = Mapping[str, Sequence[str]]
"""Each column's name, with the other headings that it may have."""

_DELIMITERS = ",;\t|"
_MAX_TITLE_LINES = 100
_MIN_LIKENESS_OF_MISSPELLING = 0.8
_NUMBER = re.compile(r"[+-]?(?:\d+([.,])?\d*|([.,])\d+)(?:[eE][+-]?\d+)?")
_MAYBE_THOUSANDS = re.compile(r"[+-]?[1-9]\d{0,2}[.,]\d{3}")
_COMMENT = re.compile(r"#+(\s|$)")  # but not a spreadsheet's #N/A
_MARK_NAMES = {".": "point", ",": "comma"}


@dataclass(frozen=True)
class Sheet:
    """The wanted columns of a file. Rows count from 0, and blank ones are left out."""

    path: Path
    delimiter: str
    lines: Sequence[int]
    """Where each row starts in the file."""
    cells: Mapping[str, Sequence[str]]
    """By column. An optional column that the file lacks, or leaves empty, is absent."""

    def error(self, row: int, cause: str) -> InputError:
        """An error that names the file and the line of `row`, for the caller to raise."""
        return InputError(f"{self.path}, line {self.lines[row]}: {cause}")

    def numbers(self, *columns: str) -> list[list[float]]:
        """The finite numbers of each column. Ask for all at once: they share a decimal mark."""
        marks = self._decimal_marks(columns)
        if len(marks) > 1:
            (_, first), (mark, second) = sorted(marks.items(), key=lambda pair: pair[1])
            raise self.error(
                second,
                f"a decimal {_MARK_NAMES[mark]}, but line {self.lines[first]} has the other "
                "mark. Use one throughout.",
            )
        decimal_mark = next(iter(marks), "." if self.delimiter == "," else None)
        return [
            [self._number(row, column, decimal_mark) for row in range(len(self.lines))]
            for column in columns
        ]

    def _decimal_marks(self, columns: Sequence[str]) -> dict[str, int]:
        """Each mark that cannot be a thousands separator, with the first row that shows it."""
        marks: dict[str, int] = {}
        for row in range(len(self.lines)):
            for column in columns:
                text = plain_signs(self.cells[column][row])
                if (mark := _mark_of(text)) and not _MAYBE_THOUSANDS.fullmatch(text):
                    marks.setdefault(mark, row)
        return marks

    def _number(self, row: int, column: str, decimal_mark: str | None) -> float:
        typed = self.cells[column][row]
        text = plain_signs(typed)
        if not text:
            raise self.error(row, f"{column} is empty. Fill it in, or delete the row.")
        if not _NUMBER.fullmatch(text) or math.isinf(number := float(text.replace(",", "."))):
            raise self.error(
                row,
                f"{column} is {typed!r}. Write a finite number, with no unit and no "
                "thousands separator.",
            )
        if (mark := _mark_of(text)) and mark != decimal_mark:
            whole = text.replace(mark, "")
            raise self.error(
                row,
                f"{column} is {typed!r}, which could mean {whole} or {number:g}. Write {whole}, "
                f"or {text.replace(mark, decimal_mark or mark)}0.",
            )
        return number


def read_sheet(path: Path, required: Columns, optional: Columns | None = None) -> Sheet:
    """Find the columns by their headings, in any order and case.

    Other columns that hold data are named in a warning, or refused if they seem misspelt.
    Lines above the header are a title. A row that starts with # and a space is a comment.
    """
    lines = io.StringIO(read_text(path)).readlines()
    header_line, delimiter, headings = _find_header(path, lines, required)
    rows = dict(_rows(path, lines, header_line, delimiter, len(headings)))
    header, places = f"{path}, line {header_line}", {}
    if not rows:
        raise InputError(f"{header}: there are no rows below this header")
    columns = list(zip(*rows.values(), strict=True))
    for name, others in {**required, **(optional or {})}.items():
        found = _places_of(headings, name, others)
        if name not in required:
            found = [place for place in found if any(columns[place])]
        if len(found) > 1:
            twins = " and ".join(repr(headings[place]) for place in found)
            raise InputError(f"{header}: {twins} could each be the column {name}. Keep one.")
        if found:
            places[name] = found[0]
    unread = [
        (heading or f"column {place + 1}", cells)
        for place, (heading, cells) in enumerate(zip(headings, columns, strict=True))
        if place not in places.values() and any(cells)
    ]
    if unread:
        _account_for(unread, header, absent=[name for name in optional or {} if name not in places])
    cells = {name: list(columns[place]) for name, place in places.items()}
    return Sheet(path, delimiter, list(rows), cells)


def _account_for(
    unread: Sequence[tuple[str, Sequence[str]]], header: str, absent: Sequence[str]
) -> None:
    """`unread` has headings with their cells, and `absent` the optional columns not found."""
    for heading, cells in unread:
        meant = get_close_matches(_letters(heading), absent, 1, _MIN_LIKENESS_OF_MISSPELLING)
        if meant and any(_NUMBER.fullmatch(plain_signs(cell)) for cell in cells):
            raise InputError(
                f"{header}: is {heading!r} the column {meant[0]}? If so, head it {meant[0]}. "
                "If not, give it a heading less like that."
            )
    named = shortened(", ".join(repr(heading) for heading, _ in unread))
    hints = "".join(f" If one is the column {name}, head it so." for name in absent)
    warnings.warn(
        f"{header}: ignoring {counted(len(unread), 'column')}: {named}.{hints}", stacklevel=3
    )


def _find_header(path: Path, lines: Sequence[str], required: Columns) -> tuple[int, str, list[str]]:
    """The first line that names every required column: its number, delimiter and headings."""
    fewest_missing, nearest_line = list(required), 0
    for number, line in enumerate(lines[: _MAX_TITLE_LINES + 1], start=1):
        for delimiter in sorted(_DELIMITERS, key=line.count, reverse=True):
            # Line by line, so that a stray quote in a title cannot swallow the header.
            clipped = [line[: csv.field_size_limit()]]
            cells = next(csv.reader(clipped, delimiter=delimiter, skipinitialspace=True), [])
            headings = _without_empty_end(cells)
            missing = [name for name in required if not _places_of(headings, name, required[name])]
            if not missing:
                return number, delimiter, headings
            if len(missing) < len(fewest_missing):
                fewest_missing, nearest_line = missing, number
    if nearest_line:
        name = fewest_missing[0]
        raise InputError(
            f"{path}, line {nearest_line}: the header has no column {name}. "
            f"Head one {' or '.join([name, *required[name]])}."
        )
    raise InputError(
        f"{path}: found no header. Start with the line {','.join(required)}, and separate "
        "the columns by commas, semicolons or tabs."
    )


def _rows(
    path: Path, lines: Sequence[str], header_line: int, delimiter: str, width: int
) -> Iterator[tuple[int, list[str]]]:
    """Each row that holds data, as wide as the header, after the number of its line."""
    below = lines[header_line:]
    reader = csv.reader(below, delimiter=delimiter, skipinitialspace=True, strict=True)
    line = header_line + 1
    try:
        for raw_cells in reader:
            cells = _without_empty_end(raw_cells)
            if cells and not _COMMENT.match(cells[0]):
                if len(cells) > width:
                    fix = " With decimal commas, separate the columns by semicolons."
                    raise InputError(
                        f"{path}, line {line}: {len(cells)} cells, but the header has {width}."
                        + (fix if delimiter == "," else "")
                    )
                yield line, cells + [""] * (width - len(cells))
            line = header_line + reader.line_num + 1
    except csv.Error as error:
        raise InputError(f"{path}, line {line}: check the quotes in this row: {error}") from None


def _without_empty_end(raw_cells: Sequence[str]) -> list[str]:
    cells = [cell.strip() for cell in raw_cells]
    while cells and not cells[-1]:
        cells.pop()
    return cells


def _places_of(headings: Sequence[str], name: str, others: Sequence[str]) -> list[int]:
    wanted = set(map(_letters, [name, *others]))
    return [place for place, heading in enumerate(headings) if _letters(heading) in wanted]


def _letters(heading: str) -> str:
    """So that "Angle (deg)" is angle_deg. A percent sign changes the meaning, and stays."""
    return re.sub(r"[^\w%]|_", "", heading.casefold())


def _mark_of(text: str) -> str | None:
    number = _NUMBER.fullmatch(text)
    return number[1] or number[2] if number else None
