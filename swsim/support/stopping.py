"""Stopping a long loop in good order: on a signal, or when its time is up."""

import os
import signal
import threading
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from typing import Final, Literal

from swsim.support.ranks import Ranks

Reason = Literal["SIGINT", "SIGTERM", "max-wall"]

# Ranks must all stop at one turn of the loop. Asking each other at every turn would slow them.
_SECONDS_BETWEEN_POLLS: Final = 0.2
# A launcher may pass on a Ctrl-C that the terminal has already delivered.
_ECHO_SECONDS: Final = 1.0

_STOPPING: Final = b"Stopping in good order. Press Ctrl-C again to quit at once.\n"
_CLEAR_LINE: Final = b"\r\x1b[K"


class Stopper:
    def __init__(self, ranks: Ranks) -> None:
        self._ranks = ranks
        self._began_at = self._polled_at = self._signalled_at = time.monotonic()
        self._signal: Reason | None = None
        self._turns_between_polls = self._turns_left = 1
        self.max_wall_seconds: float | None = None
        self.reason: Reason | None = None

    @contextmanager
    def holding_signals(self) -> Iterator["Stopper"]:
        """A signal to any rank asks for a stop, and reaches them all when the block has ended.

        A second Ctrl-C does not wait.
        """
        is_main_thread = threading.current_thread() is threading.main_thread()
        numbers = (signal.SIGINT, signal.SIGTERM) if is_main_thread else ()
        before = {number: signal.signal(number, self._on_signal) for number in numbers}
        try:
            yield self
            held = _first(self._ranks.gather(self._signal))
        finally:
            for number, handler in before.items():
                signal.signal(number, signal.SIG_DFL if handler is None else handler)
        if held := held or self._signal:
            number = signal.Signals[held]
            if not callable(before.get(number)):
                raise SystemExit(128 + number)
            signal.raise_signal(number)

    def should_stop(self) -> bool:
        """All ranks ask once a turn, and all get the same answer."""
        self._turns_left -= 1
        if self._turns_left > 0:
            return False
        now, turns = time.monotonic(), self._turns_between_polls
        is_late = now - self._began_at >= (self.max_wall_seconds or float("inf"))
        reason = self._signal or ("max-wall" if is_late else None)
        if self._ranks.size > 1:
            in_time = turns * _SECONDS_BETWEEN_POLLS / max(now - self._polled_at, 1e-9)
            votes = self._ranks.gather((reason, max(1, int(min(in_time, 2 * turns)))))
            reason = _first(reason for reason, _ in votes)
            turns = min(turns for _, turns in votes)
        self._turns_between_polls = self._turns_left = turns
        self._polled_at, self.reason = now, reason
        return reason is not None

    def _on_signal(self, number: int, frame: object) -> None:
        now = time.monotonic()
        if self._signal is None:
            self._signal = "SIGINT" if number == signal.SIGINT else "SIGTERM"
            self._signalled_at = now
            if self._signal == "SIGINT" and self._ranks.is_root:
                # Not `print`: the code that was interrupted may hold the stream's lock.
                with suppress(OSError):
                    os.write(2, _CLEAR_LINE * os.isatty(2) + _STOPPING)
        elif number == signal.SIGINT and now - self._signalled_at > _ECHO_SECONDS:
            raise KeyboardInterrupt


def _first(reasons: Iterable[Reason | None]) -> Reason | None:
    return next((reason for reason in reasons if reason), None)
