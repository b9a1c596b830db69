"""Lesson 9. Its program is the settings of a real run, which `hpga.run` simulates.

The exercise is `choose_mate`. A file without that function answers the exercise that was first
released, which was to change the settings, and is marked on that.
"""

from collections.abc import Mapping
from importlib.util import find_spec
from pathlib import Path
from types import ModuleType
from typing import Any

import hpga
from hpga.lessons import mates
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
    program = submission.load()
    if hasattr(program, "choose_mate") or not hasattr(program, "SETTINGS"):
        return mates.mark(submission)
    note = "This file has no `choose_mate`, so only its settings were marked."
    try:
        return f"{_mark_settings(submission)} {note}"
    except Mistake as mistake:
        raise Mistake(f"{mistake} {note}") from None


def _mark_settings(submission: Submission) -> str:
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
        "Write an exchange of your own. Make `choose_mate` return the chromosome of the fittest "
        "of a CPE's neighbours, for anything from 1 to 100 genes of 18 bits, within 500 cycles. A "
        "tie goes to the lowest id. It must also work if some CPEs are late."
    ),
    hint=(
        "How many of the bits in a packet need carry anything? `np.packbits` helps. And a relay "
        "need not pass on all that it has: the CPEs above and below want only the best of its "
        "three. Send one way at a time, with a barrier after each."
    ),
    mark=_mark,
    simulate=_simulate,
    starters=Path(__file__).parent / "starters",
    max_lines=3_000_000,
)
