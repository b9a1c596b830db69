"""Lesson 11. No order meets the limit unless loads issue together with multiply-adds."""

from typing import Any

import numpy as np

from swsim.lessons.lesson import Lesson
from swsim.lessons.quoting import unquoted
from swsim.lessons.submission import Mistake, Submission
from swsim.lessons.trials import MAX_ROUTINE_CYCLES, Examiner, Trial
from swsim.running import run
from swsim.runtime.athread import routines
from swsim.runtime.python.cpe import Cpe

_DRIVER = "pipeline_driver.py"
_PROTOTYPE = "double sphere(const double *x, long count)"
_TURN_VALUES, _TIMED_VALUES, _LIMIT_CYCLES = 32, 4096, 2200


def _simulate(submission: Submission) -> None:
    routines.compile(submission.file)  # So that an error in it is not reported as the driver's.
    driver = submission.file.with_name(_DRIVER)
    with Submission(driver, submission.max_lines, None).watched():
        run(driver, max_cycles=MAX_ROUTINE_CYCLES, trace=submission.trace or False)


def _mark(submission: Submission) -> str:
    examiner = Examiner.of_routine(submission, "sphere", _PROTOTYPE)
    random = examiner.random
    for turns in (1, 2, 3, random.randrange(5, 100, 2), random.randrange(130, 200, 2)):
        examiner.run(_trial(examiner, turns * _TURN_VALUES, calls=2))
    cycles = examiner.run(_trial(examiner, _TIMED_VALUES, calls=1), _LIMIT_CYCLES)
    # At the peak, a multiply-add of four values issues in every cycle.
    share = _TIMED_VALUES / 4 / cycles
    return (
        f"The sums are right. {_TIMED_VALUES:,} values take {cycles:,} cycles: {share:.0%} of peak."
    )


def _trial(examiner: Examiner, count: int, calls: int) -> Trial:
    """A second call finds the registers as the first left them."""
    # Quarters square and add up exactly, in any order. A loop may load, but not add, the margins.
    magnitudes = examiner.random.choices(range(1, 40_000), k=count + 2 * _TURN_VALUES)
    values = np.array([examiner.random.choice((-0.25, 0.25)) * each for each in magnitudes])
    inside = slice(_TURN_VALUES, -_TURN_VALUES)
    wanted = float(np.square(values[inside]).sum())

    @unquoted
    async def part(routine: Any, cpe: Cpe) -> None:
        if cpe.id != 0:
            return
        block = cpe.ldm.alloc(len(values))
        block[:] = values
        for call in range(calls):
            total = await cpe.call(routine, block[inside], count, returns=float)
            if (block != values).any():
                raise Mistake("`sphere` wrote to `x`, which it should only read.")
            if total != wanted:
                when = " on a second call. Does it clear every register that it adds to?"
                raise Mistake(f"`sphere` returned {total}, not {wanted}{when if call else '.'}")

    return Trial(f"{count:,} values", part)


LESSON = Lesson(
    number=11,
    name="pipeline",
    title="Dual issue",
    idea=(
        "A CPE issues, or starts, its instructions in order, into two pipes: P0 for arithmetic, "
        "and P1 for loads and branches. Two neighbours issue in one cycle if they use different "
        "pipes and their operands are ready. A vector is ready 4 cycles after its load, and a sum "
        "7 after its multiply-add. A taken branch loses 4."
    ),
    question=(
        "A turn of the loop has 8 loads for P1 and 8 multiply-adds for P0, and they alternate. "
        "How many cycles does a turn take?"
    ),
    answer=(
        "39. Each multiply-add waits 4 cycles for the load just before it, and the next load may "
        "not overtake it. So P0 does its 8 multiply-adds in 39 cycles, a fifth of its peak."
    ),
    exercise=(
        "Reorder the loop, so that 4,096 values take at most 2,200 cycles. The sum must stay right "
        "for any multiple of 32."
    ),
    hint=(
        "Let the loads run 4 ahead, and then pair each with the multiply-add of an earlier one. "
        "Integer work can use either pipe, so put it where one is idle. An offset changes if its "
        "load comes after the `addl`."
    ),
    mark=_mark,
    simulate=_simulate,
    suffix=".S",
    companions=(_DRIVER,),
)
