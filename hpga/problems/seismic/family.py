"""The inversion as a problem: `seismic`, or `seismic:FILE.csv`."""

from functools import partial
from pathlib import Path

import numpy as np

from hpga.problems.family import Family, ProblemSummary
from hpga.problems.objective import EvaluationCost, Floats, Objective
from hpga.problems.seismic.observations import (
    Observations,
    built_in_observations,
    read_observations,
)
from hpga.problems.seismic.settings import Seismic
from hpga.problems.settings import ProblemSettings
from swkit.errors import InputError
from swkit.storage.files import user_path
from swsim.machine.ops import Ops

_TITLE = "Seismic AVA inversion"
# Of vp2 and vs2. They are assumed, and span sedimentary rock.
_LOWER_M_PER_S = (1500.0, 500.0)
_UPPER_M_PER_S = (6000.0, 3500.0)

# Counted by the rules of `cec.costs`. Each angle's c2 does not depend on the point, so it joins
# sin², cos and the observed amplitude in a table.
_TABLE_BYTES_PER_ANGLE = 5 * 8
# r1, r3, 1 - r1², 1 - r3², q, and the products r4 r1 r2, r1 r3, r4 r3 and r1 r2 r3.
_POINT_OPS = Ops(accesses=2, flops=11)
_ANGLE_OPS = (
    Ops(int_ops=1, accesses=5)  # the loop, and the table
    + Ops(flops=5, sqrts=2, int_ops=2)  # cos²; c1 and c3, each with its abs and branch
    + Ops(flops=7)  # Q; r4 - Q, 1 + Q, r4 - Q - 1 and their squares
    + Ops(flops=4 + 15 + 11)  # c1 c3, u and v, in complex arithmetic
    + Ops(flops=12, divides=1)  # (u - v) / (u + v)
    + Ops(flops=3, chained_flops=1)  # the squared miss, and the sum
)


def _spell(file: str, folder: Path) -> str:
    return str((folder / user_path(file)).resolve()) if file else ""


def _build(file: str, settings: ProblemSettings) -> Objective:
    if settings.dim != 2:
        raise InputError(f"dim = {settings.dim}: seismic has 2 variables, vp2 and vs2")
    if any(lowest <= 0 for lowest, _ in settings.bounds or ()):
        raise InputError("the bounds of seismic are on vp2 and vs2 in m/s, and should be above 0")
    known = settings.seismic
    observed = read_observations(Path(file)) if file else built_in_observations(known)
    angles = len(observed.angles_deg)
    return Objective(
        name=settings.problem,
        title=_TITLE,
        lower=np.array(_LOWER_M_PER_S),
        upper=np.array(_UPPER_M_PER_S),
        optimum=None if file else 0.0,
        lower_bound=0.0,
        cost=EvaluationCost(
            ops=_POINT_OPS + _ANGLE_OPS * angles, constant_bytes=_TABLE_BYTES_PER_ANGLE * angles
        ),
        evaluate_into=partial(
            _evaluate_into, known, _table(observed), observed.imaginary is not None
        ),
        digest=observed.digest if file else "",
    )


def _table(observed: Observations) -> Floats:
    radians = np.radians(observed.angles_deg)
    imaginary = np.zeros_like(radians) if observed.imaginary is None else observed.imaginary
    return np.column_stack([np.sin(radians) ** 2, np.cos(radians), observed.real, imaginary])


def _evaluate_into(
    known: Seismic, table: Floats, fits_imaginary: bool, speeds: Floats, values: Floats
) -> None:
    from hpga.problems.seismic.misfit import misfits_into  # Numba is slow to import.

    density_ratio = known.rho2 / known.rho1
    misfits_into(known.vp1, known.vs1, density_ratio, table, float(fits_imaginary), speeds, values)


def _summaries() -> list[ProblemSummary]:
    return [ProblemSummary("seismic", _TITLE, "application", optimum=0.0, dims=[2])]


SEISMIC = Family(
    _spell,
    _build,
    _summaries,
    defaults={"dim": 2},
    paper_settings={
        "islands": 128,
        "generations": 1000,
        "crossover.rate": 0.8,
        "mutation.rate": 0.005,
    },
)
