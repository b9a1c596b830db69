"""Numbers as people type them, and as people read them."""

import re
from decimal import Decimal, InvalidOperation
from typing import Annotated

from pydantic import AllowInfNan, BeforeValidator

_SIZE = re.compile(r"(.+?)\s*(?:([KMGT])i?)?B", re.IGNORECASE)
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


Count = Annotated[int, BeforeValidator(_count)]
Size = Annotated[int, BeforeValidator(_size)]
Real = Annotated[float, AllowInfNan(False), BeforeValidator(_real)]


def format_seconds(seconds: float) -> str:
    for unit, scale in (("s", 1.0), ("ms", 1e-3), ("µs", 1e-6)):
        if seconds >= scale:
            return f"{seconds / scale:,.2f} {unit}"
    return f"{seconds / 1e-9:.0f} ns"


def counted(number: int, noun: str) -> str:
    """As in "1 packet" and "1,024 packets"."""
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
