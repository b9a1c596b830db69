"""The settings that say what is to be minimised."""

from typing import Annotated, Any

from pydantic import BeforeValidator, Field

from hpga.problems.bounds import MAX_VARIABLES, as_pairs
from hpga.problems.rtm.settings import Rtm
from hpga.problems.seismic.settings import Seismic
from swkit.inputs.settings import Section
from swkit.inputs.units import Count
from swsim import Machine
from swsim.internal import CoreKind

Bounds = Annotated[tuple[tuple[float, float], ...], BeforeValidator(as_pairs)]


class ProblemSettings(Section):
    """The part of a run's settings from which `find_problem` builds the objective."""

    problem: str = "cec2013:1"
    """The function to minimise: one that `hpga problems` lists, FILE.py:NAME or FILE.c:NAME."""
    dim: Annotated[Count, Field(ge=1, le=MAX_VARIABLES)] = 100
    """The number of variables."""
    bounds: Bounds | None = None
    """LO:HI for every variable, or LO:HI,LO:HI,... for each. They replace the problem's own."""
    seismic: Seismic = Seismic()
    rtm: Rtm = Rtm()
    machine: Machine = Field(repr=False)
    own_problem: Any = Field(default=None, exclude=True, repr=False)
    """The user's function itself, of which `problem` is only the name. It is never stored."""

    @property
    def evaluating_core(self) -> CoreKind:
        """The kind of core that runs the objective."""
        return "cpe"
