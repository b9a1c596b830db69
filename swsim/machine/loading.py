"""Machine files: find one, follow its `extends`, apply overrides, validate."""

import os
import warnings
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, get_args

from swkit.errors import InputError, did_you_mean, located_at, shortened
from swkit.inputs.settings import Section, check_keys, flatten, validate
from swkit.inputs.toml_files import Origin, read_toml
from swkit.storage.files import backslash_fix, user_path
from swkit.storage.formats import Format
from swsim.machine.description import PARAMETERS, RETIRED, Machine, Provenance, Status
from swsim.machine.limits import MAX_EXTENDS
from swsim.machine.versions import LATER_PARAMETERS

MACHINE_FILE_FORMAT = Format()
DEFAULT_MACHINE = "sw26010"
SET_BY_USER = Provenance("assumed", "set for this run")

_PACKAGE = Path(__file__).parent.parent
# Inside the package when installed from a wheel, beside it in a checkout.
MODELS = _PACKAGE / "models" if (_PACKAGE / "models").is_dir() else _PACKAGE.parent / "models"

_DETAILS = ("value", "unit", "status", "source")
_DEFAULTED = "not in the file; taken from"

MachineLike = Machine | str | os.PathLike[str]


class _Preamble(Section):
    """What a machine file says besides its parameters."""

    description: str = ""
    extends: str | None = None
    approximate: bool = False


@dataclass(frozen=True)
class _Entry:
    value: Any
    provenance: Provenance
    origin: Origin | None = None


def load_machine(
    machine: MachineLike = DEFAULT_MACHINE, *, set: Mapping[str, Any] | None = None
) -> Machine:
    """Return a `Machine`, with any parameters in `set` changed.

    `machine` is the name of a built-in machine, the path of a machine file, or a `Machine`. The
    keys of `set` are dotted, as in ``{"regbus.latency_cycles": 20}``, and may start with
    ``machine.``. A parameter that `set` changes counts as assumed.

    Raises `InputError` for an unknown machine or key, a value out of range, or a bad file, whose
    line it names. Setting a retired parameter only warns.
    """
    if isinstance(machine, Machine):
        base = machine
    else:
        path = find_machine(machine, Path())
        base = _read_built_in(path) if path.parent == MODELS else _read_machine(path)
    return override(base, set) if set else base


def default_provenance(base_name: str) -> Provenance:
    """The provenance of a value taken from `base_name` because a user's older file lacks it."""
    return Provenance("assumed", f"{_DEFAULTED} {base_name}")


def is_defaulted(provenance: Provenance) -> bool:
    """Whether the provenance is one that `default_provenance` gave."""
    return provenance.source.startswith(_DEFAULTED)


def built_in_machines() -> list[str]:
    """The names of the machines that come with swsim, in alphabetical order."""
    return sorted(path.stem for path in MODELS.glob("*.toml"))


def describe_built_in(name: str) -> str:
    """The description in the file of a built-in machine."""
    return str(read_toml(MODELS / f"{name}.toml", MACHINE_FILE_FORMAT)[0]["description"])


def find_machine(machine: object, folder: Path) -> Path:
    """The file of a built-in machine, or else the file at that path, relative to `folder`.

    Raises `InputError` if there is neither.
    """
    name = os.fspath(machine) if isinstance(machine, os.PathLike) else str(machine)
    built_in = built_in_machines()
    if (folded := name.strip().lower()) in built_in:
        return MODELS / f"{folded}.toml"
    path = folder / user_path(name)
    if not path.is_file():
        raise InputError(
            f"no machine {shortened(name)!r}: it is not a file, nor one "
            f"of the built-in machines ({', '.join(built_in)}).{did_you_mean(name, built_in)}"
            + backslash_fix(name)
        )
    return path


def _read_machine(path: Path) -> Machine:
    entries = _read_with_parents(path, children=())
    return _build(path.stem, entries | _defaults_for(path, entries))


_read_built_in = cache(_read_machine)


def _defaults_for(path: Path, entries: Mapping[str, _Entry]) -> dict[str, _Entry]:
    """A file that was complete when it was written stays so."""
    absent = [key for key in PARAMETERS if key not in entries]
    if missing := [key for key in absent if key not in LATER_PARAMETERS]:
        raise InputError(
            f"{path} lacks {len(missing)} of the parameters, such as {missing[0]}. "
            f'To list only what differs, start it with: extends = "{DEFAULT_MACHINE}"'
        )
    if not absent:
        return {}
    default = _read_with_parents(MODELS / f"{DEFAULT_MACHINE}.toml", children=())
    return {key: _Entry(default[key].value, default_provenance(DEFAULT_MACHINE)) for key in absent}


