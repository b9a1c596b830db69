"""What is known of the two layers before the inversion."""

from typing import Annotated, Self

from pydantic import AfterValidator, Field, model_validator

from swkit.inputs.settings import Section
from swkit.inputs.units import Real

# Wider than any rock or soil, and narrow enough to catch a value in other units.
_SPEEDS_M_PER_S = (20, 20_000)
_MAX_DENSITY_RATIO = 20


def _in_m_per_s(speed: float) -> float:
    least, most = _SPEEDS_M_PER_S
    if not least <= speed <= most:
        raise ValueError(f"should be in m/s, from {least} to {most:,}")
    return speed


Speed = Annotated[Real, AfterValidator(_in_m_per_s)]
Density = Annotated[Real, Field(gt=0)]


class Seismic(Section):
    """The known properties of the two layers. The inversion finds the lower layer's speeds.

    The defaults, shale over a gas sand, are assumed: the paper gives no model.
    """

    vp1: Speed = 3094.0
    """The speed of P waves in the upper layer, in m/s."""
    vs1: Speed = 1515.0
    """The speed of S waves there, in m/s."""
    rho1: Density = 2.40
    """The density of the upper layer, in g/cm³ or any other unit."""
    rho2: Density = 2.21
    """The density of the lower layer, in the same unit."""

    @model_validator(mode="after")
    def _check_together(self) -> Self:
        if self.vs1 >= self.vp1:
            raise ValueError(
                f"seismic.vs1 = {self.vs1:g} should be below seismic.vp1 = {self.vp1:g}: "
                "S waves are the slower"
            )
        if not 1 / _MAX_DENSITY_RATIO <= self.rho2 / self.rho1 <= _MAX_DENSITY_RATIO:
            raise ValueError(
                f"seismic.rho1 = {self.rho1:g} and seismic.rho2 = {self.rho2:g} are too far "
                "apart: give both in one unit"
            )
        return self
