"""The amplitudes that an inversion fits: the built-in case, or the user's CSV."""

import hashlib
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from hpga.problems.objective import Floats
from hpga.problems.seismic.settings import Seismic
from hpga.problems.seismic.zoeppritz import zoeppritz_rpp
from swkit.errors import InputError
from swkit.inputs.spreadsheets import read_sheet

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


@dataclass(frozen=True, eq=False)
class Observations:
    angles_deg: Floats
    real: Floats
    imaginary: Floats | None = None
    """If it was not measured, only the real part is fitted."""

    @property
    def digest(self) -> str:
        parts = [part for part in vars(self).values() if part is not None]
        return hashlib.sha256(repr([part.tolist() for part in parts]).encode()).hexdigest()


def built_in_observations(known: Seismic) -> Observations:
    """Exact coefficients, with no noise."""
    angles_deg = np.array(_BUILT_IN_ANGLES_DEG, np.float64)
    lower_layer = BUILT_IN_VP2_M_PER_S, BUILT_IN_VS2_M_PER_S, known.rho2
    rpp = zoeppritz_rpp(known.vp1, known.vs1, known.rho1, *lower_layer, angles_deg)
    return Observations(angles_deg, rpp.real, rpp.imag)


def read_observations(path: Path) -> Observations:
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
