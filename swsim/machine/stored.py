"""A machine as results, checkpoints and journals hold it, whichever release wrote them."""

from collections.abc import Mapping
from typing import Any, Final

from swkit.errors import InputError
from swkit.inputs.settings import flatten, nest
from swsim.machine.description import PARAMETERS, SETTABLE_KEYS, Machine
from swsim.machine.loading import (
    SET_BY_USER,
    built_in_machines,
    default_provenance,
    is_defaulted,
    load_machine,
)
from swsim.machine.versions import FIRST_PARAMETERS, LATER_PARAMETERS, MODEL_VERSION

# What a run has computed so far depends on the mesh, and its seconds on the clock.
_NEVER_RECALIBRATED: Final = ("mesh.rows", "mesh.cols", "clock_hz")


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


def digest_exclusions(machine: Machine) -> dict[str, Any]:
    """What to `exclude` from the machine's JSON, so that its digest is alike in every release.

    That is each parameter that was added after the first release, unless its value differs from the
    built-in machine's.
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


def changed_parameters(old: Machine, new: Machine, old_model_version: int) -> list[str]:
    """Each difference, in words, that stops a run which began on `old` from going on with `new`.

    A value that a later timing model has recalibrated in a built-in machine is no such difference.
    """
    changes = []
    for key in PARAMETERS:
        then, since = old.provenance[key], new.provenance[key]
        is_same = old[key] == new[key] and (then.status == since.status or is_defaulted(then))
        is_recalibrated = (
            old_model_version != MODEL_VERSION
            and old.name == new.name
            and SET_BY_USER not in (then, since)
            and key not in _NEVER_RECALIBRATED
        )
        if not (is_same or is_recalibrated):
            changes.append(
                f"machine.{key} was {old[key]} ({then.status}), not {new[key]} ({since.status})"
            )
    return changes


def chosen_parameters(machine: Machine) -> dict[str, Any]:
    """What is left of a machine's identity when a later timing model recalibrates it."""
    return {"name": machine.name} | {
        key: machine[key]
        for key in PARAMETERS
        if key in _NEVER_RECALIBRATED or machine.provenance[key] == SET_BY_USER
    }


def _most_like(name: str, values: Mapping[str, Any]) -> Machine:
    def likeness(base: Machine) -> tuple[bool, int]:
        return base.name == name, sum(base[key] == values.get(key) for key in FIRST_PARAMETERS)

    return max(map(load_machine, built_in_machines()), key=likeness)
