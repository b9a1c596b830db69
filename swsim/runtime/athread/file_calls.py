"""The calls that open, read and write files, by `FILE *` or by descriptor."""

import errno
import os
import re
from typing import Final

from swsim.runtime.athread.error_numbers import failing, failure
from swsim.runtime.athread.library import Int, served
from swsim.runtime.athread.open_files import STDIN, files_of, stream_of
from swsim.runtime.athread.streams import CHUNK_BYTES, CStream, FileStream
from swsim.runtime.athread.system_calls import heap_resize
from swsim.runtime.athread.thread import Thread

_MODES: Final = {
    b"r": (os.O_RDONLY, 0),
    b"w": (os.O_WRONLY, os.O_CREAT | os.O_TRUNC),
    b"a": (os.O_WRONLY, os.O_CREAT | os.O_APPEND),
}
_FLAGS: Final = {
    0o1: os.O_WRONLY, 0o2: os.O_RDWR, 0o100: os.O_CREAT, 0o200: os.O_EXCL, 0o1000: os.O_TRUNC,
    0o2000: os.O_APPEND,
}  # fmt: skip
"""The host's, for each of the headers' that matters."""


@served("fopen", "fopen64")
@failing(0)
def _fopen(thread: Thread, name: int, mode: bytes) -> int:
    return files_of(thread).pointer_to(_open_in_mode(thread, name, mode))


def _open_in_mode(thread: Thread, name: int, mode: bytes) -> int:
    if mode[:1] not in _MODES:
        raise failure(errno.EINVAL)
    access, flags = _MODES[mode[:1]]
    flags |= (os.O_RDWR if b"+" in mode else access) | (os.O_EXCL if b"x" in mode else 0)
    descriptor = files_of(thread).open(thread, name, flags)
    if mode[:1] == b"a" and b"+" not in mode:
        files_of(thread).stream(descriptor).seek(0, os.SEEK_END)
    return descriptor


@served("freopen")
@failing(0)
def _freopen(thread: Thread, name: int, mode: bytes, file: int) -> int:
    files = files_of(thread)
    descriptor = files.descriptor_of(file)
    if name:
        stream = files.streams.pop(_open_in_mode(thread, name, mode))
        files.streams[descriptor].close()
        files.streams[descriptor] = stream
    return file


@served("fdopen")
@failing(0)
def _fdopen(thread: Thread, descriptor: Int) -> int:
    return files_of(thread).pointer_to(descriptor)


@served("fileno")
def _fileno(thread: Thread, file: int) -> int:
    return files_of(thread).descriptor_of(file)


@served("open", "open64")
@failing(-1)
def _open(thread: Thread, name: int, flags: Int, mode: Int) -> int:
    own_flags = sum(own for flag, own in _FLAGS.items() if flags & flag)
    return files_of(thread).open(thread, name, own_flags, mode)


@served("creat")
def _creat(thread: Thread, name: int, mode: Int) -> int:
    return _open(thread, name, 0o1101, mode)


@served("fclose")
def _fclose(thread: Thread, file: int) -> int:
    return _close(thread, _fileno(thread, file))


@served("close")
@failing(-1)
def _close(thread: Thread, descriptor: Int) -> int:
    files_of(thread).close(descriptor)
    return 0


@served("fflush", "fflush_unlocked")
@failing(-1)
def _fflush(thread: Thread, file: int) -> None:
    for stream in [stream_of(thread, file)] if file else files_of(thread).streams.values():
        stream.flush()


@served("setbuf", "setvbuf", "setlinebuf", "setbuffer", "flockfile", "funlockfile")
def _no_buffer(thread: Thread, file: int) -> None:
    """Each call writes at once and as a whole, so there is nothing to set or to lock."""
    stream_of(thread, file)


@served("fsync", "isatty")
@failing(0)
def _no_terminal(thread: Thread, descriptor: Int) -> None:
    """No stream is a terminal, so that a program takes the same cycles wherever it prints."""
    files_of(thread).stream(descriptor).flush()


def _read_into(thread: Thread, stream: CStream, target: int, size_bytes: int) -> int:
    done_bytes = 0
    while data := stream.read(min(size_bytes - done_bytes, CHUNK_BYTES)):
        thread.write(target + done_bytes, data)
        done_bytes += len(data)
    return done_bytes


def _write_from(thread: Thread, stream: CStream, source: int, size_bytes: int) -> None:
    view = thread.view(source, size_bytes)
    for start in range(0, size_bytes, CHUNK_BYTES):
        stream.write(view[start : start + CHUNK_BYTES].tobytes())


