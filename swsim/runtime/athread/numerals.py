"""Numbers from text: `strtol`, `strtod` and their kin."""

import errno
import math
import re
import struct
from decimal import Decimal, InvalidOperation
from functools import cache
from typing import Final

from swsim.runtime.athread.error_numbers import failing, failure, set_errno
from swsim.runtime.athread.library import Int, as_int, served
from swsim.runtime.athread.streams import StringStream
from swsim.runtime.athread.thread import Thread, bits_of

SPACES: Final = re.compile(rb"\s*")
FLOAT_START: Final = re.compile(
    rb"[-+]?(?:0x(?:(?:[\da-f]+\.?|\.(?=[\da-f]))[\da-f]*(?:p[-+]?\d*)?|\.)?"
    rb"|(?:\d+\.?|\.(?=\d))\d*(?:e[-+]?\d*)?|\."
    rb"|i(?:n(?:f(?:i(?:n(?:i(?:ty?)?)?)?)?)?)?|n(?:a(?:n(?:\(\w*\)?)?)?)?)?",
    re.IGNORECASE,
)
"""Matches a floating-point number, or as much as could begin one."""

_FLOAT: Final = re.compile(
    rb"[-+]?(?:(?P<hex>0x(?:[\da-f]+\.?|\.(?=[\da-f]))[\da-f]*(?:p[-+]?\d+)?)"
    rb"|(?P<decimal>(?:\d+\.?|\.(?=\d))\d*(?:e[-+]?\d+)?)|inf(?:inity)?|(?P<nan>nan(?:\(\w*\))?))",
    re.IGNORECASE,
)
_DIGITS: Final = b"0123456789abcdefghijklmnopqrstuvwxyz"


@cache
def integer_start(base: int) -> re.Pattern[bytes]:
    """Matches an integer, or as much as could begin one. Base 0 means C's prefixes."""
    special = {0: rb"0x[\da-f]*|0[0-7]*|\d*", 16: rb"(?:0x)?[\da-f]*"}
    return re.compile(rb"[-+]?(?:%s)" % special.get(base, b"[%s]*" % _DIGITS[:base]), re.IGNORECASE)


def parse_integer(thread: Thread, text: bytes, base: int, is_signed: bool) -> tuple[int, int]:
    """The long in what `integer_start` matched, and its length: 0 if there is none."""
    digits, length = text.lstrip(b"+-"), len(text)
    if not digits:
        return 0, 0
    if base in (0, 16) and digits[:2] in (b"0x", b"0X"):
        digits, base, length = digits[2:], 16, length - (len(digits) == 2)
    base = base or (8 if digits.startswith(b"0") else 10)
    size = int(digits.lstrip(b"0")[:65] or b"0", base)  # More would overflow in any base.
    value = -size if text.startswith(b"-") else size
    if -(2**63) <= value < 2**63 if is_signed else size < 2**64:
        return value, length
    set_errno(thread, errno.ERANGE)
    return max(-(2**63), min(value, 2**63 - 1)) if is_signed else -1, length


def parse_float(thread: Thread, text: bytes, is_single: bool) -> tuple[float, int]:
    """The number with which a text begins, and its length: 0 if there is none."""
    if not (match := _FLOAT.match(text)):
        return 0.0, 0
    if digits := match["decimal"] or match["hex"]:
        try:
            size = float(digits) if match["decimal"] else float.fromhex(digits.decode())
        except OverflowError:
            size = math.inf
        size = _as_single(size, match["decimal"]) if is_single else size
        is_tiny = size < 2.0 ** (-126 if is_single else -1022) and not (size and match["hex"])
        if math.isinf(size) or (is_tiny and digits.strip(b"0xX.")[:1] not in b"eEpP"):
            set_errno(thread, errno.ERANGE)
    else:
        size = math.nan if match["nan"] else math.inf
    return math.copysign(size, -1 if text.startswith(b"-") else 1), match.end()


def _as_single(size: float, decimal: bytes | None) -> float:
    try:
        if decimal and bits_of(size) % 2**29 == 2**28:  # Rounding twice may break a tie wrongly.
            side = Decimal(decimal.decode()).compare(Decimal(size))
            size = math.nextafter(size, size + size * float(side))
        return float(struct.unpack("<f", struct.pack("<f", size))[0])
    except (OverflowError, InvalidOperation):
        return math.inf


def _start_of(thread: Thread, address: int, pattern: re.Pattern[bytes]) -> tuple[int, bytes]:
    stream = StringStream(thread, address)
    return address + len(stream.take(SPACES)), stream.peek(pattern)


@failing(0)
def _to_integer(thread: Thread, address: int, end: int, base: int, is_signed: bool) -> int:
    if base and not 2 <= base <= len(_DIGITS):
        raise failure(errno.EINVAL)
    start, text = _start_of(thread, address, integer_start(base))
    value, length = parse_integer(thread, text, base, is_signed)
    if end:
        thread.pack("q", end, start + length if length else address)
    return value


@failing(0)
def _to_float(thread: Thread, address: int, end: int, is_single: bool) -> float:
    start, text = _start_of(thread, address, FLOAT_START)
    value, length = parse_float(thread, text, is_single)
    if end:
        thread.pack("q", end, start + length if length else address)
    return value


@served("strtol", "strtoll", "strtoimax")
def _strtol(thread: Thread, address: int, end: int, base: Int) -> int:
    return _to_integer(thread, address, end, base, True)


@served("strtoul", "strtoull", "strtoumax")
def _strtoul(thread: Thread, address: int, end: int, base: Int) -> int:
    return _to_integer(thread, address, end, base, False)


@served("strtod")
def _strtod(thread: Thread, address: int, end: int) -> float:
    return _to_float(thread, address, end, False)


@served("strtof")
def _strtof(thread: Thread, address: int, end: int) -> float:
    return _to_float(thread, address, end, True)


@served("atoi")
def _atoi(thread: Thread, address: int) -> int:
    return as_int(_atol(thread, address))


@served("atol", "atoll")
def _atol(thread: Thread, address: int) -> int:
    return _to_integer(thread, address, 0, 10, True)


@served("atof")
def _atof(thread: Thread, address: int) -> float:
    return _to_float(thread, address, 0, False)
