"""What a lesson is. Another package adds one by an entry point in the group `swsim.lessons`."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from swkit.errors import ProgramFault
from swsim.lessons.submission import Submission
from swsim.running import run

STARTERS = Path(__file__).parent / "starters"


def _simulate_program(submission: Submission) -> None:
    with submission.watched():
        run(submission.file, trace=submission.trace or False)


@dataclass(frozen=True, kw_only=True)
class Lesson:
    """The texts of one lesson, its starting program, and how a solution is marked.

    The student reads `idea`, predicts the answer to `question`, runs the starter and is shown
    `answer`. Then comes `exercise`, with `hint` after a wrong solution.
    """

    number: int
    name: str
    title: str
    idea: str
    question: str
    """To answer from the starter's text, before it runs."""
    answer: str
    exercise: str
    hint: str
    mark: Callable[[Submission], str]
    """Says what a right solution achieved. Raises a `Mistake`, or the fault, for a wrong one."""
    simulate: Callable[[Submission], None] = _simulate_program
    """Runs the student's file for `--out`. By default it is a program for `swsim.run`."""
    starters: Path = STARTERS
    """The folder that holds the starter, which is NAME and `suffix`, and its companions."""
    suffix: str = ".py"
    companions: tuple[str, ...] = ()
    """The names of further files that the starter needs to run. The marking does not use them."""
    intended_faults: tuple[type[ProgramFault], ...] = ()
    """What the lesson sets out to show, and so is no failure of the command."""
    max_lines: int = 200_000
    """A program that runs more of its own lines than this is taken never to end."""

    @property
    def starter(self) -> Path:
        """The program that the student begins with."""
        return self.starters / f"{self.name}{self.suffix}"
