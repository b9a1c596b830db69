"""The formats of `printf`, as glibc prints them."""

import errno
import math
import re
from collections.abc import Iterator
from typing import Final

from swsim.records.faults import BadCall
from swsim.runtime.athread.error_numbers import failure, last_error
from swsim.runtime.athread.library import Rest, as_int
from swsim.runtime.athread.thread import Thread, number_of

MOST_TEXT_BYTES: Final = 2**26
"""Of what one call prints, and of one line or field that is read."""
INTEGER_BYTES: Final = {b"": 4, b"hh": 1, b"h": 2}
"""By length modifier. Every other means 8."""

_MOST_POSITIONS: Final = 4096
_CONVERSION: Final = re.compile(
    rb"%(?:([1-9]\d{0,8})\$)?([-+ #0'I]*)(\*(?:[1-9]\d{0,8}\$)?|\d*)"
    rb"(?:\.(\*(?:[1-9]\d{0,8}\$)?|\d*))?(hh|ll|[hlLqjzZt]?)(.?)",
    re.DOTALL,
)
_BASES: Final = {b"d": b"%d", b"i": b"%d", b"u": b"%d", b"o": b"%o", b"x": b"%x", b"X": b"%X"}


def formatted(thread: Thread, form: bytes, rest: Rest) -> bytes:
    """Raises `OSError` if the text would be longer than `MOST_TEXT_BYTES`."""
    arguments, text, at = _FormatArguments(rest), bytearray(), 0
    for match in _CONVERSION.finditer(form):
        text += form[at : match.start()]
        at = match.end()
        position, flags, width_text, precision_text, length, kind = match.groups()
        width = arguments.amount(width_text)
        precision = -1 if precision_text is None else arguments.amount(precision_text)
        if width < 0:
            flags, width = flags + b"-", -width
        if len(text) + max(width, 0 if kind == b"s" else precision) > MOST_TEXT_BYTES:
            thread.warn("format", f"printf fails for more than {MOST_TEXT_BYTES:,} bytes at once")
            raise failure(errno.EOVERFLOW)
        if not kind:
            raise failure(errno.EINVAL)
        if kind == b"%":
            text += kind
        elif kind == b"n":
            store_integer(thread, arguments.take(position), length, len(text))
        elif kind == b"m":
            text += _padded(b"", last_error(thread), flags, width, False)
        elif kind in b"diuoxXpcsfFeEgGaA":
            bits = arguments.take(position)
            prefix, body, has_zeros = _converted(thread, kind, length, flags, precision, bits)
            text += _padded(prefix, body, flags, width, has_zeros)
        else:
            text += match[0]
    return bytes(text + form[at:])


def store_integer(thread: Thread, address: int, length: bytes, value: int) -> None:
    """In as many bytes as a length modifier says."""
    size_bytes = INTEGER_BYTES.get(length, 8)
    thread.write(address, (value % 256**size_bytes).to_bytes(size_bytes, "little"))


def bounded(digits: bytes) -> int:
    """A width or a precision. One with too many digits to convert is merely large."""
    return int(digits.lstrip(b"0")[:12] or b"0")


class _FormatArguments:
    """Taken in turn, or by position as in "%2$d"."""

    def __init__(self, rest: Iterator[int]) -> None:
        self._rest = rest
        self._seen: list[int] = []

    def take(self, position: bytes | None) -> int:
        if not position:
            return next(self._rest)
        if (number := int(position)) > _MOST_POSITIONS:
            raise BadCall(f"the format asks for argument {number:,}")
        self._seen += [next(self._rest) for _ in range(number - len(self._seen))]
        return self._seen[number - 1]

    def amount(self, text: bytes) -> int:
        return as_int(self.take(text[1:-1])) if text.startswith(b"*") else bounded(text)


def _padded(prefix: bytes, body: bytes, flags: bytes, width: int, has_zeros: bool) -> bytes:
    if b"-" in flags:
        return (prefix + body).ljust(width)
    if has_zeros and b"0" in flags:
        return prefix + body.rjust(width - len(prefix), b"0")
    return (prefix + body).rjust(width)


def _converted(
    thread: Thread, kind: bytes, length: bytes, flags: bytes, precision: int, bits: int
) -> tuple[bytes, bytes, bool]:
    """The sign and the base, the rest, and whether zeros may come between them."""
    if kind in _BASES:
        return *_integer(kind, length, flags, precision, bits), precision < 0
    if kind == b"p":
        if not bits:
            return b"", b"(nil)", False
        return *_integer(b"x", b"l", b"#", precision, bits), precision < 0
    if kind in b"cs" and length == b"l":
        raise BadCall("wide characters (%lc and %ls) are not supported")
    if kind == b"c":
        return b"", bytes([bits % 256]), False
    if kind == b"s":
        if not bits:
            return b"", b"" if 0 <= precision < 6 else b"(null)", False
        most_bytes = precision if 0 <= precision <= MOST_TEXT_BYTES else MOST_TEXT_BYTES + 1
        if len(text := thread.string(bits, most_bytes)) > MOST_TEXT_BYTES:
            raise failure(errno.EOVERFLOW)
        return b"", text, False
    prefix, number = _sign(bits < 0, flags), abs(number_of(bits))
    if not math.isfinite(number):
        body = b"inf" if math.isinf(number) else b"nan"
    elif kind in b"aA":
        prefix, body = prefix + b"0x", _hexadecimal(bits % 2**63, flags, precision)
    else:
        form = (b"%#.*" if b"#" in flags else b"%.*") + kind
        body = form % (6 if precision < 0 else precision, number)
    if kind.isupper():
        prefix, body = prefix.upper(), body.upper()
    return prefix, body, math.isfinite(number)


def _sign(is_negative: bool, flags: bytes) -> bytes:
    return b"-" if is_negative else b"+" if b"+" in flags else b" " if b" " in flags else b""


def _integer(
    kind: bytes, length: bytes, flags: bytes, precision: int, bits: int
) -> tuple[bytes, bytes]:
    count = 256 ** INTEGER_BYTES.get(length, 8)
    value, prefix = bits % count, b""
    if kind in b"di":
        value -= count if value >= count // 2 else 0
        prefix = _sign(value < 0, flags)
    digits = (_BASES[kind] % abs(value) if value or precision else b"").rjust(precision, b"0")
    if b"#" in flags and kind == b"o" and not digits.startswith(b"0"):
        digits = b"0" + digits
    if b"#" in flags and kind in b"xX" and value:
        prefix = b"0" + kind
    return prefix, digits


def _hexadecimal(bits: int, flags: bytes, precision: int) -> bytes:
    biased, fraction = divmod(bits, 2**52)
    exponent, whole = (biased - 1023, 2**52 + fraction) if biased else (-1022 * bool(bits), bits)
    if 0 <= precision < 13:
        unit = 16 ** (13 - precision)
        kept, dropped = divmod(whole, unit)
        whole = (kept + (2 * dropped + kept % 2 > unit)) * unit  # A tie goes to the even.
    digits = (b"%013x" % (whole % 2**52)).rstrip(b"0").ljust(precision, b"0")
    point = b"." if digits or b"#" in flags else b""
    return b"%x%s%sp%+d" % (whole >> 52, point, digits, exponent)
