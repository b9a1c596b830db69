"""The `printf` family, and the other calls that write text."""

import errno

from swsim.runtime.athread.error_numbers import failing, failure, last_error
from swsim.runtime.athread.formatting import formatted
from swsim.runtime.athread.library import Int, Rest, served
from swsim.runtime.athread.open_files import STDERR, STDOUT, files_of, stream_of
from swsim.runtime.athread.streams import CStream
from swsim.runtime.athread.system_calls import heap_allocate
from swsim.runtime.athread.thread import Thread


def _print(thread: Thread, stream: CStream, form: bytes, rest: Rest) -> int:
    stream.write(text := formatted(thread, form, rest))
    return len(text)


@served("printf")
def _printf(thread: Thread, form: bytes, rest: Rest) -> int:
    return _fprintf(thread, STDOUT, form, rest)


@served("fprintf")
@failing(-1)
def _fprintf(thread: Thread, file: int, form: bytes, rest: Rest) -> int:
    return _print(thread, stream_of(thread, file), form, rest)


@served("dprintf")
@failing(-1)
def _dprintf(thread: Thread, descriptor: Int, form: bytes, rest: Rest) -> int:
    return _print(thread, files_of(thread).stream(descriptor), form, rest)


@served("sprintf")
def _sprintf(thread: Thread, target: int, form: bytes, rest: Rest) -> int:
    return _snprintf(thread, target, -1, form, rest)


@served("snprintf")
@failing(-1)
def _snprintf(thread: Thread, target: int, size_bytes: int, form: bytes, rest: Rest) -> int:
    text = formatted(thread, form, rest)
    if size_bytes:
        thread.write(target, text[: size_bytes % 2**64 - 1] + b"\0")
    return len(text)


@served("asprintf")
@failing(-1)
def _asprintf(thread: Thread, result: int, form: bytes, rest: Rest) -> int:
    text = formatted(thread, form, rest)
    if not (address := heap_allocate(thread, len(text) + 1)):
        raise failure(errno.ENOMEM)
    thread.write(address, text + b"\0")
    thread.pack("q", result, address)
    return len(text)


@served("vprintf")
def _vprintf(thread: Thread, form: bytes, arguments: int) -> int:
    return _printf(thread, form, thread.slots(arguments))


@served("vfprintf")
def _vfprintf(thread: Thread, file: int, form: bytes, arguments: int) -> int:
    return _fprintf(thread, file, form, thread.slots(arguments))


@served("vdprintf")
def _vdprintf(thread: Thread, descriptor: Int, form: bytes, arguments: int) -> int:
    return _dprintf(thread, descriptor, form, thread.slots(arguments))


@served("vsprintf")
def _vsprintf(thread: Thread, target: int, form: bytes, arguments: int) -> int:
    return _sprintf(thread, target, form, thread.slots(arguments))


@served("vsnprintf")
def _vsnprintf(thread: Thread, target: int, size_bytes: int, form: bytes, arguments: int) -> int:
    return _snprintf(thread, target, size_bytes, form, thread.slots(arguments))


@served("vasprintf")
def _vasprintf(thread: Thread, result: int, form: bytes, arguments: int) -> int:
    return _asprintf(thread, result, form, thread.slots(arguments))


@served("puts")
@failing(-1)
def _puts(thread: Thread, text: bytes) -> int:
    stream_of(thread, STDOUT).write(text + b"\n")
    return len(text) + 1


@served("fputs", "fputs_unlocked")
@failing(-1)
def _fputs(thread: Thread, text: bytes, file: int) -> int:
    stream_of(thread, file).write(text)
    return 1


@served("putchar", "putchar_unlocked")
def _putchar(thread: Thread, byte: Int) -> int:
    return _fputc(thread, byte, STDOUT)


@served("fputc", "putc", "fputc_unlocked", "putc_unlocked")
@failing(-1)
def _fputc(thread: Thread, byte: Int, file: int) -> int:
    stream_of(thread, file).write(bytes([byte % 256]))
    return byte % 256


@served("perror")
@failing(0)
def _perror(thread: Thread, prefix: int) -> None:
    text = thread.string(prefix) if prefix else b""
    stream_of(thread, STDERR).write((text + b": " if text else b"") + last_error(thread) + b"\n")
