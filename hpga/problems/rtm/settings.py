"""The work that the RTM stencil is timed on."""

from typing import Annotated

from pydantic import Field

from swkit.inputs.settings import Section
from swkit.inputs.units import Count

VECTOR_POINTS = 4
"""A register of the SW26010 holds four values, in single precision too."""

Length = Annotated[Count, Field(ge=1, le=10_000)]


class Rtm(Section):
    """The volume and the stencil that blocks are timed on.

    The defaults are assumed: the paper gives neither its volume nor its kernel.
    """

    volume_x: Annotated[Length, Field(multiple_of=VECTOR_POINTS)] = 500
    """Grid points along x, the direction that is contiguous in memory."""
    volume_y: Length = 1000
    """Grid points along y."""
    volume_z: Length = 1000
    """Grid points along z."""
    order: Annotated[Count, Field(ge=2, le=16, multiple_of=2)] = 8
    """The stencil's order in space. Its halo is half as deep."""
    tile_lines: Annotated[Count, Field(ge=1, le=1000)] = 8
    """The most lines along y that a CPE takes at once. It takes fewer if its LDM is short."""

    @property
    def radius(self) -> int:
        """How many points the stencil reaches in each direction, which is the halo's depth."""
        return self.order // 2
