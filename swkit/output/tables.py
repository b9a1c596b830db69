"""One table, as terminal text, HTML, Markdown, LaTeX or CSV. Text stays text in all of them."""

import csv
import html
import io
import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Final, Literal

from rich.console import Group, RenderableType
from rich.text import Text

from swkit.output.printing import printable
from swkit.output.terminal import plain_table

Cell = str | int | float | None
Format = Literal["md", "csv", "latex"]

# A float cannot break across pages, and what does not fit is lost.
_MAX_LATEX_ROWS: Final = 25
# In digits of a table's type: a line of A4 with margins of 2 cm, and the space between columns.
_LATEX_LINE: Final = 112
_LATEX_GAP: Final = 1.5
_LATEX_NARROWEST: Final = 8
# A word too long for a line of a phone, such as a path, may break where its parts join.
_LONG_WORD: Final = re.compile(r"\S{41,}")
_JOINT: Final = re.compile(r"(?<=[/_.,])(?=[^\W\d])")
_LATEX: Final = {char: f"\\{char}" for char in "&%$#_{}"} | {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "[": "{[}",
    "*": "{*}",
    "`": r"\textasciigrave{}",
    "µ": r"$\mu$",
}


@dataclass(frozen=True)
class Column:
    """The heading of a column, and how its cells are printed."""

    name: str
    number_format: str | None = None
    """As in an f-string. A column without one is text. CSV keeps every digit regardless."""
    width: float | None = None
    """As a share of the page, within which long text wraps. LaTeX heeds only the last column's."""
    is_code: bool = False
    """If so, a page shows its cells in type of fixed width."""

    def show(self, cell: Cell) -> str:
        """A cell as text. None, NaN and infinity are empty."""
        if cell is None or (isinstance(cell, float) and not math.isfinite(cell)):
            return ""
        if isinstance(cell, bool):
            return str(cell).lower()
        return cell if isinstance(cell, str) else format(cell, self.number_format or ",.12g")


@dataclass(frozen=True)
class Table:
    """A titled table, with a cell in each of `rows` for each of `columns`."""

    title: str
    columns: Sequence[Column]
    rows: Sequence[Sequence[Cell]]

    def __rich__(self) -> RenderableType:
        numbers = [place for place, column in enumerate(self.columns) if column.number_format]
        table = plain_table(*("" for _ in self.columns), numbers=numbers)
        header, *rows = self._texts()
        for column, name in zip(table.columns, header, strict=True):
            column.header = Text(name)
        for row in rows:
            table.add_row(*map(Text, row))
        return Group(Text(self.title, style="bold"), table)

    def to(self, form: Format) -> str:
        """The table as "md", "csv" or "latex"."""
        return {"md": self.to_markdown, "csv": self.to_csv, "latex": self.to_latex}[form]()

    def to_html(self) -> str:
        """A `<table>` element, with the title as its caption.

        Each cell has its heading in `data-label`, for a style sheet that folds the rows.
        """

        def line(tag: str, row: Sequence[str]) -> str:
            cells = (_html_cell(tag, *each) for each in zip(self.columns, row, strict=True))
            return f"<tr>{''.join(cells)}</tr>"

        header, *rows = self._texts()
        body = "\n".join(line("td", row) for row in rows)
        caption = f"<caption>{html_text(self.title)}</caption>"
        return (
            f"<table>{caption}\n<thead>{line('th', header)}</thead>\n<tbody>{body}</tbody></table>"
        )

    def to_markdown(self) -> str:
        """The title in bold, and then a pipe table."""
        header, *rows = ([markdown_text(text) for text in row] for row in self._texts())
        rule = ["--:" if column.number_format else "---" for column in self.columns]
        lines = (f"| {' | '.join(row)} |" for row in (header, rule, *rows))
        return f"**{markdown_text(self.title)}**\n\n" + "\n".join(lines) + "\n"

    def to_latex(self) -> str:
        """A `table` environment, or several if the rows would not fit a page."""
        sides, cells = _latex_layout(self.columns, self._texts())
        header, *rows = (" & ".join(row) + r" \\" for row in cells)
        lines = []
        for first in range(0, max(1, len(rows)), _MAX_LATEX_ROWS):
            lines += [
                r"\begin{table}[htbp]\centering\footnotesize\setlength{\tabcolsep}{3pt}",
                rf"\caption{{{latex_text(self.title)}{' (continued)' if first else ''}}}",
                rf"\begin{{tabular}}{{{''.join(sides)}}}\hline",
                header + r"\hline",
                *rows[first : first + _MAX_LATEX_ROWS],
                r"\hline\end{tabular}\end{table}",
            ]
        return "\n".join(lines) + "\n"

    def to_csv(self) -> str:
        """The headings and the rows, with every digit and no title.

        Text that a spreadsheet would run as a formula gains a leading apostrophe.
        """
        rows = [[column.name for column in self.columns], *self.rows]
        text = io.StringIO()
        csv.writer(text, lineterminator="\n").writerows(map(_csv_cell, row) for row in rows)
        return text.getvalue()

    def _texts(self) -> list[list[str]]:
        shown = (map(Column.show, self.columns, row) for row in self.rows)
        return [[column.name for column in self.columns], *map(list, shown)]


