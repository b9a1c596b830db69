"""Dates. Local time is UTC, so that a run does not depend on where it is made."""

import calendar
import errno
import re
import time
from datetime import UTC, datetime, timedelta
from typing import Final

from swsim.runtime.athread.error_numbers import failing, failure
from swsim.runtime.athread.library import served
from swsim.runtime.athread.thread import Thread

START_SECONDS: Final = calendar.timegm((2020, 1, 1, 0, 0, 0))
"""The date of cycle 0. `library/clocks.c` has it too."""

_EPOCH: Final = datetime.fromtimestamp(0, UTC)
_CONVERSION: Final = re.compile(rb"%[-_0^]?[EO]?[a-zA-Z%]")
_ZONES: Final = {b"%Z": b"UTC", b"%z": b"+0000"}
_DATE_AT, _TEXT_AT, _ZONE_AT, _STATIC_BYTES = 0, 64, 128, 132


def _static(thread: Thread, offset: int) -> int:
    """An address in the block whose results each call overwrites."""
    shared = thread.environment.shared
    if "calendar" not in shared:
        shared["calendar"] = thread.space.allocate(_STATIC_BYTES, "the library's date")
        thread.write(shared["calendar"] + _ZONE_AT, b"UTC\0")
    return int(shared["calendar"]) + offset


def _store(thread: Thread, seconds: int, result: int) -> int:
    try:
        date = (_EPOCH + timedelta(seconds=seconds)).timetuple()
    except OverflowError:
        raise failure(errno.EOVERFLOW) from None
    year, month, day, hour, minute, second, weekday, year_day, _ = date
    fields = second, minute, hour, day, month - 1, year - 1900, (weekday + 1) % 7, year_day - 1
    thread.pack("8i16xq", result, *fields, _static(thread, _ZONE_AT))
    return result


def _text(thread: Thread, form: bytes, date: int) -> bytes:
    second, minute, hour, day, month, year, weekday, year_day = thread.unpack("8i", date)
    fields = year + 1900, month + 1, day, hour, minute, second, (weekday - 1) % 7, year_day + 1, 0

    def convert(match: re.Match[bytes]) -> bytes:
        if match[0].endswith(b"s"):
            return b"%d" % calendar.timegm(fields)
        return _ZONES.get(match[0]) or time.strftime(match[0].decode(), fields).encode()

    try:
        return _CONVERSION.sub(convert, form)
    except (ValueError, OverflowError):
        raise failure(errno.EINVAL) from None


@served("gmtime_r", "localtime_r")
@failing(0)
def _gmtime_r(thread: Thread, seconds: int, result: int) -> int:
    return _store(thread, thread.unpack("q", seconds)[0], result)


@served("gmtime", "localtime")
def _gmtime(thread: Thread, seconds: int) -> int:
    return _gmtime_r(thread, seconds, _static(thread, _DATE_AT))


@served("mktime", "timegm")
@failing(-1)
def _mktime(thread: Thread, date: int) -> int:
    second, minute, hour, day, month, year = thread.unpack("6i", date)
    year, month = divmod(12 * (year + 1900) + month, 12)
    if not datetime.min.year <= year <= datetime.max.year:
        raise failure(errno.EOVERFLOW)
    _store(thread, seconds := calendar.timegm((year, month + 1, day, hour, minute, second)), date)
    return seconds


@served("asctime_r")
@failing(0)
def _asctime_r(thread: Thread, date: int, result: int) -> int:
    thread.write(result, _text(thread, b"%a %b %e %H:%M:%S %Y\n", date) + b"\0")
    return result


@served("asctime")
def _asctime(thread: Thread, date: int) -> int:
    return _asctime_r(thread, date, _static(thread, _TEXT_AT))


@served("ctime_r")
def _ctime_r(thread: Thread, seconds: int, result: int) -> int:
    date = _gmtime(thread, seconds)
    return date and _asctime_r(thread, date, result)


@served("ctime")
def _ctime(thread: Thread, seconds: int) -> int:
    return _ctime_r(thread, seconds, _static(thread, _TEXT_AT))


@served("strftime")
@failing(0)
def _strftime(thread: Thread, target: int, size_bytes: int, form: int, date: int) -> int:
    if len(text := thread.string(form, 2**16)) == 2**16:
        raise failure(errno.EOVERFLOW)
    if len(text := _text(thread, text, date)) >= size_bytes % 2**64:
        return 0
    thread.write(target, text + b"\0")
    return len(text)
