"""Make docs/commands.md from the commands' own help.

python experiments/command_page.py
"""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any, Literal, get_args, get_origin

from typer.main import get_command

import hpga.cli.app
import swsim.cli.app

PAGE = Path(__file__).parent.parent / "docs" / "commands.md"

INTRODUCTION = """\
# Commands

Every command and option of `swsim` and `hpga`, as `--help` shows them.
`python experiments/command_page.py` makes this page from the code.
"""


def page_text() -> str:
    apps = {"swsim": swsim.cli.app.app, "hpga": hpga.cli.app.app}
    parts = (part for name, app in apps.items() for part in sections(name, get_command(app)))
    return "\n".join([INTRODUCTION, *parts])


def sections(name: str, command: Any) -> Iterator[str]:
    yield f"{'###' if ' ' in name else '##'} {name}\n\n{as_text(command.help)}\n"
    yield f"```text\n{command.epilog.removeprefix('Example: ')}\n```\n"
    if rows := [row(each) for each in command.params if not getattr(each, "hidden", False)]:
        yield "\n".join(["| Argument | Meaning |", "|---|---|", *rows, ""])
    for word, child in getattr(command, "commands", {}).items():
        yield from () if child.hidden else sections(f"{name} {word}", child)


def row(parameter: Any) -> str:
    kind = parameter.type_descriptor.annotation
    choices = ", ".join(get_args(kind)) if get_origin(kind) is Literal else ""
    words = parameter.metavar or ("NAME" if choices else parameter.name.upper())
    if parameter.opts[0].startswith("-"):
        words = ", ".join(parameter.opts) + ("" if parameter.is_flag else f" {words}")
    meaning = as_text(parameter.help) + (f" One of {choices}." if choices else "")
    return f"| `{words.replace('|', '/')}` | {meaning} |"


def as_text(help_text: str) -> str:
    """On one line, with nothing that Markdown would act on."""
    return re.sub(r"([|*_\[\]])", r"\\\1", " ".join(help_text.split())).replace("<", "&lt;")


if __name__ == "__main__":
    PAGE.write_text(page_text(), encoding="utf-8", newline="\n")
