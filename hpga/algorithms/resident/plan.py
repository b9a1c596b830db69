"""What such an algorithm asks of the mesh and the LDM."""

from hpga.algorithms.ldm_plan import padding
from hpga.problems.objective import Objective
from hpga.settings.model import Settings
from swsim import InputError, Machine
from swsim.hardware.regbus import PACKET_BYTES
from swsim.runtime.python.packet import MAX_CPES, MAX_RESPOS

# What the CPEs learn by reductions, and the cost of a step may depend on.
FACTS = LEAVING_CELL, REPLACED_CELL, CHAMPION_CELL = (
    "leaving_cell",
    "replaced_cell",
    "champion_cell",
)


def check_cpes_can_hold_individuals(settings: Settings, objective: Objective) -> None:
    mesh = settings.machine.mesh
    if not 2 <= mesh.size <= MAX_CPES:
        raise InputError(
            f"a {mesh.rows} x {mesh.cols} mesh cannot run the {settings.algorithm} algorithm: a "
            f"cell needs a neighbour, and the paper's 8-bit ids name at most {MAX_CPES} CPEs"
        )
    if objective.cost.cycles_per_value is not None:
        raise InputError(
            f"one evaluation of {objective.name} takes all the CPEs, so they cannot hold the "
            "individuals too. Use --algorithm master-slave."
        )


def check_record_can_travel(record_bytes: int, fix: str) -> None:
    if record_bytes > MAX_RESPOS:
        raise InputError(
            f"an individual of {record_bytes:,} bytes is past the reach of the "
            f"packet's 16-bit respos. {fix}"
        )


def ranking_bytes(machine: Machine) -> int:
    """Three copies of the value, and one early packet from each CPE of a row and column."""
    return (3 + machine.mesh.rows + machine.mesh.cols) * padding(machine)(PACKET_BYTES)
