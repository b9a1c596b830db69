"""Energy: counts times prices, plus standing power times time.

Counts and prices are kept apart, so that a stored run can be priced again. Every figure is what the
wall socket gives, and so includes the loss in the supplies.
"""

import math
from collections.abc import Mapping
from typing import Final, NamedTuple

from swsim.machine.area import (
    AS_GIVEN,
    REAL_CPES,
    REAL_LDM_BYTES,
    Factors,
    cpes_per_chip,
    pitch_mm,
    price_of,
)
from swsim.machine.description import Machine

STANDING: Final = "standing"
ASSUMED_RANGES: Final = {
    "energy.standing_watts": (40 / 75, 110 / 75),
    "energy.instruction_pj": (3.6 / 20, 70 / 20),
    "area.cpe_mm2": (0.75, 1.25),
    **dict.fromkeys(
        ("energy.transfer_pj_per_bit", "energy.network_watts", "area.slot_mm2", "area.pitch_mm"),
        (0.5, 2),
    ),
}
"""The least and the greatest factor on each price that is assumed. docs/energy.md says why."""

_DIRECT_BYTES: Final = 32
"""What a direct access is taken to move across the chip."""


class EnergyTerm(NamedTuple):
    """Something that was counted, and its price."""

    amount: float
    unit: str
    joules_each: float
    is_assumed: bool

    @property
    def joules(self) -> float:
        """Of them all."""
        return self.amount * self.joules_each


def counted_terms(
    counts: Mapping[str, float], machine: Machine, factors: Factors = AS_GIVEN
) -> dict[str, EnergyTerm]:
    """By component: all that is spent only when something happens. `counts` are counters."""

    def price(name: str) -> float:
        return price_of(machine, f"energy.{name}", factors)

    def term(count: float, unit: str, picojoules: float, *names: str) -> EnergyTerm:
        is_assumed = machine.assumes(*(name if "." in name else f"energy.{name}" for name in names))
        return EnergyTerm(count, unit, 1e-12 * picojoules / price("supply_efficiency"), is_assumed)

    def on_chip(count: float, unit: str, picojoules: float, *names: str) -> EnergyTerm:
        return term(count, unit, price("scale") * picojoules, "scale", *names)

    instructions = sum(counts[f"{kind}_instructions"] for kind in ("cpe", "mpe", "implied"))
    stated_pj = price("float_pj") + price("instruction_pj")
    access_pj = price("ldm_access_pj") * math.sqrt(machine.cpe.ldm_bytes / REAL_LDM_BYTES)
    spans = counts["bus_spans"] + math.sqrt(2) * counts["diagonal_packets"]
    span_pj = price("packet_pj_per_mm") * pitch_mm(machine, factors)
    missed_bytes = counts["mpe_l2_misses"] * machine.mpe.cache_line_bytes
    moved_bytes = counts["dma_get_bytes"] + counts["dma_put_bytes"] + missed_bytes
    moved_bytes += _DIRECT_BYTES * counts["direct_accesses"]
    dram_bytes = counts["memory_transactions"] * machine.memory.transaction_bytes + missed_bytes
    stated = on_chip(counts["stated_cycles"], "cycles", stated_pj)
    return {
        "float": on_chip(counts["float_operations"], "operations", price("float_pj"), "float_pj"),
        "instructions": on_chip(
            instructions, "instructions", price("instruction_pj"), "instruction_pj"
        ),
        "stated_cycles": stated._replace(is_assumed=True),
        "ldm": on_chip(counts["word_accesses"], "accesses", access_pj, "ldm_access_pj"),
        "register_buses": on_chip(spans, "spans", span_pj, "packet_pj_per_mm", "area.pitch_mm"),
        "transfers": on_chip(
            8 * moved_bytes, "bits", price("transfer_pj_per_bit"), "transfer_pj_per_bit"
        ),
        "dram": term(8 * dram_bytes, "bits", price("dram_pj_per_bit"), "dram_pj_per_bit"),
    }


def standing_terms(
    chip_seconds: float, machine: Machine, factors: Factors = AS_GIVEN
) -> dict[str, EnergyTerm]:
    """What is spent whatever happens. A core group has an equal share of its chip's."""
    cpes = cpes_per_chip(machine)
    watts_of_each = {
        "standing_watts": cpes / REAL_CPES,
        "ldm_leakage_watts": cpes * (machine.cpe.ldm_bytes / REAL_LDM_BYTES - 1),
        "dram_watts": 1,
        "network_watts": 1,
    }
    efficiency = price_of(machine, "energy.supply_efficiency", factors)
    return {
        name: EnergyTerm(
            chip_seconds,
            "chip-seconds",
            times * price_of(machine, f"energy.{name}", factors) / efficiency,
            machine.assumes(f"energy.{name}"),
        )
        for name, times in watts_of_each.items()
    }
