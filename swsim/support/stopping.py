"""Stopping a long loop in good order: on a signal, or when its time is up."""

import signal
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Final, Literal

from swsim.support.ranks import Ranks

Reason = Literal["SIGINT", "SIGTERM", "max-wall"]

# Ranks must all stop at one turn of the loop. Asking each other at every turn would slow them.
_SECONDS_BETWEEN_POLLS: Final = 0.2
# A launcher may pass on a Ctrl-C that the terminal has already delivered.
_ECHO_SECONDS: Final = 1.0


class Stopper:
    def __init__(self, ranks: Ranks, max_wall_seconds: float | None = None) -> None:
        self._ranks = ranks
        self._polled_at = self._signalled_at = time.monotonic()
        self._deadline = self._polled_at + (max_wall_seconds or float("inf"))
        self._signal: Reason | None = None
        self._turns_between_polls = self._turns_left = 1
        self.reason: Reason | None = None

    @contextmanager
    def catching_signals(self) -> Iterator[None]:
        """A first signal asks for a stop. A second Ctrl-C does not wait for it."""
        is_main_thread = threading.current_thread() is threading.main_thread()
        numbers = (signal.SIGINT, signal.SIGTERM) if is_main_thread else ()
        before = {number: signal.signal(number, self._on_signal) for number in numbers}
        try:
            yield
        finally:
            for number, handler in before.items():
                signal.signal(number, signal.SIG_DFL if handler is None else handler)

    def should_stop(self) -> bool:
        """All ranks ask once a turn, and all get the same answer."""
        self._turns_left -= 1
        if self._turns_left > 0:
            return False
        now, turns = time.monotonic(), self._turns_between_polls
        reason = self._signal or ("max-wall" if now >= self._deadline else None)
        if self._ranks.size > 1:
            in_time = turns * _SECONDS_BETWEEN_POLLS / max(now - self._polled_at, 1e-9)
            votes = self._ranks.gather((reason, max(1, int(min(in_time, 2 * turns)))))
            reason = next((reason for reason, _ in votes if reason), None)
            turns = min(turns for _, turns in votes)
        self._turns_between_polls = self._turns_left = turns
        self._polled_at, self.reason = now, reason
        return reason is not None

    def _on_signal(self, number: int, frame: object) -> None:
        now = time.monotonic()
        if self._signal is None:
            self._signal, self._signalled_at = (
                "SIGINT" if number == signal.SIGINT else "SIGTERM",
                now,
            )
        elif number == signal.SIGINT and now - self._signalled_at > _ECHO_SECONDS:
            raise KeyboardInterrupt


def pass_on_signal(reason: Reason | None) -> None:
    """Once everything is saved, end as the signal asked."""
    if reason == "SIGINT":
        raise KeyboardInterrupt
    if reason == "SIGTERM":
        raise SystemExit(128 + signal.SIGTERM)
