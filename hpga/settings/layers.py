"""A file, flags and `--set` as one table of dotted keys, for a run or for a load balancer."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, Final

from swkit.errors import InputError, located_at
from swkit.inputs.settings import check_keys, flatten
from swkit.inputs.toml_files import Origin, read_toml
from swkit.storage.files import backslash_fix, user_path
from swkit.storage.formats import Format
from swsim import Machine, load_machine
from swsim.internal import DEFAULT_MACHINE, SETTABLE_KEYS, find_machine, override

RUN_FILE_FORMAT: Final = Format()
MACHINE_PREFIX: Final = "machine."
MACHINE_KEYS: Final = ("machine", *(MACHINE_PREFIX + key for key in SETTABLE_KEYS))

Origins = dict[str, Origin | None]


def machine_of(values: Mapping[str, Any], origins: Origins) -> Machine:
    """The machine that `values` name, with their `machine.` keys applied, or else InputError."""
    overrides = {key: value for key, value in values.items() if key.startswith(MACHINE_PREFIX)}
    machine = load_machine(values.get("machine", DEFAULT_MACHINE))
    return override(machine, overrides, origins) if overrides else machine


def merge(
    file: Path | None, layers: Iterable[Mapping[str, Any]], known_keys: Sequence[str]
) -> tuple[dict[str, Any], Origins]:
    """The values by dotted key, and where in the file each stands.

    Layers override the file, and later layers earlier ones. A value of None is left out. Raises
    InputError for a file that cannot be read, or a key that is not in `known_keys`.
    """
    values, origins = ({}, {}) if file is None else _read_run_file(user_path(file), known_keys)
    for layer in layers:
        given = {key: value for key, value in dotted(layer).items() if value is not None}
        check_keys(given, known_keys)
        values |= given
        origins |= dict.fromkeys(given)
    return values, origins


def dotted(table: Mapping[str, Any]) -> dict[str, Any]:
    """Flatten nested tables to dotted keys. A key may be spelled as its flag is, with hyphens."""
    return {key.replace("-", "_"): value for key, value in flatten(table).items()}


def _read_run_file(file: Path, known_keys: Sequence[str]) -> tuple[dict[str, Any], Origins]:
    values, origins = read_toml(file, RUN_FILE_FORMAT)
    # TOML cannot have both `machine = "..."` and a [machine.regbus] table.
    if "machine.extends" in values:
        values["machine"] = values.pop("machine.extends")
        origins["machine"] = origins.pop("machine.extends")
    check_keys(values, known_keys, origins)
    if fix := backslash_fix(values.get("out")):  # The folder would be made, and nothing said.
        raise InputError(f"{origins['out']}: cannot save in {values['out']!r}.{fix}")
    if "machine" in values:
        with located_at(origins["machine"]):
            values["machine"] = find_machine(values["machine"], file.parent)
    return values, dict(origins)
