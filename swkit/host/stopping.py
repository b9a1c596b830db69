"""Stopping a long loop in good order: on a signal, or when its time is up."""

import math
import os
import signal
import threading
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from typing import Final, Literal

from swkit.errors import InputError
from swkit.host.ranks import Ranks

Reason = Literal["SIGINT", "SIGTERM", "max-wall", "callback"]

# Ranks must all stop at one turn of the loop. Asking each other at every turn would slow them.
_SECONDS_BETWEEN_POLLS: Final = 0.2
# A launcher may pass on a Ctrl-C that the terminal has already delivered.
_ECHO_SECONDS: Final = 1.0

_STOPPING: Final = b"Stopping in good order. Press Ctrl-C again to quit at once.\n"
_CLEAR_LINE: Final = b"\r\x1b[K"


class Stopper:
    """Tells a loop when to stop: after SIGINT or SIGTERM, or `max_wall_seconds` after its making.

    All ranks stop at the same turn of the loop, and `reason` then says why.
    """

    def __init__(self, ranks: Ranks) -> None:
        self._ranks = ranks
        self._began_at = self._polled_at = self._signalled_at = time.monotonic()
        self._signal: Reason | None = None
        self._turns_between_polls = self._turns_left = 1
        self.max_wall_seconds: float | None = None
        self.reason: Reason | None = None
        self.agreed_seconds = 0.0
        """The time since this was made, as of the latest poll. It is equal on all ranks."""

    @contextmanager
    def holding_signals(self) -> Iterator["Stopper"]:
        """Within the block, SIGINT or SIGTERM to any rank only makes `should_stop` true.

        The signal takes its usual effect, on every rank, when the block ends. A second Ctrl-C takes
        effect at once.
        """
        is_main_thread = threading.current_thread() is threading.main_thread()
        numbers = (signal.SIGINT, signal.SIGTERM) if is_main_thread else ()
        before = {number: signal.signal(number, self._on_signal) for number in numbers}
        failure = None
        try:
            yield self
            held = _first(self._ranks.gather(self._signal))
        except InputError as error:
            if not (held := self._signal):
                raise
            self._ranks.notify(f"Error: {error}")  # The signal decides how the process ends.
            failure = error
        finally:
            for number, handler in before.items():
                signal.signal(number, signal.SIG_DFL if handler is None else handler)
        if held := held or self._signal:
            number = signal.Signals[held]
            if not callable(before.get(number)):
                raise SystemExit(128 + number)
            signal.raise_signal(number)
        if failure:
            raise failure

    def is_late(self) -> bool:
        """Whether `max_wall_seconds` have passed, by this rank's clock."""
        return time.monotonic() - self._began_at >= (self.max_wall_seconds or math.inf)

    def should_stop(self) -> bool:
        """Whether to stop. Every rank calls this once a turn, and all get the same answer."""
        self._turns_left -= 1
        return self._turns_left <= 0 and self.poll()

    def poll(self) -> bool:
        """As `should_stop`, but the ranks ask each other at once."""
        now, turns = time.monotonic(), self._turns_between_polls
        reason = self._signal or ("max-wall" if self.is_late() else None)
        seconds = now - self._began_at
        if self._ranks.size > 1:
            in_time = turns * _SECONDS_BETWEEN_POLLS / max(now - self._polled_at, 1e-9)
            vote = reason, max(1, int(min(in_time, 2 * turns))), seconds
            reasons, all_turns, all_seconds = zip(*self._ranks.gather(vote), strict=True)
            reason, turns, seconds = _first(reasons), min(all_turns), max(all_seconds)
        self._turns_between_polls = self._turns_left = turns
        self._polled_at, self.reason, self.agreed_seconds = now, reason, seconds
        return reason is not None

    def _on_signal(self, number: int, frame: object) -> None:
        now = time.monotonic()
        if self._signal is None:
            self._signal = "SIGINT" if number == signal.SIGINT else "SIGTERM"
            self._signalled_at = now
            if self._signal == "SIGINT" and self._ranks.is_root:
                # Not `print`: the code that was interrupted may hold the stream's lock.
                with suppress(OSError):
                    os.write(2, _CLEAR_LINE + _STOPPING if os.isatty(2) else _STOPPING)
        elif number == signal.SIGINT and now - self._signalled_at > _ECHO_SECONDS:
            raise KeyboardInterrupt


def _first(reasons: Iterable[Reason | None]) -> Reason | None:
    return next((reason for reason in reasons if reason), None)
