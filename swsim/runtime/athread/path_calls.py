"""The calls on the names of files and folders, and on the environment's variables."""

import errno
import os
import stat
from typing import Final

from swsim.runtime.athread.error_numbers import failing, failure
from swsim.runtime.athread.library import Int, served
from swsim.runtime.athread.open_files import files_of
from swsim.runtime.athread.streams import FileStream
from swsim.runtime.athread.system_calls import heap_allocate
from swsim.runtime.athread.thread import Thread

_STAT_LAYOUT: Final = "QQII24xqi4xq56x"
"""Owners and times stay 0, so that a run does not depend on them."""
_BLOCK_BYTES: Final = 4096


@served("stat", "lstat")
@failing(-1)
def _stat(thread: Thread, name: int, result: int) -> None:
    _describe(thread, files_of(thread).path(thread, name).stat(), result)


@served("fstat")
@failing(-1)
def _fstat(thread: Thread, descriptor: Int, result: int) -> None:
    if isinstance(stream := files_of(thread).stream(descriptor), FileStream):
        _describe(thread, os.fstat(stream.file.fileno()), result)
    else:
        thread.pack(_STAT_LAYOUT, result, 0, 0, stat.S_IFIFO | 0o600, 1, 0, _BLOCK_BYTES, 0)


def _describe(thread: Thread, status: os.stat_result, result: int) -> None:
    identity = status.st_dev, status.st_ino, status.st_mode, status.st_nlink
    sizes = status.st_size, _BLOCK_BYTES, -(-status.st_size // 512)
    thread.pack(_STAT_LAYOUT, result, *identity, *sizes)


@served("access")
@failing(-1)
def _access(thread: Thread, name: int, mode: Int) -> None:
    path = files_of(thread).path(thread, name)
    path.stat()
    if not os.access(path, mode & 7):
        raise failure(errno.EACCES)


@served("mkdir")
@failing(-1)
def _mkdir(thread: Thread, name: int, mode: Int) -> None:
    files_of(thread).path(thread, name).mkdir(mode & 0o777)


@served("remove")
@failing(-1)
def _remove(thread: Thread, name: int) -> None:
    path = files_of(thread).path(thread, name, is_entry=True)
    path.rmdir() if stat.S_ISDIR(path.lstat().st_mode) else path.unlink()


@served("unlink")
@failing(-1)
def _unlink(thread: Thread, name: int) -> None:
    files_of(thread).path(thread, name, is_entry=True).unlink()


@served("rmdir")
@failing(-1)
def _rmdir(thread: Thread, name: int) -> None:
    files_of(thread).path(thread, name, is_entry=True).rmdir()


@served("rename")
@failing(-1)
def _rename(thread: Thread, old: int, new: int) -> None:
    source, target = (files_of(thread).path(thread, name, is_entry=True) for name in (old, new))
    source.rename(target)


@served("getcwd")
@failing(0)
def _getcwd(thread: Thread, target: int, size_bytes: int) -> int:
    text = os.fsencode(files_of(thread).folder) + b"\0"
    if (target or size_bytes) and size_bytes % 2**64 < len(text):
        raise failure(errno.ERANGE)
    if not (target := target or heap_allocate(thread, size_bytes or len(text))):
        raise failure(errno.ENOMEM)
    thread.write(target, text)
    return target


def _variables(thread: Thread) -> dict[bytes, int]:
    """The address of each value that the program has read or set, or 0 if it has unset it."""
    variables: dict[bytes, int] = thread.environment.shared.setdefault("variables", {})
    return variables


def _keep(thread: Thread, name: bytes, value: bytes) -> None:
    # The name counts against the program's memory too, as the host has to hold it.
    if not (address := thread.space.allocate(len(name) + len(value) + 1, "the environment")):
        raise failure(errno.ENOMEM)
    thread.write(address, value + b"\0")
    _variables(thread)[name] = address


@served("getenv", "secure_getenv")
@failing(0)
def _getenv(thread: Thread, name: bytes) -> int:
    if name not in _variables(thread) and name in os.environb:
        _keep(thread, name, os.environb[name])
    return _variables(thread).get(name, 0)


@served("setenv")
@failing(-1)
def _setenv(thread: Thread, name: bytes, value: bytes, overwrites: Int) -> None:
    """Only the process sees it."""
    if not name or b"=" in name:
        raise failure(errno.EINVAL)
    if overwrites or not _getenv(thread, name):
        _keep(thread, name, value)


@served("unsetenv")
def _unsetenv(thread: Thread, name: bytes) -> None:
    if _getenv(thread, name):
        _variables(thread)[name] = 0
