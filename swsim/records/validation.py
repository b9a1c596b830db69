"""The simulator's figures beside the real chip's."""

from pydantic import Field

from swkit.storage.results import Record
from swsim.machine.description import Machine
from swsim.records.results import Versioned


class SeriesPoint(Record):
    """One published figure beside the simulator's."""

    curve: str
    bytes: int
    measured: float
    simulated: float

    @property
    def error(self) -> float:
        """The relative error of the simulated figure, without its sign."""
        return abs(self.simulated / self.measured - 1)


class SeriesErrors(Record):
    """How far the simulator is from one series of measurements."""

    name: str
    points: int
    mean_error: float
    """Of |simulated / measured - 1|."""
    worst_error: float
    fitted: bool
    """Whether any parameter was fitted to this series or derived from it, or it shaped a rule."""
    target: float | None
    """For the mean error."""
    worst_target: float | None = None
    unit: str
    bytes_of: str
    values: list[SeriesPoint] = Field(repr=False)

    @property
    def meets_targets(self) -> bool:
        """Whether no error is above its target. It is true of a series that has none."""
        pairs = (self.mean_error, self.target), (self.worst_error, self.worst_target)
        return all(target is None or error <= target for error, target in pairs)


class Validation(Versioned):
    """What `swsim validate` prints and saves: the errors of one machine on each series."""

    series: list[SeriesErrors]
    machine: Machine = Field(repr=False)
