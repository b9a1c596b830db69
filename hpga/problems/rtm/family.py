"""Block tuning as a problem: `rtm`, whose value is the simulated seconds of a time step."""

import math
from functools import lru_cache, partial
from pathlib import Path

import numpy as np

from hpga.problems.family import Family, ProblemSummary
from hpga.problems.objective import EvaluationCost, Floats, Objective
from hpga.problems.rtm.program import Shape, max_tile_lines
from hpga.problems.rtm.settings import VECTOR_POINTS, Rtm
from hpga.problems.rtm.timing import TimeStepTimer
from hpga.problems.settings import ProblemSettings
from swsim import InputError, Machine

_TITLE = "RTM block tuning"
# The paper's constraints on NX, NY and NZ.
_MIN_BLOCK = Shape(VECTOR_POINTS, 1, 1)
_MAX_BLOCK = Shape(500, 1000, 1000)
MAX_BLOCK_POINTS = 30_000_000

# Runs in one process, as of a study or of several seeds, share what has been simulated.
_timer = lru_cache(maxsize=8)(TimeStepTimer)


def _normalise(argument: str, _: Path) -> str:
    if argument:
        raise InputError("write rtm alone, and choose its volume with --set rtm.volume_x=N")
    return ""


def _build(_: str, settings: ProblemSettings) -> Objective:
    rtm, machine = settings.rtm, settings.machine
    if settings.dim != len(_MIN_BLOCK):
        raise InputError(f"dim = {settings.dim}: rtm has 3 variables, NX, NY and NZ")
    if not max_tile_lines(_MIN_BLOCK.x, rtm, machine):
        raise InputError(
            f"no tile of a stencil of order {rtm.order} fits {machine.cpe.ldm_bytes:,} bytes of "
            "LDM. Lower rtm.order, or raise machine.cpe.ldm_bytes."
        )
    return Objective(
        name="rtm",
        title=_TITLE,
        lower=np.array(_MIN_BLOCK, np.float64),
        upper=np.array(_MAX_BLOCK, np.float64),
        steps=np.array(_MIN_BLOCK, np.float64),
        optimum=None,
        lower_bound=0.0,
        stated=EvaluationCost(cycles_per_value=machine.clock_hz),
        evaluate_into=partial(_evaluate_into, rtm, machine),
    )


def _evaluate_into(rtm: Rtm, machine: Machine, points: Floats, seconds: Floats) -> None:
    timer = _timer(rtm, machine)
    for number, point in enumerate(points.tolist()):
        seconds[number] = math.inf
        if _is_legal(point):
            block = Shape(*map(int, point))
            if max_tile_lines(min(block.x, rtm.volume_x), rtm, machine):
                seconds[number] = timer.step_cycles(block) / machine.clock_hz


def _is_legal(point: list[float]) -> bool:
    axes = zip(point, _MIN_BLOCK, _MAX_BLOCK, strict=True)
    is_on_grid = all(step <= size <= limit and size % step == 0 for size, step, limit in axes)
    return is_on_grid and math.prod(point) <= MAX_BLOCK_POINTS


RTM = Family(
    _normalise,
    _build,
    [ProblemSummary("rtm", _TITLE, "application", optimum=None, dims=[3])],
    # Ten bits are the fewest that reach all 1,000 values of NY and NZ.
    defaults={"dim": 3, "algorithm": "master-slave", "bits_per_gene": 10},
    paper_settings={"islands": 1, "generations": 400, "crossover.rate": 0.8, "mutation.rate": 0.1},
)
