"""Giving several commands one set of options, which Typer has no word for."""

import inspect
from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import Annotated, Any

import typer

from swkit.storage.files import user_path

Command = Callable[..., None]

_OUTPUT_OPTIONS = ("form", "as_json")


def text_option(metavar: str, help_text: str, default: str | None = None) -> Any:
    """An option with a value, for `with_options`. `default` is only for the help.

    The value stays text, so that the function which takes it checks it as it would from Python.
    """
    suffix = f"  [default: {default}]" if default else ""
    return Annotated[str | None, typer.Option(metavar=metavar, help=help_text + suffix)]


def switch_option(flag: str, help_text: str) -> Any:
    """An option with no value, for `with_options`."""
    return Annotated[bool, typer.Option(flag, help=help_text)]


def with_options(options: dict[str, Any]) -> Callable[[Command], Command]:
    """A decorator that adds `options`, each a name with its Typer annotation, to a command.

    The command's first argument is a dict of those that the user gave. It has the `--set`
    assignments, parsed, under `set`.
    """

    def decorate(command: Command) -> Command:
        @wraps(command)
        def gather(**given: Any) -> None:
            values = {name: given.pop(name) for name in options}
            flags: dict[str, Any] = {
                name: user_path(value) if isinstance(value, Path) else value
                for name, value in values.items()
                if value is not None and value is not False
            }
            if "assignments" in flags:
                from swkit.inputs.settings import parse_assignments

                flags["set"] = parse_assignments(flags.pop("assignments"))
            command(flags, **given)

        keyword = inspect.Parameter.KEYWORD_ONLY
        _, *own = inspect.signature(command).parameters.values()
        parameters = [parameter.replace(kind=keyword) for parameter in own] + [
            inspect.Parameter(name, keyword, annotation=kind, default=_default(kind))
            for name, kind in options.items()
        ]
        parameters.sort(key=lambda parameter: parameter.name in _OUTPUT_OPTIONS)
        gather.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
        gather.__annotations__ = {each.name: each.annotation for each in parameters}
        return gather

    return decorate


def _default(annotation: Any) -> object:
    """A switch is off, a path that cannot be None must be given, and all else is None."""
    return {bool: False, Path: inspect.Parameter.empty}.get(annotation.__origin__)
