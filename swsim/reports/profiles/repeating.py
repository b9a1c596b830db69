"""The command that repeats a run, from nothing but its result."""

import json
import re
import shlex
from collections.abc import Iterable, Mapping
from typing import Any, Final, NamedTuple

from swsim.machine.description import PARAMETERS, Machine
from swsim.machine.loading import built_in_machines, load_machine
from swsim.reports.profiles.blocks import Listing

_LINE_LENGTH: Final = 88


class MachineRecipe(NamedTuple):
    name_or_file: str
    changes: dict[str, Any]
    file: Listing | None


def machine_recipe(machine: Machine) -> MachineRecipe:
    """A built-in machine with overrides if that gives the same, else the text of a file.

    Only a file can give a parameter its status, on which the assumed share depends.
    """
    bases = [load_machine(name) for name in built_in_machines()]
    for base in bases:
        changes = {f"machine.{key}": machine[key] for key in _differences(base, machine)}
        if base.name == machine.name and load_machine(base, set=changes) == machine:
            return MachineRecipe(base.name, changes, None)
    base = min(bases, key=lambda base: len(_differences(base, machine)))
    lines = [f"extends = {_quoted(base.name)}"]
    for key in _differences(base, machine):
        origin = machine.provenance[key]
        details = f"status = {_quoted(origin.status)}, source = {_quoted(origin.source)}"
        lines.append(f"{key} = {{ value = {json.dumps(machine[key])}, {details} }}")
    name = f"{machine.name}.toml"
    return MachineRecipe(name, {}, Listing(f"It needs the machine file {name}:", "\n".join(lines)))


def shell_command(
    start: Iterable[str], flags: Mapping[str, object], changes: Mapping[str, object]
) -> Listing:
    """For a POSIX shell, in lines that fit a printed page."""
    options = [(f"--{flag}", str(value)) for flag, value in flags.items()]
    options += [("--set", f"{key}={_typed(value)}") for key, value in changes.items()]
    lines = [shlex.join(start)]
    for option in map(shlex.join, options):
        if len(lines[-1]) + len(option) > _LINE_LENGTH:
            lines.append("   ")
        lines[-1] += f" {option}"
    return Listing("This command repeats the run:", " \\\n".join(lines))


def _differences(base: Machine, machine: Machine) -> list[str]:
    return [
        key
        for key in PARAMETERS
        if (base[key], base.provenance[key]) != (machine[key], machine.provenance[key])
    ]


def _typed(value: object) -> str:
    """As `--set` reads it, which strips bare text and refuses it if empty."""
    if not isinstance(value, str):
        return json.dumps(value)
    return value if re.fullmatch(r"[\w.:/-]+", value) else _quoted(value)


def _quoted(text: str) -> str:
    """A TOML string. It differs from JSON's only in escaping the delete character."""
    return json.dumps(text, ensure_ascii=False).replace("\x7f", r"\u007f")
