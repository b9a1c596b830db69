"""The area of a chip, as a change from the real die."""

import math
from collections.abc import Mapping
from typing import Final

from swsim.machine.description import PARAMETERS, Machine

Factors = Mapping[str, float]
"""By which to multiply some prices, as when trying the ends of their ranges."""
AS_GIVEN: Final[Factors] = {}

PRICES: Final = tuple(key for key in PARAMETERS if key.startswith(("energy.", "area.")))
"""The parameters on which no cycle depends."""
PRICED_PARTS: Final = (
    "mesh.rows",
    "mesh.cols",
    "cpe.ldm_bytes",
    "cpe.vector_bytes",
    "regbus.send_slots",
    "regbus.receive_slots",
    "regbus.diagonal_links",
    "network.core_groups_per_chip",
)
"""The only others whose change costs any area or standing power."""

# The SW26010, to which the prices refer.
REAL_CPES, REAL_LDM_BYTES = 256, 65536
_REAL_LANES, _REAL_SLOTS, _REAL_SIDE, _REAL_GROUPS, _REAL_WIDTH_BYTES = 4, 20, 8, 4, 32


def price_of(machine: Machine, key: str, factors: Factors) -> float:
    """Only a price that is assumed takes its factor."""
    return float(machine[key] * (factors[key] if key in factors and machine.assumes(key) else 1))


def cpes_per_chip(machine: Machine) -> int:
    """In all its core groups."""
    return machine.mesh.size * machine.network.core_groups_per_chip


def cpe_mm2(machine: Machine, factors: Factors = AS_GIVEN) -> float:
    """That of a real CPE, and of what its LDM, lanes and buffers add or save."""
    spec = machine.regbus
    buses = 6 if spec.diagonal_links else 2
    changes = {
        "area.cpe_mm2": 1,
        "area.ldm_mm2": machine.cpe.ldm_bytes / REAL_LDM_BYTES - 1,
        "area.lane_mm2": machine.cpe.vector_bytes / 8 - _REAL_LANES,
        "area.slot_mm2": buses * (spec.send_slots + spec.receive_slots) - _REAL_SLOTS,
    }
    return max(0, sum(count * price_of(machine, key, factors) for key, count in changes.items()))


def chip_mm2(machine: Machine, factors: Factors = AS_GIVEN) -> float:
    """All of the die that is no CPE stays as it is."""
    real_mm2 = REAL_CPES * price_of(machine, "area.cpe_mm2", factors)
    change = cpes_per_chip(machine) * cpe_mm2(machine, factors) - real_mm2
    return round(max(0, price_of(machine, "area.die_mm2", factors) + change), 6)


def pitch_mm(machine: Machine, factors: Factors = AS_GIVEN) -> float:
    """From one CPE to the next."""
    growth = cpe_mm2(machine, factors) / price_of(machine, "area.cpe_mm2", factors)
    return price_of(machine, "area.pitch_mm", factors) * math.sqrt(growth)


def added_wire_bit_mm(machine: Machine) -> float:
    """Of a chip's register buses, over the real ones. It has no price as area."""
    rows, cols, spec = machine.mesh.rows, machine.mesh.cols, machine.regbus
    spans = rows * (cols - 1) + cols * (rows - 1)
    diagonals = 2 * math.sqrt(2) * (rows - 1) * (cols - 1) * spec.diagonal_links
    groups = machine.network.core_groups_per_chip
    length_mm = groups * (spans + diagonals) * pitch_mm(machine)
    real_mm = _REAL_GROUPS * 2 * _REAL_SIDE * (_REAL_SIDE - 1) * machine.area.pitch_mm
    return 8 * (spec.width_bytes * length_mm - _REAL_WIDTH_BYTES * real_mm)
