"""The `report` subcommand, which both commands have."""

import sys
from pathlib import Path
from types import ModuleType
from typing import Annotated, Literal

import typer

from swkit.cli.app import Json
from swkit.host.ranks import is_first_process
from swkit.output.printing import printable

Folder = Annotated[Path, typer.Argument(metavar="DIR", help="The --out folder of a run.")]
ReportFormat = Annotated[
    Literal["html", "md", "csv", "latex"],
    typer.Option(
        "--format", case_sensitive=False, help="html writes DIR/report.html. The others print."
    ),
]


def add_report_command(app: typer.Typer, package: ModuleType) -> None:
    """Give `app` the subcommand `report`, which calls the function `report` of `package`."""

    @app.command(epilog=f"Example: {package.__name__} report results --format md")
    def report(folder: Folder, form: ReportFormat = "html", as_json: Json = False) -> None:
        """Explain where a saved run's cycles went."""
        from swkit.storage.results import REPORT, folder_of

        made = package.report(folder)
        if not is_first_process():
            return
        if form == "html":
            path = folder_of(folder) / REPORT
            made.save(path)
            print(f"Saved {printable(path)}", file=sys.stderr)
        if as_json:
            print(made.to_json())
        elif form == "html":
            print(printable("\n".join(made.findings)))
        else:
            print(printable(made.to(form)), end="")
