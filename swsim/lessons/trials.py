"""Simulating a student's functions on inputs that the marking chooses."""

import inspect
from collections.abc import Awaitable, Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from random import Random
from types import SimpleNamespace
from typing import Any, Final

from swkit.errors import InputError
from swkit.storage.files import read_text
from swsim.lessons.submission import Mistake, Submission
from swsim.machine.loading import load_machine
from swsim.records.events import Observer
from swsim.records.faults import BadPayload
from swsim.running import run
from swsim.runtime.python.cpe import Cpe
from swsim.runtime.python.packet import Packet, bytes_of

ROWS: Final = 8
COLS: Final = 8
CPES: Final = ROWS * COLS

Part = Callable[[SimpleNamespace, Cpe], Awaitable[Any]]
"""What one CPE does in a trial, given its copy of the student's program."""


@dataclass(frozen=True)
class Trial:
    """What came of simulating the student's functions on one input."""

    returned: list[Any]
    """By CPE id."""
    cycles: int
    """From the kernel's start until its last CPE is done."""

    def expect_bytes(self, cpe: int, wanted: bytes, meaning: str) -> None:
        """Raise `Mistake` unless the CPE returned `wanted`, which `meaning` puts in words."""
        if as_bytes(self.returned[cpe]) != wanted:
            raise Mistake(f"CPE {cpe} returned {short_repr(self.returned[cpe])}, not {meaning}.")

    def expect_within(self, limit_cycles: int) -> None:
        """Raise `Mistake` if the trial took longer than this."""
        if self.cycles > limit_cycles:
            raise Mistake(
                f"The result is right, but takes {self.cycles:,} cycles. "
                f"The limit is {limit_cycles:,}."
            )


class Examiner:
    """Runs a student's functions on inputs that a lesson chooses.

    Each CPE gets its own copy of the program, so data can travel only as on the chip.
    """

    def __init__(self, submission: Submission, **functions: tuple[str, ...]) -> None:
        """`functions` are those that the trials call, each with its parameters."""
        self._submission, self._machine = submission, load_machine()
        self.random = Random(0)
        module = submission.load()
        for name, parameters in functions.items():
            _check_function(submission.file, getattr(module, name, None), name, parameters)
        self._names = {"__name__": module.__name__, "__file__": module.__file__}
        source, file = read_text(submission.file), str(submission.file.absolute())
        self._code = compile(source, file, "exec", dont_inherit=True)

    def trial(self, case: str, part: Part, observer: Observer | None = None) -> Trial:
        """Run `part` on every CPE. `case` describes the input, for the message if it fails.

        Raises the program's fault, or `Mistake` if it lets an array helper do the exercise.
        """
        self._submission.case = case
        durations: list[int] = []

        async def kernel(cpe: Cpe) -> Any:
            start, names = cpe.now, dict(self._names)
            exec(self._code, names)
            returned = await part(SimpleNamespace(**names), cpe)
            durations.append(cpe.now - start)
            return returned

        trace = self._submission.trace or False
        with self._submission.watched() as helpers:
            result = run(kernel, machine=self._machine, observer=observer, trace=trace)
        if helpers:
            raise Mistake(
                f"swsim.{helpers[0]} does the exercise for you. Write the puts and gets yourself."
            )
        return Trial(result.value, max(durations))


def as_bytes(value: object) -> bytes | None:
    """The bytes that a put would send for `value`, or None if a put would refuse it."""
    try:
        return value.pack() if isinstance(value, Packet) else bytes_of(value)
    except BadPayload:
        return None


def as_packets(value: object, who: str) -> list[bytes]:
    """The bytes of each packet that `who` returned. Raises `Mistake` if that is no list."""
    if not isinstance(value, Iterable):
        raise Mistake(f"{who} returned {short_repr(value)}, not a list of packets.")
    return [as_bytes(packet) or b"" for packet in value]


def short_repr(value: object) -> str:
    """The value's `repr`, cut to 60 characters."""
    text = repr(value)
    return text if len(text) <= 60 else text[:57] + "..."


def _check_function(file: Path, function: Any, name: str, parameters: tuple[str, ...]) -> None:
    with suppress(TypeError):
        if inspect.iscoroutinefunction(function):
            inspect.signature(function).bind(*parameters)
            return
    raise InputError(
        f"{file} should define `async def {name}({', '.join(parameters)})`, which the check "
        "calls. Is it the program of this lesson?"
    )
