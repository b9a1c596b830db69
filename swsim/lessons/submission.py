"""A student's file, and the watch that is kept while it runs."""

import dis
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from types import CodeType, FrameType, ModuleType
from typing import Any

from swsim.records.events import Site
from swsim.records.faults import OverBudget, quote
from swsim.runtime.python import collectives
from swsim.runtime.python.programs import load_module

Hook = Callable[[FrameType, str, Any], Any]


class Mistake(Exception):
    """The program runs, but does not do what the exercise asks."""


class _OutOfLines(BaseException):
    """Not an `Exception`, so that neither the program nor the simulator handles it."""


@dataclass
class Submission:
    """A student's file, as a lesson's `mark` and `simulate` are given it."""

    file: Path
    max_lines: int
    trace: Path | None
    """Where each simulation is traced to, over the one before."""
    seed: int = 0
    """Of the sizes and data that the marking draws."""
    case: str = ""
    """What the marking is trying, as in "the root at CPE 9"."""
    is_python: bool = True
    """If not, there are no lines to watch."""
    last_line: int | None = None
    """The line of its Python functions that ran last while it was watched."""
    counter_example: str | None = None
    """The viewer's page of another timing in which the solution fails, if `trace` is set."""

    def load(self) -> ModuleType:
        """Run the file as a module. Raises `OverBudget` if that seems never to end."""
        with self.watched():
            return load_module(self.file)

    @contextmanager
    def watched(self) -> Iterator[list[str]]:
        """Raise `OverBudget` if the block runs over `max_lines` lines of the student's file.

        A loop with no `await` takes no simulated time, so a cycle budget would miss it. Counting
        lines catches it on any host, and at the same point.

        Gives a list, which gains the name of the first array helper that the program calls, such as
        `broadcast`.
        """
        own_file, lines_left = str(self.file.absolute()), self.max_lines
        helpers: list[str] = []

        def on_line(frame: FrameType, event: str, _: Any) -> Hook:
            nonlocal lines_left
            if event in ("line", "opcode"):
                lines_left -= 1
                if frame.f_code.co_name != "<module>":
                    self.last_line = frame.f_lineno
            if lines_left < 0:
                raise _OutOfLines(Site(own_file, frame.f_lineno))
            return on_line

        def on_call(frame: FrameType, event: str, _: Any) -> Hook | None:
            file = frame.f_code.co_filename
            if file == collectives.__file__ and not helpers:
                helpers.append(frame.f_code.co_name)
            if file != own_file:
                return None
            frame.f_trace_opcodes = _jumps_to_itself(frame.f_code)
            return on_line

        debugger = sys.gettrace()
        if self.is_python:
            sys.settrace(on_call)
        try:
            yield helpers
        except _OutOfLines as stop:
            raise OverBudget(
                f"The program seems never to end: it was stopped after {self.max_lines:,} lines.\n"
                f"  {quote(stop.args[0])}\n"
                "Fix: see that the loop around this line ends, or give it less to do."
            ) from None
        finally:
            sys.settrace(debugger)


@lru_cache(maxsize=256)
def _jumps_to_itself(code: CodeType) -> bool:
    """Python 3.11 makes one such jump of `while True: pass`, and reports no line for it."""
    steps = dis.get_instructions(code)
    return any(step.opname == "JUMP_BACKWARD" and step.argval == step.offset for step in steps)
