"""Turning the swsim command's options into values."""

from typing import TYPE_CHECKING

from swsim.support.errors import InputError

if TYPE_CHECKING:
    from swsim.machine.description import Machine


def chosen_machine(name: str | None, assignments: list[str] | None) -> "Machine":
    from swsim.machine.loading import DEFAULT_MACHINE, load_machine
    from swsim.support.settings import parse_assignments

    overrides = parse_assignments(assignments or [])
    return load_machine(overrides.pop("machine", name or DEFAULT_MACHINE), set=overrides)


def whole(option: str, text: str) -> int:
    """A count or a size, which may be typed as `1e6` or `64KB`."""
    from pydantic import TypeAdapter, ValidationError

    from swsim.support.units import Size

    try:
        return TypeAdapter(Size).validate_python(text)
    except ValidationError:
        raise InputError(f"{option} {text}: should be a whole number, as in 2048 or 2KB") from None
