"""Lesson 9. Its program is the settings of a real run, which `hpga.run` simulates."""

from collections.abc import Mapping
from importlib.util import find_spec
from pathlib import Path
from types import ModuleType
from typing import Any

import hpga
from hpga.lessons.starters import generation as starter
from swkit.errors import Terminated
from swsim import InputError
from swsim.internal import Lesson, Mistake, Submission, fault_behind

_SPEEDUP = 1.25
# Checked before the run, which a large value would make endless.
_FIXED = ("problem", "dim", "islands", "generations")


def _simulate(submission: Submission) -> None:
    program = _load(submission)
    result = _run(program.SETTINGS, submission)
    with submission.watched():
        try:
            program.show(result)
        except Terminated:
            raise
        except (Exception, SystemExit) as error:
            raise fault_behind(error) from error


def _mark(submission: Submission) -> str:
    settings = _load(submission).SETTINGS
    for key in _FIXED:
        if settings.get(key) != starter.SETTINGS[key]:
            raise Mistake(f"That is another run. Keep {key!r}: {starter.SETTINGS[key]!r}.")
    result, before = _run(settings, submission), hpga.run(set=starter.SETTINGS)
    if result.settings.machine != before.settings.machine:
        raise Mistake("That is another machine. Keep the chip as it is.")
    if result.population_sha256 != before.population_sha256:
        raise Mistake("The final population differs, so these settings change the evolution.")
    cycles, cycles_before = (int(run.cycles.by_phase["exchange"]) for run in (result, before))
    if cycles * _SPEEDUP > cycles_before:
        raise Mistake(
            f"The population is the same, but the exchange takes {cycles:,} cycles. "
            f"The limit is {int(cycles_before / _SPEEDUP):,}."
        )
    return f"The same population, with an exchange of {cycles:,} cycles, not {cycles_before:,}."


def _load(submission: Submission) -> ModuleType:
    program = submission.load()
    if not (isinstance(getattr(program, "SETTINGS", None), dict) and hasattr(program, "show")):
        raise InputError(
            f"{submission.file} should define the dict `SETTINGS` and the function `show`. "
            "Is it the program of this lesson?"
        )
    return program


def _run(settings: Mapping[str, Any], submission: Submission) -> "hpga.Result":
    if not find_spec("numba"):
        raise InputError("this lesson needs Numba, unlike the others: pip install numba")
    return hpga.run(set=settings, trace=submission.trace or False)


LESSON = Lesson(
    number=9,
    name="generation",
    title="One HPGA generation",
    idea=(
        "HPGA keeps one individual on each CPE. In a generation every CPE exchanges chromosomes "
        "with its eight neighbours, breeds a child, evaluates it and may mutate. A reduction "
        "finds the best and the worst. The MPE sends the best to the next island, where it "
        "replaces the worst."
    ),
    question=(
        "The exchange delivers thousands of packets on each island, and migration sends one "
        "message. Which takes longer?"
    ),
    answer=(
        "Migration, by far. The exchange takes 3,129 cycles for 6,720 packets. The one migrant "
        "takes 10,649, with its wait: it goes through main memory, two MPEs and the network."
    ),
    exercise=(
        "Change `SETTINGS` so that the exchange is at least 1.25 times faster, on the same "
        "machine and with the very same final population."
    ),
    hint=(
        "Other neighbours make other children. Look at a packet of the exchange in the viewer: "
        "how many of the bits in its data carry anything?"
    ),
    mark=_mark,
    simulate=_simulate,
    starters=Path(__file__).parent / "starters",
)
