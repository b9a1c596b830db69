"""Numbers and words as people type them, and as people read them."""

import math
import re
from decimal import Decimal
from typing import Annotated

from pydantic import AllowInfNan, BeforeValidator, Field

from swkit.errors import InputError, shortened

_SIZE = re.compile(r"(.+?)\s*(?:([KMGT])i?)?B", re.IGNORECASE | re.ASCII)
_TIME = r"(\d+(?:\.\d+)?) *(d|h|min|m|sec|s) *"
_UNIT_SECONDS = {"d": 86_400, "h": 3600, "m": 60, "s": 1}
_MAX_DIGITS = 30
# Before a prefix, as in 1.125 GB, a point that gives a true fraction is a decimal point.
_MAYBE_THOUSANDS = re.compile(r"\+?[1-9]\d{0,2}\.(?:\d{3}(?:\s*B)?|000\s*[KMGT]i?B)", re.IGNORECASE)
_ASCII_SIGNS = str.maketrans(
    "\N{MINUS SIGN}\N{EN DASH}\N{FULLWIDTH HYPHEN-MINUS}\N{FULLWIDTH FULL STOP}", "---."
)


def plain_signs(text: str) -> str:
    """The text with ASCII minus signs and points, where it has typographic or full-width ones."""
    return text.translate(_ASCII_SIGNS)


def may_be_thousands(text: str) -> bool:
    """Whether the point in `text` might separate thousands, as in 2.000 for two thousand."""
    return bool(_MAYBE_THOUSANDS.fullmatch(plain_signs(text).strip()))


class _MaybeThousands(float):
    """A float for any real-valued setting, which a count or a size refuses for how it was typed."""

    typed: str

    def __str__(self) -> str:
        return self.typed if number_in(self.typed) == Decimal(repr(self)) else repr(self)


def as_typed(number: float, *texts: str) -> float:
    """`number`, marked if any of the `texts` that it was read from `may_be_thousands`.

    A real-valued setting takes a marked number as it is. A count or a size refuses it.
    """
    if not (doubtful := next(filter(may_be_thousands, texts), None)):
        return number
    marked = _MaybeThousands(number)
    marked.typed = doubtful
    return marked


def fold(word: object) -> object:
    """A choice in its standard spelling: lower case, with `-` for `_`. Other values pass."""
    return word.strip().lower().replace("_", "-") if isinstance(word, str) else word


def _real(value: object) -> float:
    try:
        if not isinstance(value, bool):
            return float(plain_signs(value) if isinstance(value, str) else value)  # type: ignore[arg-type]
    except (OverflowError, TypeError, ValueError):
        pass
    raise ValueError("should be a number, as in 0.5 or 2e9, with no comma and no unit")


def _count(value: object) -> int:
    """Read `1e3` and `1_000` exactly."""
    _check_point(value)
    return _whole(_decimal(str(value).strip()), "a whole number, as in 2000, 2e3 or 2_000")


def _size(value: object) -> int:
    if _SIZE.fullmatch(str(value).strip()) or _decimal(str(value)) is None:
        _check_point(value)
        return _whole(_scaled(str(value)), "a size in whole bytes, as in 65536, 64KB or 64 KiB")
    return _count(value)


def _check_point(value: object) -> None:
    text = value.typed if isinstance(value, _MaybeThousands) else value
    if isinstance(text, str) and may_be_thousands(text):
        whole = plain_signs(text).strip().lstrip("+").replace(".", "")
        raise ValueError(f"should have no point: for thousands, write {whole}")


def _whole(number: Decimal | None, wanted: str) -> int:
    if number is not None and number.adjusted() >= _MAX_DIGITS:
        raise ValueError("is far too large")
    if number is None or number != int(number):
        raise ValueError(f"should be {wanted}")
    return int(number)


def _decimal(text: str, factor: int = 1) -> Decimal | None:
    try:
        number = Decimal(plain_signs(text)) * factor
    except ArithmeticError:
        return None
    return number if number.is_finite() else None


def _scaled(text: str) -> Decimal | None:
    """Read `64KB` or `64 KiB`. Both are 65,536 bytes, as memory sizes are usually meant."""
    if match := _SIZE.fullmatch(text.strip()):
        return _decimal(match[1], 1024 ** " KMGT".index((match[2] or " ").upper()))
    return _decimal(text)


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


AnyCase = BeforeValidator(fold)
Count = Annotated[int, BeforeValidator(_count)]
Size = Annotated[int, BeforeValidator(_size)]
Real = Annotated[float, AllowInfNan(False), BeforeValidator(_real)]
Duration = Annotated[float, AllowInfNan(False), Field(gt=0), BeforeValidator(_seconds)]


def number_in(text: str) -> Decimal | None:
    """The finite number or size that `text` spells, if it spells one."""
    number = _scaled(text)
    return number if number is not None and number.adjusted() < _MAX_DIGITS else None


def whole_number(name: str, value: object, minimum: int = 1, maximum: int | None = None) -> int:
    """`value` as an int. It may be typed as `1e3` or `1_000`.

    Raises `InputError`, naming `name`, unless it is whole and within the bounds.
    """
    try:
        number = _count(value)
        if number < minimum:
            raise ValueError(f"should be at least {minimum:,}")
        if maximum is not None and number > maximum:
            raise ValueError(f"should be at most {maximum:,}")
    except ValueError as error:
        raise InputError(f"{name} = {shortened(value)}: {error}") from None
    return number


def real_number(name: str, value: object) -> float:
    """`value` as a finite float. Raises `InputError`, naming `name`."""
    try:
        if not math.isfinite(number := _real(value)):
            raise ValueError("should be finite")
    except ValueError as error:
        raise InputError(f"{name} = {shortened(value)}: {error}") from None
    return number


def size_in_bytes(name: str, value: object) -> int:
    """`value`, such as 65536 or `64KB`, in bytes. Raises `InputError`, naming `name`."""
    try:
        return _size(value)
    except ValueError as error:
        raise InputError(f"{name} = {shortened(value)}: {error}") from None


def format_bytes(size_bytes: float) -> str:
    """An amount of the host's memory, as in "250 MB" or "1.5 GB", in powers of ten."""
    return f"{size_bytes / 1e9:,.1f} GB" if size_bytes >= 1e9 else f"{size_bytes / 1e6:,.0f} MB"


def format_seconds(seconds: float) -> str:
    """A time in the unit that suits it, from "12 ns" to "3.50 s"."""
    for unit, scale in (("s", 1.0), ("ms", 1e-3), ("µs", 1e-6)):
        if seconds >= scale:
            return f"{seconds / scale:,.2f} {unit}"
    return f"{seconds / 1e-9:.0f} ns"


def format_si(value: float, unit: str) -> str:
    """To three digits, with the prefix that suits it, as in "4.72 mJ"."""
    rounded = float(f"{value:.3g}")
    power = min(max(math.floor(math.log10(abs(rounded)) / 3), -4), 4) if rounded else 0
    return f"{rounded / 1000**power:.3g} {'pnµm kMGT'[power + 4].strip()}{unit}"


def counted(number: int, noun: str) -> str:
    """As in "1 packet" and "1,024 packets"."""
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
