"""Simulating a student's functions on inputs that the marking chooses."""

import inspect
import io
import sys
from collections.abc import Awaitable, Callable
from contextlib import redirect_stdout, suppress
from dataclasses import dataclass
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory
from types import SimpleNamespace
from typing import Any, Final

from swkit.errors import InputError
from swkit.storage.files import read_text
from swkit.storage.results import VIEW
from swsim.api.checking import check
from swsim.lessons.submission import Mistake, Submission
from swsim.machine.loading import load_machine
from swsim.records.events import Observer
from swsim.records.faults import CoreFault
from swsim.running import run
from swsim.runtime.athread import routines
from swsim.runtime.python.cpe import Cpe

# Python's endless loops are caught by counting lines, and those of C and assembly by this.
MAX_ROUTINE_CYCLES: Final = 200_000
_TRIES: Final = 6


class _WrongResult(CoreFault):
    """Ends a run of `check` where it goes wrong, so that its counter-example says how."""

    title = "Wrong result"


@dataclass(frozen=True)
class Trial:
    """One input for the student's functions. It must do the same each time that it runs."""

    case: str
    """The input in words, for the message if it fails."""
    part: Callable[[Any, Cpe], Awaitable[Any]]
    """What one CPE does, given its copy of the student's program. It may raise `Mistake`."""
    judge: Callable[[int, Any], None] | None = None
    """Given a CPE's id and what its part returned, raises `Mistake` if that is wrong."""


class Examiner:
    """Runs trials of a student's functions. Their inputs are to be drawn from `random`."""

    def __init__(
        self, submission: Submission, copy: Callable[[], Any], max_cycles: int | None = None
    ) -> None:
        """`copy` gives the program for one CPE."""
        self._submission, self._copy, self._max_cycles = submission, copy, max_cycles
        self._machine = load_machine()
        self.random = Random(submission.seed)

    @classmethod
    def of_python(cls, submission: Submission, **functions: tuple[str, ...]) -> "Examiner":
        """Raises `InputError` unless the file has these `functions`, each with its parameters.

        Each CPE gets its own copy of the program, so data can travel only as on the chip.
        """
        module = submission.load()
        for name, parameters in functions.items():
            _check_function(submission.file, getattr(module, name, None), name, parameters)
        source, file = read_text(submission.file), str(submission.file.absolute())
        code = compile(source, file, "exec", dont_inherit=True)

        def copy() -> SimpleNamespace:
            names = {"__name__": module.__name__, "__file__": file}
            exec(code, names)
            return SimpleNamespace(**names)

        return cls(submission, copy)

    @classmethod
    def of_routine(cls, submission: Submission, name: str, prototype: str) -> "Examiner":
        """For C or assembly. A trial's program is the routine `name`, declared as `prototype`.

        Raises `InputError` if the file cannot be compiled, or does not export such a routine.
        """
        routine = getattr(routines.compile(submission.file), name, None)
        if routine is None or (routine.signature and not _fits(routine.signature, prototype)):
            raise InputError(
                f"{submission.file} should export `{prototype}`, which the check calls. "
                "Is it the program of this lesson?"
            )
        submission.is_python = False
        return cls(submission, lambda: routine, MAX_ROUTINE_CYCLES)

    def run(
        self, trial: Trial, limit_cycles: int | None = None, observer: Observer | None = None
    ) -> int:
        """Run the trial on every CPE, and give the cycles until the last is done.

        Raises the program's fault, or `Mistake` if a result is wrong, if it takes longer than
        `limit_cycles`, or if the program lets an array helper do the exercise.
        """
        self._submission.case = trial.case
        durations: list[int] = []

        async def kernel(cpe: Cpe) -> Any:
            start = cpe.now
            complaint = await self._complaint(trial, cpe)
            durations.append(cpe.now - start)
            return complaint

        with self._submission.watched() as helpers:
            result = run(
                kernel,
                machine=self._machine,
                max_cycles=self._max_cycles,
                observer=observer,
                trace=self._submission.trace or False,
            )
        if helpers:
            raise Mistake(
                f"swsim.{helpers[0]} does the exercise for you. Write the puts and gets yourself."
            )
        if complaint := next(filter(None, result.value), None):
            raise Mistake(complaint)
        if limit_cycles is not None and max(durations) > limit_cycles:
            raise Mistake(
                f"The result is right, but takes {max(durations):,} cycles. "
                f"The limit is {limit_cycles:,}."
            )
        return max(durations)

    def check(self, trial: Trial, needs_proof: bool = False) -> None:
        """Have `swsim.check` try other timings of a trial that has passed `run`.

        Raises `Mistake` if one fails or, with `needs_proof`, unless it is proved that none can.
        """
        submission = self._submission
        submission.case = trial.case

        async def kernel(cpe: Cpe) -> None:
            # What a solution prints is not marked, so `check` must not compare it.
            sys.stdout = io.StringIO()
            if complaint := await self._complaint(trial, cpe):
                raise _WrongResult(complaint)

        # Lines are not counted: the usual timing is known to end, and `check` bounds the others.
        with TemporaryDirectory() as folder, redirect_stdout(io.StringIO()):
            out = Path(folder) if submission.trace else None
            found = check(
                kernel, machine=self._machine, max_cycles=self._max_cycles, tries=_TRIES, out=out
            )
            if found.counter_example and out:
                submission.counter_example = read_text(out / VIEW, max_bytes=sys.maxsize)
        if example := found.counter_example:
            raise Mistake(
                f"It works in the usual timing, but by luck. {found.reason}\n{example.outcome}"
            )
        if needs_proof and found.verdict != "proved":
            lines = dict.fromkeys(x for race in found.races for x in (race.first, race.second))
            racing = "".join(f"\n  {x.file}:{x.line}: {x.text}" for x in lines)
            raise Mistake(
                f"The result is right, but the exercise asks for a proof. {found.reason}{racing}"
            )

    async def _complaint(self, trial: Trial, cpe: Cpe) -> Any:
        try:
            returned = await trial.part(self._copy(), cpe)
            if inspect.iscoroutine(returned):
                return returned  # The simulator reports its missing await, with the line.
            if trial.judge:
                trial.judge(cpe.id, returned)
        except Mistake as mistake:
            return str(mistake)
        return None


def _check_function(file: Path, function: Any, name: str, parameters: tuple[str, ...]) -> None:
    with suppress(TypeError):
        if inspect.iscoroutinefunction(function):
            inspect.signature(function).bind(*parameters)
            return
    raise InputError(
        f"{file} should define `async def {name}({', '.join(parameters)})`, which the check "
        "calls. Is it the program of this lesson?"
    )


def _fits(signature: tuple[str, ...], prototype: str) -> bool:
    """Whether the two have a result, pointers and numbers in the same places."""
    declared = prototype.replace("(", ",").split(",")
    has_pointers = [kind.endswith("*") for kind in signature] == ["*" in each for each in declared]
    return has_pointers and signature[0] != "void"
