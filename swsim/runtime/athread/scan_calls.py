"""The `scanf` family. As in glibc, a field takes all that could begin a number."""

import errno
import re
from functools import lru_cache
from typing import Final

from swsim.records.faults import BadCall
from swsim.runtime.athread import numerals
from swsim.runtime.athread.error_numbers import failing, failure
from swsim.runtime.athread.formatting import bounded, store_integer
from swsim.runtime.athread.library import Rest, served
from swsim.runtime.athread.numerals import SPACES
from swsim.runtime.athread.open_files import STDIN, stream_of
from swsim.runtime.athread.streams import CStream, StringStream
from swsim.runtime.athread.system_calls import heap_allocate
from swsim.runtime.athread.thread import Thread

_DIRECTIVE: Final = re.compile(
    rb"(?P<space>\s+)|(?P<literal>[^%])|%(?P<skips>\*?)'?(?P<width>\d*)(?P<allocates>m?)"
    rb"(?P<length>hh|ll|[hlLqjzt]?)(?P<kind>\[\^?+.[^]]*\]|.?)",
    re.DOTALL,
)
_BASES: Final = {b"d": 10, b"i": 0, b"u": 10, b"o": 8, b"x": 16, b"X": 16, b"p": 16}
_FLOATS: Final = frozenset(bytes([kind]) for kind in b"aAeEfFgG")
_TEXTS: Final = {b"s": re.compile(rb"\S*"), b"c": re.compile(rb".*", re.DOTALL)}


@failing(-1)
def _scan(thread: Thread, stream: CStream, form: bytes, rest: Rest) -> int:
    assigned, start = 0, stream.taken_bytes
    for directive in _DIRECTIVE.finditer(form):
        kind, is_kept = directive["kind"], not directive["skips"]
        if kind == b"n":
            if is_kept:
                store_integer(thread, next(rest), directive["length"], stream.taken_bytes - start)
            continue
        if directive["space"] or (kind and kind[:1] not in b"c["):
            stream.take(SPACES)
        if directive["space"]:
            continue
        if stream.is_exhausted():
            return assigned or -1
        if directive["literal"] or kind == b"%":
            if not stream.take(re.compile(re.escape(directive["literal"] or kind) + b"?"), 1):
                break
        elif _convert(thread, stream, directive, next(rest) if is_kept else None):
            assigned += is_kept
        else:
            break
    return assigned


def _convert(
    thread: Thread, stream: CStream, directive: re.Match[bytes], target: int | None
) -> bool:
    """Whether the next field is of the right kind."""
    kind, length = directive["kind"], directive["length"]
    width = bounded(directive["width"]) or (1 if kind == b"c" else 2**62)
    if kind in _BASES:
        text = stream.take(numerals.integer_start(_BASES[kind]), width)
        value, size = numerals.parse_integer(thread, text, _BASES[kind], kind in b"di")
        if size and target is not None:
            store_integer(thread, target, b"l" if kind == b"p" else length, value)
        return bool(size)
    if kind in _FLOATS:
        text = stream.take(numerals.FLOAT_START, width)
        number, size = numerals.parse_float(thread, text, is_single=not length)
        if size and target is not None:
            thread.pack("d" if length else "f", target, number)
        return bool(size)
    if kind not in _TEXTS and len(kind) < 2:
        return False
    if length == b"l":
        raise BadCall("wide characters (%lc and %ls) are not supported")
    text = stream.take(_TEXTS.get(kind) or _set_of(kind[1:-1]), width)
    if text and target is not None:
        if directive["allocates"]:
            if not (block := heap_allocate(thread, len(text) + 1)):
                raise failure(errno.ENOMEM)
            thread.pack("q", target, block)
            target = block
        thread.write(target, text if kind == b"c" else text + b"\0")
    return bool(text)


@lru_cache(maxsize=16)
def _set_of(listed: bytes) -> re.Pattern[bytes]:
    """For what stands between the brackets of "%[...]"."""
    is_inverted, members = listed.startswith(b"^"), set[int]()
    listed = listed[is_inverted:]
    for at, byte in enumerate(listed):
        if byte == ord("-") and 0 < at < len(listed) - 1 and listed[at - 1] <= listed[at + 1]:
            members.update(range(listed[at - 1], listed[at + 1]))
        else:
            members.add(byte)
    escaped = b"".join(rb"\x%02x" % byte for byte in members)
    return re.compile(b"[%s%s]*" % (b"^" * is_inverted, escaped))


@served("scanf")
def _scanf(thread: Thread, form: bytes, rest: Rest) -> int:
    return _fscanf(thread, STDIN, form, rest)


@served("fscanf")
def _fscanf(thread: Thread, file: int, form: bytes, rest: Rest) -> int:
    return _scan(thread, stream_of(thread, file), form, rest)


@served("sscanf")
def _sscanf(thread: Thread, text: int, form: bytes, rest: Rest) -> int:
    return _scan(thread, StringStream(thread, text), form, rest)


@served("vscanf")
def _vscanf(thread: Thread, form: bytes, arguments: int) -> int:
    return _scanf(thread, form, thread.slots(arguments))


@served("vfscanf")
def _vfscanf(thread: Thread, file: int, form: bytes, arguments: int) -> int:
    return _fscanf(thread, file, form, thread.slots(arguments))


@served("vsscanf")
def _vsscanf(thread: Thread, text: int, form: bytes, arguments: int) -> int:
    return _sscanf(thread, text, form, thread.slots(arguments))