@served("fread", "fread_unlocked")
@failing(0)
def _fread(thread: Thread, target: int, each_bytes: int, count: int, file: int) -> int:
    stream, each_bytes = stream_of(thread, file), each_bytes % 2**64
    return _read_into(thread, stream, target, each_bytes * (count % 2**64)) // (each_bytes or 1)


@served("fwrite", "fwrite_unlocked")
@failing(0)
def _fwrite(thread: Thread, source: int, each_bytes: int, count: int, file: int) -> int:
    _write_from(thread, stream_of(thread, file), source, (each_bytes % 2**64) * (count % 2**64))
    return count if each_bytes else 0


@served("read")
@failing(-1)
def _read(thread: Thread, descriptor: Int, target: int, size_bytes: int) -> int:
    stream = files_of(thread).stream(descriptor)
    stream.has_ended = False
    if isinstance(stream, FileStream):
        return _read_into(thread, stream, target, size_bytes % 2**64)
    thread.write(target, data := stream.read(min(size_bytes % 2**64, CHUNK_BYTES)))
    return len(data)


@served("write")
@failing(-1)
def _write(thread: Thread, descriptor: Int, source: int, size_bytes: int) -> int:
    _write_from(thread, files_of(thread).stream(descriptor), source, size_bytes % 2**64)
    return size_bytes


@served("fgetc", "getc", "fgetc_unlocked", "getc_unlocked")
@failing(-1)
def _fgetc(thread: Thread, file: int) -> int:
    return next(iter(stream_of(thread, file).read(1)), -1)


@served("getchar", "getchar_unlocked")
def _getchar(thread: Thread) -> int:
    return _fgetc(thread, STDIN)


@served("ungetc")
@failing(-1)
def _ungetc(thread: Thread, byte: Int, file: int) -> int:
    stream = stream_of(thread, file)
    if byte == -1:
        return -1
    stream.push_back(byte % 256)
    return byte % 256


def _line(stream: CStream, end: int, most_bytes: int = 2**62) -> bytes:
    text = stream.take(re.compile(rb"[^\x%02x]*" % end), most_bytes)
    return text + stream.read(len(text) < most_bytes)


@served("fgets", "fgets_unlocked")
@failing(0)
def _fgets(thread: Thread, target: int, size_bytes: Int, file: int) -> int:
    stream = stream_of(thread, file)
    text = _line(stream, ord("\n"), size_bytes - 1) if size_bytes > 1 else b""
    if not text and size_bytes != 1:
        return 0
    thread.write(target, text + b"\0")
    return target


@served("getdelim")
@failing(-1)
def _getdelim(thread: Thread, line: int, size: int, end: Int, file: int) -> int:
    (address,), (size_bytes,) = thread.unpack("q", line), thread.unpack("Q", size)
    if not (text := _line(stream_of(thread, file), end % 256)):
        return -1
    if not address or size_bytes <= len(text):
        size_bytes = max(120, 2 * len(text))
        if not (address := heap_resize(thread, address, size_bytes)):
            raise failure(errno.ENOMEM)
        thread.pack("q", line, address)
        thread.pack("q", size, size_bytes)
    thread.write(address, text + b"\0")
    return len(text)


@served("getline")
def _getline(thread: Thread, line: int, size: int, file: int) -> int:
    return _getdelim(thread, line, size, ord("\n"), file)


@served("feof")
def _feof(thread: Thread, file: int) -> int:
    return stream_of(thread, file).has_ended


@served("ferror")
def _ferror(thread: Thread, file: int) -> int:
    return stream_of(thread, file).has_failed


@served("clearerr")
def _clearerr(thread: Thread, file: int) -> None:
    stream = stream_of(thread, file)
    stream.has_ended = stream.has_failed = False


@served("fseek", "fseeko")
def _fseek(thread: Thread, file: int, offset: int, whence: Int) -> int:
    return min(_lseek(thread, _fileno(thread, file), offset, whence), 0)


@served("rewind")
def _rewind(thread: Thread, file: int) -> None:
    _fseek(thread, file, 0, os.SEEK_SET)
    _clearerr(thread, file)


@served("lseek", "lseek64")
@failing(-1)
def _lseek(thread: Thread, descriptor: Int, offset: int, whence: Int) -> int:
    return files_of(thread).stream(descriptor).seek(offset, whence)


@served("ftell", "ftello")
@failing(-1)
def _ftell(thread: Thread, file: int) -> int:
    return stream_of(thread, file).tell()
