"""`errno`, which each thread has for itself, and the calls that fail by setting it."""

import errno
import os
from collections.abc import Callable
from functools import wraps
from typing import Any, cast

from swsim.runtime.athread.library import Function, Int, served
from swsim.runtime.athread.thread import Thread

_KNOWN_ERRORS = range(134)


def failure(number: int) -> OSError:
    """What a call raises to fail with this `errno`."""
    return OSError(number, os.strerror(number))


def failing(result: int) -> Callable[[Function], Function]:
    """Make a served function give `result`, and set `errno`, when it raises `OSError`."""

    def decorate(function: Function) -> Function:
        @wraps(function)
        def guarded(thread: Thread, *arguments: Any) -> Any:
            try:
                return function(thread, *arguments)
            except BrokenPipeError:  # Nobody reads the output. That ends a real process too.
                raise
            except OSError as error:
                set_errno(thread, error.errno or errno.EIO)
                return result

        return cast(Function, guarded)

    return decorate


def set_errno(thread: Thread, number: int) -> None:
    """That of this thread."""
    thread.pack("i", _errno_location(thread), number)


def last_error(thread: Thread) -> bytes:
    """The thread's `errno`, in words."""
    return _words(thread.unpack("i", _errno_location(thread))[0])


def _words(number: int) -> bytes:
    return os.strerror(number).encode() if number in _KNOWN_ERRORS else b"Unknown error %d" % number


@served("__errno_location", is_priced=False)
def _errno_location(thread: Thread) -> int:
    if "errno" not in thread.local:
        thread.local["errno"] = thread.space.allocate(4, "errno")
        thread.pack("i", thread.local["errno"], 0)
    return int(thread.local["errno"])


@served("strerror")
def _strerror(thread: Thread, number: Int) -> int:
    """Each known error keeps its text. The unknown ones share theirs."""
    shared, key = thread.environment.shared, ("strerror", number in _KNOWN_ERRORS and number + 1)
    if key not in shared:
        shared[key] = thread.space.allocate(128, "the text of an error")
    thread.write(shared[key], _words(number)[:127] + b"\0")
    return int(shared[key])