def _read_with_parents(path: Path, children: tuple[Path, ...]) -> dict[str, _Entry]:
    values, origins = read_toml(path, MACHINE_FILE_FORMAT)
    given = {key: values.pop(key) for key in _Preamble.model_fields if key in values}
    preamble, own = validate(_Preamble, given, origins), _read_entries(values, origins)
    if preamble.extends is None:
        return own
    chain = (*children, path)
    with located_at(origins["extends"]):
        parent = find_machine(preamble.extends, path.parent)
        if any(parent.samefile(file) for file in chain):
            loop = " extends ".join(str(file) for file in (*chain, parent))
            raise InputError(f"machine files extend each other in a loop: {loop}")
        if len(chain) == MAX_EXTENDS:
            raise InputError(
                f"{chain[0]} starts a chain of over {MAX_EXTENDS} machine files, which is the "
                "limit. Merge some of them."
            )
    inherited = _read_with_parents(parent, chain)
    if preamble.approximate:
        inherited = {key: _carried_over(entry) for key, entry in inherited.items()}
    return inherited | own


def _carried_over(entry: _Entry) -> _Entry:
    """What was published for one chip is only an assumption about another."""
    parent = entry.origin.file.stem if entry.origin else "its parent"
    source = f"carried over from {parent} ({entry.provenance.source})"
    return _Entry(entry.value, Provenance("assumed", source), entry.origin)


def _read_entries(values: Mapping[str, Any], origins: Mapping[str, Origin]) -> dict[str, _Entry]:
    """Each parameter is a bare value, or a table of its value, unit, status and source."""
    details: dict[str, dict[str, tuple[Any, Origin]]] = {}
    for key, value in values.items():
        parameter, _, detail = key.rpartition(".")
        if key in RETIRED or parameter in RETIRED:
            if key in RETIRED or detail == "value":
                _note_retired(key if key in RETIRED else parameter, origins[key])
        elif parameter in PARAMETERS:
            with located_at(f"{origins[key]}: {parameter}"):
                check_keys([detail], _DETAILS)
            details.setdefault(parameter, {})[detail] = value, origins[key]
        else:
            check_keys([key], [*PARAMETERS, *_Preamble.model_fields, "format_version"], origins)
            details[key] = {"value": (value, origins[key])}
    return {key: _entry(key, given) for key, given in details.items()}


def _note_retired(key: str, origin: Origin | None) -> None:
    where = f"{origin}: " if origin else ""
    warnings.warn(f"{where}{key} is retired, and has no effect: {RETIRED[key]}", stacklevel=2)


def _entry(key: str, given: Mapping[str, tuple[Any, Origin]]) -> _Entry:
    if "value" not in given:
        _, origin = next(iter(given.values()))
        raise InputError(f"{origin}: {key} has no value")
    value, origin = given["value"]
    unit, unit_origin = given.get("unit", (PARAMETERS[key].unit, origin))
    # Case is free, except where it tells gigabits from gigabytes.
    if str(unit).strip().lower() != PARAMETERS[key].unit.lower() or "Gb" in str(unit):
        raise InputError(
            f"{unit_origin}: {key} must be given in {PARAMETERS[key].unit}, not in {unit}"
        )
    typed, status_origin = given.get("status", ("assumed", origin))
    status: Any = str(typed).strip().lower()
    if status not in get_args(Status):
        raise InputError(
            f"{status_origin}: {key}: status is published, fitted or assumed, not {typed!r}"
        )
    source, _ = given.get("source", (origin.file.name, origin))
    return _Entry(value, Provenance(status, str(source)), origin)


def override(
    base: Machine, overrides: Mapping[str, Any], origins: Mapping[str, Origin | None] | None = None
) -> Machine:
    """A copy of `base` with some parameters changed. Raises `InputError` for a bad one.

    `origins` says which of the overrides stand in a file, and where, for the message.
    """
    entries = {key: _Entry(base[key], base.provenance[key]) for key in PARAMETERS}
    values = {}
    for typed, value in flatten(overrides).items():
        key = typed.removeprefix("machine.").replace("-", "_")
        origin = (origins or {}).get(typed)
        if key in RETIRED:
            _note_retired(key, origin)
        else:
            values[key] = _Entry(value, SET_BY_USER, origin)
    with located_at("machine"):
        check_keys(values, PARAMETERS)
    changed = _build(base.name, entries | values)
    # Compared after validation, since "64KB" and 65536 are one value.
    kept = {key: base.provenance[key] for key in values if changed[key] == base[key]}
    return changed.model_copy(update={"provenance": changed.provenance | kept})


def _build(name: str, entries: Mapping[str, _Entry]) -> Machine:
    values = {key: entry.value for key, entry in entries.items()}
    provenance = {key: entries[key].provenance for key in PARAMETERS}
    origins = {key: entry.origin for key, entry in entries.items()}
    return validate(Machine, {"name": name, **values, "provenance": provenance}, origins)
