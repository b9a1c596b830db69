"""A report, and the forms that it can take."""

import base64
import json
import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from typing import Final, Literal

from jinja2 import Environment, PackageLoader, StrictUndefined

from swkit.errors import InputError
from swkit.output.blocks import HeatMaps, Listing, ReportSection
from swkit.output.tables import Cell, Column, Format, Table, html_text, latex_text, markdown_text
from swkit.storage.files import StrPath, claim_folder, user_path, write_text
from swkit.storage.results import RESULT_FORMAT

_SUFFIXES: Final[dict[str, Format | Literal["html"]]] = {
    ".html": "html",
    ".md": "md",
    ".csv": "csv",
    ".tex": "latex",
}
# In a listing, TeX would join hyphens, curl quotes and drop spaces.
_LATEX_CODE: Final = {"-": "-{}", "'": r"\textquotesingle{}", " ": r"\ "}


@dataclass(frozen=True)
class Report:
    """What `swsim.report` and `hpga.report` give. A notebook displays it."""

    title: str
    findings: Sequence[str]
    """The headline and the bottleneck, in sentences."""
    command: str
    """What repeats the run."""
    machine_file: Listing | None = field(repr=False)
    """A file that the command needs, if the machine is not a built-in one."""
    _sections: Sequence[ReportSection] = field(repr=False)

    @property
    def tables(self) -> list[Table]:
        """Every table of the report in order, each with a `title`, `columns` and `rows`."""
        blocks = (block for section in self._sections for block in _without_figures(section))
        return [block for block in blocks if isinstance(block, Table)]

    def to(self, form: Format | Literal["html"]) -> str:
        """The report as "html", "md", "csv" or "latex". Only HTML has the figures.

        Raises `InputError` for any other form.
        """
        if form not in _SUFFIXES.values():
            raise InputError(f"no format {form!r}: choose from {', '.join(_SUFFIXES.values())}")
        if form == "html":
            return self._render("page.html")
        parts = [_heading(self.title, form, level=1)]
        parts += [_as_text(finding, form) for finding in self.findings]
        for section in self._sections:
            parts.append(_heading(section.title, form, level=2))
            parts += [_as_text(block, form) for block in _without_figures(section)]
        return "\n".join(parts)

    def save(self, path: StrPath) -> None:
        """Write the report to a file, replacing any that is there and creating its folder.

        The suffix picks the form: .html, .md, .csv or .tex. Raises `InputError` for another suffix
        or a folder that cannot be used, and `OSError` if the writing fails.
        """
        file = user_path(path)
        if file.suffix.lower() not in _SUFFIXES:
            raise InputError(f"cannot save {file}: end its name with one of {', '.join(_SUFFIXES)}")
        claim_folder(file.parent, [], overwrite=True)
        write_text(file, self.to(_SUFFIXES[file.suffix.lower()]))

    def to_json(self) -> str:
        """The title, findings, command, machine file and tables, as indented JSON."""
        tables = [
            {
                "title": table.title,
                "columns": [column.name for column in table.columns],
                "rows": [list(map(_finite, row)) for row in table.rows],
            }
            for table in self.tables
        ]
        content = {
            "format_version": RESULT_FORMAT.version,
            "title": self.title,
            "findings": self.findings,
            "command": self.command,
            "machine_file": self.machine_file and vars(self.machine_file),
            "tables": tables,
        }
        return json.dumps(content, indent=2)

    def _overview_html(self) -> str:
        """As much as suits the output of a notebook's cell."""
        summary, cycles, *_ = self._sections
        chart = replace(cycles, blocks=cycles.blocks[:2])
        return replace(self, _sections=[summary, chart])._repr_html_()

    def _repr_html_(self) -> str:
        return self._render("article.html")

    def _render(self, template: str) -> str:
        return _templates().get_template(template).render(report=self, sections=self._sections)


@cache
def _templates() -> Environment:
    templates = Environment(
        loader=PackageLoader("swsim.reports.profiles"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters["kind"] = lambda block: type(block).__name__
    templates.filters["text"] = lambda text: templates.filters["safe"](html_text(text))
    templates.filters["base64"] = lambda raw: base64.b64encode(raw).decode()
    return templates


def _without_figures(section: ReportSection) -> Iterator[str | Table | Listing]:
    for block in section.blocks:
        if isinstance(block, HeatMaps):
            yield from block.tables
        elif isinstance(block, str | Table | Listing):
            yield block


def _heading(title: str, form: Format, level: int) -> str:
    if form == "latex":
        return f"\\{'sub' * (level - 1)}section*{{{latex_text(title)}}}\n"
    return (f"{'#' * level} " if form == "md" else "") + _as_text(title, form)


def _as_text(block: str | Table | Listing, form: Format) -> str:
    if isinstance(block, Table):
        return (_as_text(block.title, form) if form == "csv" else "") + block.to(form)
    if isinstance(block, Listing):
        return _listing(block, form)
    if form == "csv":
        return Table(block, [Column(block)], []).to_csv()
    return (markdown_text if form == "md" else latex_text)(block) + "\n"


def _listing(listing: Listing, form: Format) -> str:
    if form == "csv":
        return Table(listing.title, [Column(listing.title)], [[listing.text]]).to_csv()
    if form == "md":
        fence = "```" + max(re.findall("`+", listing.text), key=len, default="")
        code = f"{fence}\n{listing.text}\n{fence}"
    else:
        lines = (
            "".join(_LATEX_CODE.get(char) or latex_text(char) for char in line)
            for line in listing.text.splitlines()
        )
        body = "\\par\n".join(lines)
        code = f"\\begin{{flushleft}}\\ttfamily\\small\n{body}\n\\end{{flushleft}}"
    return f"{_as_text(listing.title, form)}\n{code}\n"


def _finite(cell: Cell) -> Cell:
    return None if isinstance(cell, float) and not math.isfinite(cell) else cell
