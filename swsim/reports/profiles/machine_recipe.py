"""How to name a machine in a command, from nothing but its parameters."""

import json
from typing import Any, NamedTuple

from swkit.output.blocks import Listing
from swkit.output.commands import toml_string
from swsim.machine.description import PARAMETERS, Machine
from swsim.machine.loading import built_in_machines, load_machine


class MachineRecipe(NamedTuple):
    """What to give `--machine` and `--set` for a machine, and any file that this needs."""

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
    lines = [f"extends = {toml_string(base.name)}"]
    for key in _differences(base, machine):
        origin = machine.provenance[key]
        details = f"status = {toml_string(origin.status)}, source = {toml_string(origin.source)}"
        lines.append(f"{key} = {{ value = {json.dumps(machine[key])}, {details} }}")
    name = f"{machine.name}.toml"
    return MachineRecipe(name, {}, Listing(f"It needs the machine file {name}:", "\n".join(lines)))


def _differences(base: Machine, machine: Machine) -> list[str]:
    return [
        key
        for key in PARAMETERS
        if (base[key], base.provenance[key]) != (machine[key], machine.provenance[key])
    ]
