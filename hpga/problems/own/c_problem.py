"""An objective in the user's C file: the host gives its values, and a simulated core its cost."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from hpga.problems.objective import EvaluationCost, Floats, Objective
from hpga.problems.own.calling import Caller, ObjectiveError, point_text
from hpga.problems.own.constant_data import check_data_size, data_table
from hpga.problems.own.sampling import SampledCode
from swsim import Machine
from swsim.internal import CoreKind

if TYPE_CHECKING:
    from swsim.internal import HostedFunction


@dataclass(frozen=True)
class CSource:
    """The function called `function` in a C file."""

    path: Path
    function: str

    @property
    def name(self) -> str:
        """The `problem` setting that means it, with the whole path."""
        return f"{self.path}:{self.function}"


def c_objective(
    source: CSource, lower: Floats, upper: Floats, machine: Machine, core: CoreKind
) -> Objective:
    """Compile the function, and try it on the simulated `core`. The host has not yet called it.

    Raises InputError, with the line, if it cannot be built for both, or if it faults.
    """
    from swsim.internal import hosted, point_function  # Only C needs the compiler.

    function = point_function(source.path, source.function, core, machine)
    box = np.array([lower, upper]).tobytes()
    code = SampledCode(source.path, source.function, core, function.digest, box)
    check_data_size(sum(each.size_bytes for each in function.data.values()), code.title)
    hosted(function)  # A barrier or a packet is refused here, and not as a deadlock.
    sample = code.sample(machine)
    # The host's copy gives the values, so only the size of what the CPEs fetch matters.
    data = data_table([np.broadcast_to(np.uint8(0), sample.constant_bytes)])
    return Objective(
        name=source.name,
        title=code.title,
        lower=lower,
        upper=upper,
        optimum=None,
        stated=EvaluationCost(data=data, sampled=code, working_bytes=sample.working_bytes),
        evaluate_into=HostedCaller(code, machine),
        digest=function.digest,
        is_foreign=True,
    )


class HostedCaller(Caller):
    """Calls the host's build. A crash is repeated on the simulated core, which names the line."""

    def __init__(self, code: SampledCode, machine: Machine) -> None:
        super().__init__(code.title)
        self._code, self._machine = code, machine

    def __reduce__(self) -> tuple[Any, ...]:
        return HostedCaller, (self._code, self._machine)

    @cached_property
    def _hosted(self) -> "HostedFunction":
        from swsim.internal import hosted  # Only C needs the compiler.

        return hosted(self._code.function(self._machine))

    def _evaluate(self, points: Floats, values: Floats, thread: int) -> None:
        function = self._hosted
        self._note_batch(len(points), thread)
        if (done := function.evaluate_into(points, values)) < len(points):
            self._code.try_at(points[done], self._machine)
            raise ObjectiveError(
                f"the objective {self._title} crashed on the host. Look for an index that leaves "
                f"its array.\n  at x = {point_text(points[done])}"
            )
