"""Giving several commands one set of options, which Typer has no word for."""

import inspect
from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import Any

from swkit.storage.files import user_path

Command = Callable[..., None]

_OUTPUT_OPTIONS = ("form", "as_json")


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
