"""The cost of an objective in C, from running it on a simulated core at a sample of points."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Final, NamedTuple

import numpy as np

from hpga.problems.objective import Floats
from hpga.problems.own.calling import ObjectiveError, point_text
from swsim import InputError, Machine, ProgramFault
from swsim.internal import CoreKind, Measured, TimingCache

if TYPE_CHECKING:
    from swsim.internal import FunctionTrial, PointFunction

_SAMPLE_POINTS: Final = 256
_LEAST_POINTS: Final = 4
# About a second of the host's time.
_SAMPLE_EFFORT: Final = 10**8


class CostSample(NamedTuple):
    """What a function took at the sample's points."""

    cycles: Sequence[int]
    """At each point, in rising order."""
    total: Measured
    working_bytes: int
    """Of a CPE's LDM: its stack, and the variables that it went on writing. 0 on an MPE."""
    constant_bytes: int
    """The rest of its data. 0 on an MPE, which reads it where it lies."""

    @property
    def mean_cycles(self) -> float:
        """Over the points."""
        return sum(self.cycles) / len(self.cycles)

    def slowest_of(self, count: int) -> float:
        """The expected cycles of the slowest of `count` evaluations drawn from the sample."""
        size, least = len(self.cycles), self.cycles[0]
        # In whole numbers, so that every host gives the same.
        steps = enumerate(np.diff(self.cycles).tolist(), 1)
        excess: int = sum(step * (size**count - place**count) for place, step in steps)
        return least + excess / int(size**count)


@dataclass(frozen=True)
class SampledCode:
    """A function in a C file, the core that runs it, and the box of its points."""

    path: Path
    name: str
    core: CoreKind
    digest: str
    """That of its files, which must stay as they were."""
    box: bytes = field(repr=False)
    """The lower bounds and then the upper, as doubles."""

    @property
    def title(self) -> str:
        """A short name for messages, without the folder."""
        return f"{self.path.name}:{self.name}"

    def function(self, machine: Machine) -> "PointFunction":
        """Raises InputError if its files have changed."""
        from swsim.internal import point_function  # Only C needs the compiler.

        function = point_function(self.path, self.name, self.core, machine)
        if function.digest != self.digest:
            raise InputError(f"{self.path}, or a header of it, was changed during the run")
        return function

    def sample(self, machine: Machine) -> CostSample:
        """Timed once for all the machines that would give the same. Raises InputError."""
        cache = TimingCache(machine)
        return cache.once(self, lambda: self._sample(cache.machine))

    def try_at(self, point: Floats, machine: Machine) -> None:
        """Raises `ObjectiveError`, with the line, if the function faults there."""
        self._call(self._trial(machine, len(point)), point)

    def _sample(self, machine: Machine) -> CostSample:
        lower, upper = np.frombuffer(self.box).reshape(2, -1)
        random = np.random.Generator(np.random.PCG64(0))
        trial = self._trial(machine, len(lower))

        def call() -> Measured:
            return self._call(trial, lower + (upper - lower) * random.random(len(lower)))

        call()  # It may fill a table, once for the whole run. And it warms an MPE's caches.
        before, last_effort = trial.ldm_data(), trial.effort + _SAMPLE_EFFORT
        calls = [call() for _ in range(_LEAST_POINTS)]
        while len(calls) < _SAMPLE_POINTS and trial.effort < last_effort:
            calls.append(call())
        pairs = list(zip(before, trial.ldm_data(), strict=True))
        return CostSample(
            sorted(each.cost.cycles for each in calls),
            Measured.sum_of(calls),
            trial.stack_bytes + sum(len(old) for old, new in pairs if old != new),
            sum(len(old) for old, new in pairs if old == new),
        )

    def _trial(self, machine: Machine, dim: int) -> "FunctionTrial":
        from swsim.internal import FunctionTrial  # Numba is slow to load.

        return FunctionTrial(machine, self.function(machine), dim)

    def _call(self, trial: "FunctionTrial", point: Floats) -> Measured:
        try:
            return trial.call(point)
        except ProgramFault as fault:
            raise ObjectiveError(
                f"the objective {self.title} failed on a simulated {self.core.upper()}. {fault}"
                f"\n  at x = {point_text(point)}"
            ) from None
