"""Machine files: find one, follow its `extends`, apply overrides, validate."""

import os
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, get_args

from swsim.machine.description import PARAMETERS, Machine, Provenance, Status
from swsim.support.errors import InputError, did_you_mean
from swsim.support.files import check_format_version
from swsim.support.settings import check_keys, flatten, read_toml, validate

FORMAT_VERSION = 1
DEFAULT_MACHINE = "sw26010"

_PACKAGE = Path(__file__).parent.parent
# Inside the package when installed from a wheel, beside it in a checkout.
MODELS = _PACKAGE / "models" if (_PACKAGE / "models").is_dir() else _PACKAGE.parent / "models"

_FILE_KEYS = ("format_version", "description", "extends", "approximate")
_DETAILS = ("value", "unit", "status", "source")

MachineLike = Machine | str | os.PathLike[str]


@dataclass(frozen=True)
class _Entry:
    value: Any
    provenance: Provenance
    file: Path | None = None


def load_machine(
    machine: MachineLike = DEFAULT_MACHINE, *, set: Mapping[str, Any] | None = None
) -> Machine:
    """Load a built-in machine by name, or a machine file, and override some parameters.

    The keys of `set` are dotted, as in ``{"regbus.latency_cycles": 20}``, and may start with
    ``machine.``. A parameter that an override changes counts as assumed.
    """
    if isinstance(machine, Machine):
        base = machine
    else:
        path = _find(os.fspath(machine), beside=None)
        entries = _read_with_parents(path, children=())
        if missing := [key for key in PARAMETERS if key not in entries]:
            raise InputError(
                f"{path} lacks {len(missing)} of the parameters, such as {missing[0]}. "
                f'To list only what differs, start it with: extends = "{DEFAULT_MACHINE}"'
            )
        base = _build(path.stem, entries)
    return _override(base, set) if set else base


def built_in_machines() -> list[str]:
    return sorted(path.stem for path in MODELS.glob("*.toml"))


def _find(name: str, beside: Path | None) -> Path:
    built_in = built_in_machines()
    if name.lower() in built_in:
        return MODELS / f"{name.lower()}.toml"
    path = beside.parent / name if beside else Path(name)
    if not path.is_file():
        raise InputError(
            f"{f'{beside}: ' if beside else ''}no machine {name!r}: it is not a file, nor one "
            f"of the built-in machines ({', '.join(built_in)}).{did_you_mean(name, built_in)}"
        )
    return path


def _read_with_parents(path: Path, children: tuple[Path, ...]) -> dict[str, _Entry]:
    if any(path.samefile(child) for child in children):
        chain = " extends ".join(str(file) for file in (*children, path))
        raise InputError(f"machine files extend each other in a loop: {chain}")
    table = read_toml(path)
    check_format_version(path, table.pop("format_version", FORMAT_VERSION), FORMAT_VERSION)
    inherited: dict[str, _Entry] = {}
    if "extends" in table:
        parent = _find(str(table.pop("extends")), beside=path)
        inherited = _read_with_parents(parent, (*children, path))
    is_approximate = table.pop("approximate", False)
    if not isinstance(is_approximate, bool):
        raise InputError(f"{path}: approximate should be true or false")
    if is_approximate:
        inherited = {key: _carried_over(entry) for key, entry in inherited.items()}
    table.pop("description", None)
    return inherited | _read_entries(path, table)


def _carried_over(entry: _Entry) -> _Entry:
    """What was published for one chip is only an assumption about another."""
    origin = entry.file.stem if entry.file else "its parent"
    source = f"carried over from {origin} ({entry.provenance.source})"
    return _Entry(entry.value, Provenance("assumed", source), entry.file)


def _read_entries(path: Path, table: Mapping[str, Any]) -> dict[str, _Entry]:
    """Each parameter is a bare value, or a table of its value, unit, status and source."""
    details: dict[str, dict[str, Any]] = {}
    for key, value in flatten(table).items():
        parameter, _, detail = key.rpartition(".")
        if parameter in PARAMETERS:
            check_keys([detail], _DETAILS, f"{path}: {parameter}")
            details.setdefault(parameter, {})[detail] = value
        else:
            check_keys([key], [*PARAMETERS, *_FILE_KEYS], path)
            details[key] = {"value": value}
    return {key: _entry(path, key, given) for key, given in details.items()}


def _entry(path: Path, key: str, given: Mapping[str, Any]) -> _Entry:
    unit = PARAMETERS[key].unit
    status = given.get("status", "assumed")
    if "value" not in given:
        raise InputError(f"{path}: {key} has no value")
    if str(given.get("unit", unit)).lower() != unit.lower():
        raise InputError(f"{path}: {key} must be given in {unit}, not in {given['unit']}")
    if status not in get_args(Status):
        raise InputError(f"{path}: {key}: status is published, fitted or assumed, not {status!r}")
    return _Entry(given["value"], Provenance(status, str(given.get("source", path.name))), path)


def _override(base: Machine, overrides: Mapping[str, Any]) -> Machine:
    entries = {key: _Entry(base[key], base.provenance[key]) for key in PARAMETERS}
    values = {key.removeprefix("machine."): value for key, value in flatten(overrides).items()}
    check_keys(values, PARAMETERS, "machine")
    by_user = Provenance("assumed", "set for this run")
    changed = _build(base.name, entries | {key: _Entry(values[key], by_user) for key in values})
    # Compared after validation, since "64KB" and 65536 are one value.
    kept = {key: base.provenance[key] for key in values if changed[key] == base[key]}
    return changed.model_copy(update={"provenance": changed.provenance | kept})


def _build(name: str, entries: Mapping[str, _Entry]) -> Machine:
    values = {key: entry.value for key, entry in entries.items()}
    provenance = {key: entries[key].provenance for key in PARAMETERS}
    files = {key: entry.file for key, entry in entries.items()}
    return validate(Machine, {"name": name, **values, "provenance": provenance}, files)
