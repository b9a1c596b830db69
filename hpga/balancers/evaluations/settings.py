"""What is evaluated, on how many cores, and how well its time is known."""

from typing import Annotated, Any, Final, Literal, Self

from pydantic import Field, field_serializer, model_validator

from hpga.balancers.evaluations.time_laws import TimeLaw, TimeTable, law_from
from hpga.balancers.settings import BalancerSettings, Positive
from swkit.inputs.units import AnyCase, Count, Real

# Aizpurua and others, Table 1: pipes, cores, seconds.
_TABLE_1: Final = (
    *((8, 1, 70.73), (8, 4, 38.70), (8, 8, 37.66)),
    *((76, 1, 199.49), (76, 4, 65.00), (76, 8, 38.85)),
)
_MAX_INDIVIDUALS: Final = 4096

Batch = Annotated[list[Real], Field(min_length=1, max_length=_MAX_INDIVIDUALS)]


class EvaluationSettings(BalancerSettings):
    """The settings of `hpga.balance_evaluations`.

    The defaults have the cores and times of the paper's first example.
    """

    _file_keys = ("times",)

    cores: Positive = 32
    standard_cores: Positive = 4
    """In each fixed group of the standard strategy."""
    max_cores: Positive = 8
    """The most that a scheduler may give one individual."""
    times: TimeLaw
    estimate: Annotated[Literal["law", "learned"], AnyCase] = "law"
    estimate_error: Annotated[Real, Field(ge=0, le=5)] = 0.0
    """The standard deviation of the logarithm of a random factor on each estimate."""
    population: Annotated[Positive, Field(le=_MAX_INDIVIDUALS)] = 24
    """Assumed: the examples do not say, and the paper's Fig. 2 has 24."""
    generations: Annotated[Count, Field(ge=0, le=10_000)] = 5
    """After the initial evaluation."""
    size_range: tuple[Real, Real] | None = None
    """By default, that of the table."""
    best_size: Real | None = None
    """Where the optimisation is heading: by default, the middle of the range."""
    batches: Annotated[list[Batch], Field(min_length=1)] | None = None
    """Each generation's sizes, in place of the four settings above."""

    @model_validator(mode="before")
    @classmethod
    def _read_times(cls, given: dict[str, Any]) -> dict[str, Any]:
        law = law_from(given.get("times", _TABLE_1))
        if "batches" in given:
            replaced = ("population", "generations", "size_range", "best_size")
            if unused := [key for key in replaced if key in given]:
                raise ValueError(f"batches gives every individual, so leave out {unused[0]}")
        elif isinstance(law, TimeTable):
            given = {"size_range": (law.sizes[0], law.sizes[-1]), **given}
        elif "size_range" not in given:
            raise ValueError("a time law needs size_range = [LEAST, MOST], or batches")
        return given | {"times": law}

    @model_validator(mode="after")
    def _check_together(self) -> Self:
        self._check_core_groups(self.cores, "cores")
        if not self.standard_cores <= self.max_cores <= self.cores:
            raise ValueError(
                f"standard_cores = {self.standard_cores}, max_cores = {self.max_cores} and "
                f"cores = {self.cores}: none should be more than the next"
            )
        if self.size_range:
            least, most = self.size_range
            if least > most:
                raise ValueError(f"size_range = [{least:g}, {most:g}]: put the least first")
            if self.best_size is not None and not least <= self.best_size <= most:
                raise ValueError(
                    f"best_size = {self.best_size:g} is outside size_range, {least:g} to {most:g}"
                )
        return self

    @field_serializer("times")
    def _describe_times(self, law: TimeLaw) -> object:
        if isinstance(law, TimeTable):
            return law.rows
        return getattr(law, "__name__", type(law).__name__)
