"""A machine as results, checkpoints and journals hold it, whichever release wrote them."""

from collections.abc import Mapping
from typing import Any

from swkit.errors import InputError
from swkit.inputs.settings import flatten, nest
from swsim.machine.description import PARAMETERS, SETTABLE_KEYS, Machine
from swsim.machine.loading import built_in_machines, default_provenance, load_machine
from swsim.machine.versions import FIRST_PARAMETERS, LATER_PARAMETERS


def completed_machine(stored: Mapping[str, Any], place: object) -> dict[str, Any]:
    """The JSON of a machine, with the parameters that were added after it was stored.

    They come from the built-in machine that is most like it. Raises `InputError`, naming
    `place`, if it has a parameter of a later release.
    """
    values = flatten({key: stored[key] for key in stored if key not in ("name", "provenance")})
    if unknown := [key for key in values if key not in SETTABLE_KEYS]:
        raise InputError(
            f"{place} has the machine parameter {unknown[0]}, which this swsim does not know. "
            "Upgrade swsim to open it."
        )
    absent = [key for key in LATER_PARAMETERS if key not in values]
    if not absent:
        return dict(stored)
    base = _most_like(stored["name"], values)
    provenance = dict(stored["provenance"])
    is_built_in = base.name == stored["name"]
    for key in absent:
        values[key] = base[key]
        provenance[key] = base.provenance[key] if is_built_in else default_provenance(base.name)
    return {"name": stored["name"], **nest(values), "provenance": provenance}


def as_first_released(machine: Machine) -> dict[str, Any]:
    """What to `exclude` from its JSON so that a digest outlives the addition of a parameter.

    That is each later parameter which the user has left as a built-in machine has it.
    """
    if not LATER_PARAMETERS:
        return {}
    base = _most_like(machine.name, {key: machine[key] for key in PARAMETERS})
    untouched = [key for key in LATER_PARAMETERS if machine[key] == base[key]]
    excluded = nest(dict.fromkeys(untouched, True)) | {"provenance": set(untouched)}
    # A whole new section would leave its empty braces behind.
    for section in {key.partition(".")[0] for key in untouched}:
        if all(key in untouched for key in PARAMETERS if key.startswith(f"{section}.")):
            excluded[section] = True
    return excluded


def _most_like(name: str, values: Mapping[str, Any]) -> Machine:
    def likeness(base: Machine) -> tuple[bool, int]:
        return base.name == name, sum(base[key] == values.get(key) for key in FIRST_PARAMETERS)

    return max(map(load_machine, built_in_machines()), key=likeness)
