"""The plan of Algorithm 1."""

from typing import Final

from hpga.algorithms.generational.offload_plan import check_offload, plan_offload_ldm
from hpga.algorithms.ldm_plan import NO_LDM
from hpga.algorithms.plan import Algorithm, BinaryPlan
from hpga.problems.objective import Objective
from hpga.settings.model import Settings
from swkit.inputs.units import format_bytes
from swsim import InputError

FLIPS: Final = "flips"
TIMED_CYCLES: Final = "timed_cycles"
"""What the evaluations took, where the objective is itself a program's time."""


class GenerationalPlan(BinaryPlan):
    def __init__(self, settings: Settings, objective: Objective) -> None:
        super().__init__(settings, objective)
        self.is_timing_a_program = objective.cost.cycles_per_value is not None
        self.uses_cpes = settings.algorithm == "master-slave" and not self.is_timing_a_program
        if settings.algorithm == "master-slave":
            check_offload(settings, objective)
        self.ldm = plan_offload_ldm(settings, objective, self.wire) if self.uses_cpes else NO_LDM
        if (needed_bytes := 2 * self.cells * self.record_bytes) > self.machine.memory.bytes:
            raise InputError(
                f"{self.cells:,} parents and children need {format_bytes(needed_bytes)}, and a "
                f"core group has {format_bytes(self.machine.memory.bytes)}. Use more islands."
            )

    def algorithm(self) -> Algorithm:
        from hpga.algorithms.generational.algorithm import Generational

        return Generational(self)
