"""Settings as flat dotted keys: from a file or `--set`, merged, then validated."""

import json
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, TypeVar

from pydantic import BaseModel, ConfigDict, ValidationError
from pydantic.fields import FieldInfo
from pydantic_core import PydanticSerializationError

from swkit.errors import InputError, did_you_mean, shortened
from swkit.inputs.toml_files import parse_toml_value


class Frozen(BaseModel):
    """The base of settings and of results. The docstring under each field is its help text."""

    model_config = ConfigDict(
        frozen=True, use_attribute_docstrings=True, defer_build=True, protected_namespaces=()
    )

    def model_dump_json(self, *, indent: int | None = None, **options: Any) -> str:
        """As pydantic's, which cannot write a path whose bytes are not UTF-8. `json` can."""
        try:
            return super().model_dump_json(indent=indent, **options)
        except PydanticSerializationError:
            text = json.dumps(self.model_dump(mode="json", **options))
            return json.dumps(json.loads(text, parse_constant=lambda _: None), indent=indent)


class Section(Frozen, extra="forbid"):
    """A group of settings. It refuses a key that it does not know."""


Model = TypeVar("Model", bound=Section)


def parse_assignments(assignments: Iterable[str], flag: str = "--set") -> dict[str, Any]:
    """Read the arguments of `--set`. Values stay text until their key gives them a type."""
    values: dict[str, Any] = {}
    for assignment in assignments:
        key, _, value = (part.strip() for part in assignment.partition("="))
        if not key or not value:
            raise InputError(f"{flag} takes KEY=VALUE, not {assignment!r}")
        values[key] = value
        if value[0] in "[\"'":
            try:
                values[key] = parse_toml_value(value)
            except ValueError as error:
                raise InputError(f"{flag} {key}: {error}") from None
    return values


def flatten(table: Mapping[str, Any], prefix: str = "") -> dict[str, Any]:
    """Nested tables as dotted keys: ``{"a": {"b": 1}}`` gives ``{"a.b": 1}``."""
    flat: dict[str, Any] = {}
    for key, value in table.items():
        if isinstance(value, Mapping):
            flat |= flatten(value, f"{prefix}{key}.")
        else:
            flat[f"{prefix}{key}"] = value
    return flat


def nest(flat: Mapping[str, Any]) -> dict[str, Any]:
    """Dotted keys as nested tables. It is the inverse of `flatten`."""
    root: dict[str, Any] = {}
    for dotted, value in flat.items():
        *sections, key = dotted.split(".")
        table = root
        for section in sections:
            table = table.setdefault(section, {})
        table[key] = value
    return root


def dotted_fields(model: type[Section], prefix: str = "") -> Iterator[tuple[str, FieldInfo]]:
    """Every setting of `model` with its dotted key, in the order declared."""
    for name, field in model.model_fields.items():
        if isinstance(field.annotation, type) and issubclass(field.annotation, Section):
            yield from dotted_fields(field.annotation, f"{prefix}{name}.")
        else:
            yield prefix + name, field


def check_keys(
    keys: Iterable[str], known: Iterable[str], origins: Mapping[str, object] | None = None
) -> None:
    """Refuse the first unknown key, naming where it was written and the nearest real key."""
    known = list(known)
    for key in keys:
        if key in known:
            continue
        where = _where(key, origins)
        if inside := [name for name in known if name.startswith(key + ".")]:
            raise InputError(f"{where}{key!r} is a section. Its keys are {', '.join(inside)}.")
        hint = did_you_mean(key, known)
        if where and key.rpartition(".")[2] in known:
            hint += " In a file, it goes above the first [section]."
        raise InputError(f"{where}unknown key {shortened(key)!r}.{hint}")


def validate(
    model: type[Model], flat: Mapping[str, Any], origins: Mapping[str, object] | None = None
) -> Model:
    """Build `model` from dotted keys. Raises `InputError`, with a line for each bad value.

    `origins` says where in a file each value stands, for the message.
    """
    try:
        return model.model_validate(nest(flat))
    except ValidationError as error:
        problems: dict[str, str] = {}
        for detail in error.errors():
            path = ".".join(map(str, detail["loc"]))
            key = next((key for key in flat if f"{path}.".startswith(f"{key}.")), path)
            reason = detail["msg"].removeprefix("Value error, ").removeprefix("Input ")
            if detail["type"] == "less_than_equal":
                reason = f"should be at most {detail['ctx']['le']:,}"
            where = _where(key, origins)
            if detail["type"] == "missing":
                problem = f"{key} is missing"
            elif key in flat:
                problem = f"{where}{key} = {shortened(flat[key])}: {reason}"
            else:  # The keys of a section disagree.
                inside = (_where(name, origins) for name in flat if name.startswith(f"{key}."))
                problem = next(filter(None, inside), "") + reason
            problems.setdefault(key, problem)
        raise InputError("\n".join(problems.values())) from None


def _where(key: str, origins: Mapping[str, object] | None) -> str:
    return f"{origins[key]}: " if origins and origins.get(key) else ""
