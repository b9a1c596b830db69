"""What a run can wait for, and the parameters that price each wait.

To add a shared resource, give it a line in `RESOURCES`, under the name that the hardware's
`busy_cycles` has for it. Results, checkpoints, reports and studies then have it.
"""

from collections.abc import Mapping
from typing import Final, Literal, NamedTuple

from swsim.records.results import Limit

Family = Literal["memory", "registers", "barriers", "network"]


class Holdup(NamedTuple):
    """A resource or a latency."""

    family: Family
    """Who waits for it: CPEs for the first three, and MPEs for the network."""
    words: str
    keys: tuple[str, ...]
    """The parameters that price it. Time that none of them is known to price is the first's."""


def _holdup(family: Family, words: str, section: str, names: str) -> Holdup:
    keys = (name if "." in name else f"{section}.{name}" for name in names.split())
    return Holdup(family, words, tuple(keys))


_CONTROLLER_KEYS: Final = (
    "gb_per_s turnaround_cycles mixed_write_cycles shared_block_cycles "
    "dma.partial_write_cycles dma.revisit_cycles dma.block_cycles"
)
_LINK_KEYS: Final = "link_bytes_per_cycle broadcast_bytes_per_cycle"
_PORT_KEYS: Final = "cycles_per_packet diagonal_cycles_per_packet"
_CHIP_PORT_KEYS: Final = "port_gb_per_s rendezvous_port_ns"
_PACKET_KEYS: Final = "latency_cycles broadcast_latency_cycles diagonal_latency_cycles"
_SOFTWARE_KEYS: Final = "send_cycles receive_cycles copy_bytes_per_cycle rendezvous_cycles"
_FLIGHT_KEYS: Final = "on_chip_latency_ns latency_ns supernode_hop_ns"

RESOURCES: Final = {
    "memory_controller": _holdup("memory", "the memory controller", "memory", _CONTROLLER_KEYS),
    "dma_command_server": _holdup("memory", "DMA's command server", "dma", "command_cycles"),
    "dma_bridge": _holdup("memory", "a DMA bridge", "dma", "bridge_bytes_per_cycle"),
    "dma_bus": _holdup("memory", "a DMA data bus", "dma", "bus_bytes_per_cycle"),
    "dma_link": _holdup("memory", "a CPE's DMA link", "dma", _LINK_KEYS),
    "dma_same_line": _holdup("memory", "a line that DMA commands share", "dma", "same_line_cycles"),
    "register_port": _holdup("registers", "a CPE's register port", "regbus", _PORT_KEYS),
    "register_line": _holdup("registers", "a row's or column's wires", "regbus", "line_channels"),
    "network_on_chip": _holdup("network", "a link within a chip", "network", "on_chip_gb_per_s"),
    "network_port": _holdup("network", "a chip's network port", "network", _CHIP_PORT_KEYS),
    "network_supernode_link": _holdup(
        "network", "a link between supernodes", "network", "oversubscription"
    ),
}
"""Each serves one request at a time, so it has a utilisation."""

LATENCIES: Final = {
    "dma_startup": _holdup("memory", "the start-up of DMA", "dma", "startup_cycles"),
    "direct_access": _holdup(
        "memory", "direct access to main memory", "memory", "load_cycles store_cycles"
    ),
    "packet_flight": _holdup("registers", "the flight of packets", "regbus", _PACKET_KEYS),
    "barrier": _holdup("barriers", "barriers", "barrier", "cycles"),
    "message_software": _holdup("network", "the MPE's work on messages", "network", _SOFTWARE_KEYS),
    "message_flight": _holdup("network", "the flight of messages", "network", _FLIGHT_KEYS),
}
"""Each takes its time even on an empty machine."""

HOLDUPS: Final = RESOURCES | LATENCIES

Tally = tuple[str, str]
"""The name of a holdup, with `BUSY` or one of its keys."""
BUSY: Final = "busy"
TALLIES: Final[tuple[Tally, ...]] = (
    *((name, BUSY) for name in RESOURCES),
    *((name, key) for name, holdup in HOLDUPS.items() for key in holdup.keys),
)
"""What is added up over a run, in cycles: how long each resource was busy, and how long each of
the keys of each holdup is estimated to have held the run up."""

_LEAST_SHARE: Final = 0.1


def utilisation_of(tallies: Mapping[Tally, float], total: int) -> dict[str, float]:
    """The share of `total` for which each resource that was used was busy, largest first."""
    busy = {name: cycles for name in RESOURCES if (cycles := tallies.get((name, BUSY)))}
    # Work that is under way as a program exits has been booked in full.
    return {
        name: min(1, busy[name] / max(total, 1)) for name in sorted(busy, key=lambda n: -busy[n])
    }


def limit_of(tallies: Mapping[Tally, float], total: int, in_kernels: float) -> Limit | None:
    """The key that held the run up longest, unless that is under a tenth of the time in question.

    For the network that time is the `total`. For the rest it is `in_kernels`, so that a spawn or
    the MPE's set-up does not hide what limits a kernel.
    """
    held = {
        (name, key): cycles
        for name, key in TALLIES
        if key != BUSY and (cycles := tallies.get((name, key)))
        if cycles >= _LEAST_SHARE * (total if HOLDUPS[name].family == "network" else in_kernels)
    }
    if not held:
        return None
    name, key = max(held, key=held.__getitem__)
    return Limit(name=name, key=key, cycles=round(held[name, key]))
