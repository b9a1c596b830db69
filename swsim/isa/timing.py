"""What a machine's parameters make of an instruction: its latency, and the slots that it takes."""

from typing import Final

from swsim.isa.instructions import Kind, Opcode
from swsim.isa.state import ANY_SLOT, P0_SLOT, P1_SLOT, SHARED_SLOT
from swsim.isa.units import Side
from swsim.machine.description import Machine
from swsim.machine.pricing import Cost, ldm_distance_cost, whole_cycles

_PIPE_SLOTS: Final = {"P0": P0_SLOT, "P1": P1_SLOT, "either": 0}
_SHARED_KINDS: Final = (Kind.PUT, Kind.GET, Kind.STATUS, Kind.HOST)


def latency(machine: Machine, side: Side, opcode: Opcode) -> Cost:
    """The cycles from its issue to that of an instruction which uses its result."""
    key = f"{side}.{opcode.latency}"
    cycles = max(1, whole_cycles(machine[key])) + opcode.extra_cycles
    further = ldm_distance_cost(machine) if key == "cpe.access_cycles" else Cost(0)
    assumed_cycles = cycles if machine.assumes(key) else 0
    return Cost(cycles + further.cycles, assumed_cycles + further.assumed_cycles)


def slots(opcode: Opcode) -> int:
    """Of the cycle in which it issues."""
    if opcode.kind is Kind.CHECK_STACK:
        return 0
    return (
        ANY_SLOT + _PIPE_SLOTS[opcode.pipe] + (SHARED_SLOT if opcode.kind in _SHARED_KINDS else 0)
    )


def free_slots(issue_width: int) -> int:
    """The slots of a cycle in which nothing has issued. Beyond two, P0 and P1 double in turn."""
    rooms = {
        ANY_SLOT: issue_width,
        P0_SLOT: (issue_width + 1) // 2,
        P1_SLOT: max(1, issue_width // 2),
        SHARED_SLOT: 1,
    }
    return sum(slot * (127 - room) for slot, room in rooms.items())