def html_text(text: str) -> str:
    """The text, escaped for the content of an element. A very long word gains places to break."""
    return _LONG_WORD.sub(lambda word: _JOINT.sub("<wbr>", word[0]), html.escape(text))


def markdown_text(text: str) -> str:
    """The text on one line, escaped so that Markdown shows it as it is."""
    # An underscore within a word is plain already, and settings are full of them.
    return re.sub(r"[\\`*\[\]<>|&~$]|\b_|_\b", r"\\\g<0>", " ".join(text.split()))


def latex_text(text: str) -> str:
    """The text on one line, escaped so that LaTeX shows it as it is."""
    escaped = "".join(_LATEX.get(char, char) for char in printable(" ".join(text.split())))
    return re.sub("-(?=-)", "-{}", escaped)  # TeX would join them into a dash.


def _latex_layout(
    columns: Sequence[Column], texts: list[list[str]]
) -> tuple[list[str], list[list[str]]]:
    """The column types of a `tabular`, and its cells, headings first.

    If it would be wider than the page, the headings of numbers are stacked and the longest texts
    wrap. Scaling it would need a package.
    """
    sides = ["r" if column.number_format else "l" for column in columns]
    cells = [list(map(latex_text, row)) for row in texts]
    widths: list[float] = [max(map(len, column)) for column in zip(*texts, strict=True)]
    shares = {}
    if share := columns[-1].width:
        shares[len(columns) - 1], widths[-1] = share, share * _LATEX_LINE
    room = _LATEX_LINE - _LATEX_GAP * len(columns)
    if sum(widths) > room:
        for place in (place for place, side in enumerate(sides) if side == "r"):
            words = texts[0][place].split()
            if len(words) > 1:
                cells[0][place] = r"\shortstack[r]{" + r"\\".join(map(latex_text, words)) + "}"
            room -= max(map(len, [*words, *(row[place] for row in texts[1:])]), default=0)
        of_text = sorted((widths[place], place) for place, side in enumerate(sides) if side == "l")
        for done, (width, place) in enumerate(of_text):
            fair = max(room / (len(of_text) - done), _LATEX_NARROWEST)
            if width > fair:
                shares[place] = round(fair / _LATEX_LINE, 3)
            room -= min(width, fair)
    for place, share in shares.items():
        sides[place] = rf"p{{{share}\linewidth}}"
        for row, text in zip(cells, texts, strict=True):
            words = text[place].split()
            row[place] = " ".join(_latex_word(word, share * _LATEX_LINE) for word in words)
    return sides, cells


def _latex_word(word: str, width: float) -> str:
    parts = _JOINT.split(word) if len(word) > width else [word]
    return r"\allowbreak{}".join(map(latex_text, parts))


def _html_cell(tag: str, column: Column, text: str) -> str:
    label = f' data-label="{html.escape(column.name)}"' if tag == "td" else ""
    return f'<{tag} style="{_style(column, tag)}"{label}>{html_text(text)}</{tag}>'


def _style(column: Column, tag: str) -> str:
    font = ";font:0.92em/1.55 monospace" if column.is_code and tag == "td" else ""
    width = f";width:{column.width:.0%}" if column.width else ""
    return f"text-align:{'right' if column.number_format else 'left'}{width}{font}"


def _csv_cell(cell: Cell) -> Cell:
    """A spreadsheet would run text that starts like a formula."""
    is_formula = isinstance(cell, str) and cell.lstrip().startswith(("=", "+", "-", "@"))
    return f"'{cell}" if is_formula else cell
