"""Ending a call of the user's code that hangs, once a stop has been asked for.

A call hangs when it has lasted far longer than any before it. The watchdog first raises
`Abandoned` in it. Compiled code, and any thread but the main one, cannot be interrupted so. The
watchdog then does what it can from its own thread.
"""

import os
import signal
import socket
import sys
import threading
import time
import traceback
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Final

MIN_PATIENCE_SECONDS: Final = 5.0
_PATIENCE_IN_LONGEST_CALLS: Final = 10
_UNWINDING_SECONDS: Final = 3.0
_POLL_SECONDS: Final = 0.1
_STOPS: Final = (signal.SIGINT, signal.SIGTERM)
# It breaks into a sleep or a read, and does nothing once its handler is gone. Windows has none.
_INTERRUPT: Final = getattr(signal, "SIGURG", None)
_SOURCES: Final = Path(__file__).parent.parent.parent
_OWN_FOLDERS: Final = tuple(f"{_SOURCES / name}{os.sep}" for name in ("swkit", "swsim", "hpga"))

Call = Callable[[], str]
"""A new object for each call, which says what is being called."""


class Abandoned(BaseException):
    """Raised in a call that hangs. The user's `except Exception` lets it through."""


class Calls:
    """The calls of some code of the user's. Whoever makes them keeps `running` up to date."""

    def __init__(self) -> None:
        self.running: dict[int, Call] = {}
        """By thread."""
        self.hang: str | None = None
        """What did not return, once the watchdog has given up on it."""


@contextmanager
def polling_signals(on_poll: Callable[[int | None], None]) -> Iterator[None]:
    """Call `on_poll` from another thread, ten times a second, with any SIGINT or SIGTERM so far.

    Python runs a signal's handler only between the main thread's bytecodes. This hears the signal
    even while that thread is in compiled code.
    """
    reader, writer = socket.socketpair()
    reader.settimeout(_POLL_SECONDS)
    writer.setblocking(False)

    def listen() -> None:
        signal_number = None
        while True:
            with suppress(TimeoutError):
                if not (numbers := reader.recv(64)):
                    return
                signal_number = signal_number or next(
                    (number for number in numbers if number in _STOPS), None
                )
                if earlier >= 0:  # An event loop waits there for the signals that it handles.
                    with suppress(OSError):
                        os.write(earlier, bytes(n for n in numbers if n not in _STOPS))
            on_poll(signal_number)

    is_main_thread = threading.current_thread() is threading.main_thread()
    earlier = signal.set_wakeup_fd(writer.fileno()) if is_main_thread else -1
    listener = threading.Thread(target=listen, name="watchdog", daemon=True)
    listener.start()
    try:
        yield
    finally:
        if is_main_thread:
            signal.set_wakeup_fd(earlier)
        writer.shutdown(socket.SHUT_WR)
        listener.join()
        reader.close()
        writer.close()


@contextmanager
def exiting_if_unresponsive() -> Iterator[None]:
    """End the process if, after SIGINT or SIGTERM, the main thread stays in one compiled call."""
    place: tuple[int, int] | None = None
    since = 0.0

    def on_poll(signal_number: int | None) -> None:
        nonlocal place, since
        if signal_number is None:
            return
        frame = sys._current_frames()[threading.main_thread().ident or 0]
        if place != (id(frame), frame.f_lasti):
            place, since = (id(frame), frame.f_lasti), time.monotonic()
        elif time.monotonic() - since > MIN_PATIENCE_SECONDS:
            os.write(2, b"Error: a call of compiled code cannot be interrupted. Quitting.\n")
            os._exit(128 + signal_number)

    with polling_signals(on_poll):
        yield


class Watchdog:
    """Watches `calls`, and gives up on one that hangs after a signal, or once `is_late`.

    If that call still does not end, `on_stuck` is told, from the watchdog's thread, with the
    number of the signal if there was one.
    """

    def __init__(self, is_late: Callable[[], bool], on_stuck: Callable[[int | None], None]) -> None:
        self.calls = Calls()
        self._is_late, self._on_stuck = is_late, on_stuck
        self._seen: dict[int, tuple[Call, float]] = {}
        self._longest_seconds = 0.0
        self._hung: tuple[int, Call, float] | None = None
        self._reported: set[int | None] = set()

    @contextmanager
    def watching(self) -> Iterator[None]:
        """Watch `calls`, from another thread, for as long as the block runs."""
        with ExitStack() as stack:
            if _INTERRUPT and threading.current_thread() is threading.main_thread():
                earlier = signal.signal(_INTERRUPT, self._interrupt)
                stack.callback(signal.signal, _INTERRUPT, earlier or signal.SIG_DFL)
            stack.enter_context(polling_signals(self._poll))
            yield

    def watch(self, calls: Calls) -> None:
        """Watch these calls instead, and forget how long the earlier ones took."""
        self.calls, self._seen, self._longest_seconds = calls, {}, 0.0

    def _poll(self, signal_number: int | None) -> None:
        now, running = time.monotonic(), dict(self.calls.running)
        if self._hung:
            _, _, given_up_at = self._hung
            if (
                running
                and now - given_up_at > _UNWINDING_SECONDS
                and signal_number not in self._reported
            ):
                self._reported.add(signal_number)
                self._on_stuck(signal_number)
            return
        for thread, (call, since) in list(self._seen.items()):
            if running.get(thread) is not call:
                self._longest_seconds = max(self._longest_seconds, now - since)
                self._seen.pop(thread, None)
        patience = max(MIN_PATIENCE_SECONDS, _PATIENCE_IN_LONGEST_CALLS * self._longest_seconds)
        for thread, call in running.items():
            _, since = self._seen.setdefault(thread, (call, now))
            if now - since > patience and (signal_number or self._is_late()):
                self._hung = thread, call, now
                self.calls.hang = f"{call()} has not returned in {now - since:.0f} s{_line(thread)}"
                if _INTERRUPT and (main := threading.main_thread().ident):
                    signal.pthread_kill(main, _INTERRUPT)
                return

    def _interrupt(self, number: int, frame: object) -> None:
        if self._hung and threading.get_ident() in self.calls.running:
            raise Abandoned


def _line(thread: int) -> str:
    """The deepest line that a thread has reached in the user's file that swsim called."""
    frames = traceback.extract_stack(sys._current_frames().get(thread))
    ours = [place for place, each in enumerate(frames) if each.filename.startswith(_OWN_FOLDERS)]
    users = frames[ours[-1] + 1 :] if ours else []
    for frame in reversed(users):
        if frame.filename == users[0].filename:
            return f"\n  {frame.filename}:{frame.lineno}: {frame.line}"
    return ""
