"""Numbers as people type them, and as people read them."""

import re
from decimal import Decimal, InvalidOperation
from typing import Annotated

from pydantic import AllowInfNan, BeforeValidator, Field

_SIZE = re.compile(r"(.+?)\s*(?:([KMGT])i?)?B", re.IGNORECASE)
_TIME = r"(\d+(?:\.\d+)?) *(d|h|min|m|sec|s) *"
_UNIT_SECONDS = {"d": 86_400, "h": 3600, "m": 60, "s": 1}
_MAX_DIGITS = 30


def _real(value: object) -> object:
    if isinstance(value, bool):
        raise ValueError("should be a number")
    return value


def _count(value: object) -> object:
    """Read `1e3` and `1_000` exactly. Anything else is left for pydantic to judge."""
    if isinstance(value, str):
        try:
            number = Decimal(value)
        except InvalidOperation:
            return value
        if number.is_finite() and number.adjusted() < _MAX_DIGITS and number == int(number):
            return int(number)
    return _real(value)


def _size(value: object) -> object:
    """Read `64KB` or `64 KiB`. Both are 65,536 bytes, as memory sizes are usually meant."""
    if isinstance(value, str) and (match := _SIZE.fullmatch(value.strip())):
        number, prefix = match.groups()
        try:
            value = str(Decimal(number) * 1024 ** " KMGT".index((prefix or " ").upper()))
        except ArithmeticError:
            raise ValueError("should be a size such as 65536 or 64KB") from None
    return _count(value)


def _seconds(value: object) -> object:
    """Read `90`, `90s`, `1h30m` or `01:30:00`."""
    if not isinstance(value, str):
        return _real(value)
    text = value.strip().lower()
    if re.fullmatch(r"\d+:\d+", text):
        raise ValueError("could be hours or minutes: write H:MM:SS, or as in 1h30m")
    text = re.sub(r"^(\d+):(\d\d):(\d\d)$", r"\1h\2m\3s", text)
    if re.fullmatch(f"(?:{_TIME})+", text):
        return sum(float(n) * _UNIT_SECONDS[unit[0]] for n, unit in re.findall(_TIME, text))
    try:
        return float(text)
    except ValueError:
        raise ValueError("should be a time such as 90s, 45m, 1h30m or 01:30:00") from None


Count = Annotated[int, BeforeValidator(_count)]
Size = Annotated[int, BeforeValidator(_size)]
Real = Annotated[float, AllowInfNan(False), BeforeValidator(_real)]
Duration = Annotated[float, AllowInfNan(False), Field(gt=0), BeforeValidator(_seconds)]


def number_in(text: str) -> Decimal | None:
    """The finite number or size that `text` spells, if it spells one."""
    try:
        number = Decimal(str(_size(text)))
    except (ValueError, ArithmeticError):
        return None
    return number if number.is_finite() and number.adjusted() < _MAX_DIGITS else None


def format_bytes(size_bytes: float) -> str:
    return f"{size_bytes / 1e9:,.1f} GB" if size_bytes >= 1e9 else f"{size_bytes / 1e6:,.0f} MB"


def format_seconds(seconds: float) -> str:
    for unit, scale in (("s", 1.0), ("ms", 1e-3), ("µs", 1e-6)):
        if seconds >= scale:
            return f"{seconds / scale:,.2f} {unit}"
    return f"{seconds / 1e-9:.0f} ns"


def counted(number: int, noun: str) -> str:
    """As in "1 packet" and "1,024 packets"."""
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
