"""The inversion as a problem: `seismic` fits a built-in case, and `seismic:FILE.csv` the user's."""

import hashlib
import struct
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np

from hpga.problems.family import Family, ProblemSummary
from hpga.problems.objective import ConstantTable, EvaluationCode, Floats, Objective
from hpga.problems.seismic.settings import Seismic
from hpga.problems.seismic.zoeppritz import zoeppritz_rpp
from hpga.problems.settings import ProblemSettings
from swkit.inputs.spreadsheets import read_sheet
from swkit.storage.files import user_path
from swsim import InputError

BUILT_IN_VP2_M_PER_S = 4050.0
BUILT_IN_VS2_M_PER_S = 2526.0

# Past the critical angle of 49.8 degrees: up to 30 the misfit has no false minimum to escape.
_BUILT_IN_ANGLES_DEG = range(0, 61, 2)
_REQUIRED = {
    "angle": ("angle_deg", "angle_degrees", "theta", "theta_deg"),
    "amplitude": ("amplitude_real", "rpp", "rpp_real"),
}
_OPTIONAL = {
    "imaginary": [
        form.format(part=word + noun, whole=whole)
        for word in ("imaginary", "imag", "im", "虚部")
        for noun in ("", " part", " component")
        for whole in ("amplitude", "amp", "rpp", "r")
        for form in ("{part}", "{whole} {part}", "{part} {whole}", "{part} of {whole}")
    ]
}
# A coefficient is at most 1 in size. The rest is room for noise.
_MAX_AMPLITUDE = 1.5

_TITLE = "Seismic AVA inversion"
# Of vp2 and vs2. They are assumed, and span sedimentary rock.
_LOWER_M_PER_S = (1500.0, 500.0)
_UPPER_M_PER_S = (6000.0, 3500.0)
_ROW_ANGLES = 8


@dataclass(frozen=True, eq=False)
class Observations:
    """The reflection coefficient that was observed at each angle of incidence."""

    angles_deg: Floats
    real: Floats
    imaginary: Floats | None = None
    """If it was not measured, only the real part is fitted."""

    @property
    def digest(self) -> str:
        """The SHA-256 of the numbers, by which a resumed run notices changed data."""
        parts = [part for part in vars(self).values() if part is not None]
        return hashlib.sha256(repr([part.tolist() for part in parts]).encode()).hexdigest()


def _built_in_observations(layers: Seismic) -> Observations:
    """Exact coefficients, with no noise."""
    angles_deg = np.array(_BUILT_IN_ANGLES_DEG, np.float64)
    lower_layer = BUILT_IN_VP2_M_PER_S, BUILT_IN_VS2_M_PER_S, layers.rho2
    rpp = zoeppritz_rpp(layers.vp1, layers.vs1, layers.rho1, *lower_layer, angles_deg)
    return Observations(angles_deg, rpp.real, rpp.imag)


def read_observations(path: Path) -> Observations:
    """Read a CSV file with columns of angles, amplitudes and, optionally, imaginary parts.

    Raises InputError for a missing column, for fewer than two angles, and, naming the row, for an
    angle outside 0 to 90 degrees or an amplitude too large to be a reflection coefficient.
    """
    sheet = read_sheet(path, _REQUIRED, _OPTIONAL)
    rows = list(zip(*sheet.numbers(*sheet.cells), strict=True))
    for row, (angle_deg, *parts) in enumerate(rows):
        if not 0 <= angle_deg <= 90:
            raise sheet.error(row, f"angle is {angle_deg:g}, and should be 0 to 90 degrees")
        if abs(largest := max(parts, key=abs)) > _MAX_AMPLITUDE:
            raise sheet.error(
                row,
                f"an amplitude of {largest:g} is no reflection coefficient. "
                "Scale the amplitudes so that the incident wave's is 1.",
            )
    if len({angle_deg for angle_deg, *_ in rows}) < 2:
        raise InputError(f"{path} has one angle, and two unknown speeds need at least two")
    # Sorted, so that the order of the rows cannot change how the misfit is rounded.
    return Observations(*np.array(sorted(rows)).T)


def _normalise(file: str, folder: Path) -> str:
    return str((folder / user_path(file)).resolve()) if file else ""


def _build(file: str, settings: ProblemSettings) -> Objective:
    if settings.dim != 2:
        raise InputError(f"dim = {settings.dim}: seismic has 2 variables, vp2 and vs2")
    if any(lowest <= 0 for lowest, _ in settings.bounds or ()):
        raise InputError("the bounds of seismic are on vp2 and vs2 in m/s, and should be above 0")
    layers = settings.seismic
    observed = read_observations(Path(file)) if file else _built_in_observations(layers)
    inputs = layers, _table(observed), observed.imaginary is not None
    return Objective(
        name=settings.problem,
        title=_TITLE,
        lower=np.array(_LOWER_M_PER_S),
        upper=np.array(_UPPER_M_PER_S),
        optimum=None if file else 0.0,
        lower_bound=0.0,
        code=partial(_code, *inputs),
        evaluate_into=partial(_evaluate_into, *inputs),
        digest=observed.digest if file else "",
    )


def _table(observed: Observations) -> Floats:
    radians = np.radians(observed.angles_deg)
    imaginary = np.zeros_like(radians) if observed.imaginary is None else observed.imaginary
    return np.column_stack([np.sin(radians) ** 2, np.cos(radians), observed.real, imaginary])


def _code(layers: Seismic, table: Floats, fits_imaginary: bool, *_box: Floats) -> EvaluationCode:
    """As hpga/routines/seismic.c declares its constants and its rows."""
    ratios = layers.vs1 / layers.vp1, layers.rho2 / layers.rho1
    constants = struct.pack("<4dq", layers.vp1, *ratios, fits_imaginary, len(table))
    padded = np.pad(table, ((0, -len(table) % _ROW_ANGLES), (0, 0)))
    rows = padded.reshape(-1, _ROW_ANGLES, table.shape[1]).transpose(0, 2, 1)
    angles = ConstantTable("angles", len(rows), rows[0].nbytes, rows.copy)
    return EvaluationCode("seismic.c", constants, (_ROW_ANGLES,), (angles,), reads=(0,))


def _evaluate_into(
    layers: Seismic, table: Floats, fits_imaginary: bool, speeds: Floats, values: Floats
) -> None:
    from hpga.problems.seismic.misfit import misfits_into  # Numba is slow to import.

    density_ratio = layers.rho2 / layers.rho1
    misfits_into(layers.vp1, layers.vs1, density_ratio, table, fits_imaginary, speeds, values)


SEISMIC = Family(
    _normalise,
    _build,
    [ProblemSummary("seismic", _TITLE, "application", optimum=0.0, dims=[2])],
    defaults={"dim": 2},
    paper_settings={
        "islands": 128,
        "generations": 1000,
        "crossover.rate": 0.8,
        "mutation.rate": 0.005,
    },
)
