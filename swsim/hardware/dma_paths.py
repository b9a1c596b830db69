"""The wires between the LDMs and the memory controller, and what a DMA command needs of them.

Each CPE has a *link*. Consecutive CPEs share a data *bus*, and more of them a *bridge*.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Final

from swsim.hardware.clock import Server, to_ticks
from swsim.hardware.controller import MemoryController
from swsim.hardware.descriptors import BROADCAST_MODES, Descriptor
from swsim.machine.description import Machine
from swsim.machine.pricing import WORD_BYTES

ALWAYS_KEYS: Final = (
    "dma.command_cycles",
    "dma.startup_cycles",
    "dma.link_bytes_per_cycle",
    "dma.bus_bytes_per_cycle",
    "memory.gb_per_s",
)
"""They bear on every command. If one is assumed, so is all of a transfer's time."""


class _Several:
    """Wires that are needed together, and so are free when the last of them is."""

    def __init__(self, wires: Sequence[Server]) -> None:
        self._wires = wires

    @property
    def free_tick(self) -> int:
        return max(wire.free_tick for wire in self._wires)


Wires = Server | _Several


def _together(wires: Sequence[Server]) -> Wires:
    return wires[0] if len(wires) == 1 else _Several(wires)


class Lane:
    """The commands that need the same buses and bridges, and so can be passed over together."""

    __slots__ = ("bridge", "bus", "commands")

    def __init__(self, buses: tuple[Server, ...], bridges: tuple[Server, ...]) -> None:
        self.bus, self.bridge = _together(buses), _together(bridges)
        self.commands: list[Any] = []
        """Those that compete, oldest first."""


@dataclass(eq=False, frozen=True, slots=True)
class CommandPlan:
    """What a command needs. Its bursts are equal, and ticks are those of one."""

    is_put: bool
    rivals: int
    main_bytes: int
    transactions: int
    ldm_words: int
    """Of up to 32 bytes, in all the LDMs that it reaches."""
    bursts: int
    lane: Lane
    link: Wires
    wire_ticks: tuple[tuple[Server, int], ...]
    """Of each link, bus and bridge."""
    memory_ticks: int
    ticks_by_key: tuple[tuple[str, int], ...]
    """The controller's for the whole command, by the parameter that prices them."""
    mixed_ticks: int
    """What a put adds to `memory_ticks` while a read waits."""
    assumed_ticks: int
    """The part of `memory_ticks` that assumed penalties price."""
    broadcast_cycles: int
    """Those that its links spend at the broadcast rate."""
    assumed_cycles: int
    """The same, if that rate is assumed."""
    cpes: tuple[int, ...]
    """Those that give it, and then any others that it reaches."""


class DmaPaths:
    """Those of one core group."""

    def __init__(self, machine: Machine, controller: MemoryController) -> None:
        self._machine, self._controller, size = machine, controller, machine.mesh.size
        self.links, self.buses, self.bridges = (
            [Server() for _ in range(math.ceil(size / cpes))]
            for cpes in (1, machine.dma.cpes_per_bus, machine.dma.cpes_per_bridge)
        )
        self._lanes: dict[tuple[tuple[Server, ...], ...], Lane] = {}

    def plan(self, issuers: Sequence[int], descriptor: Descriptor, rivals: int) -> CommandPlan:
        """For a command that these CPEs give. Only the alignment of its address bears on it."""
        machine, spec, mesh = self._machine, self._machine.dma, self._machine.mesh
        extent, is_broadcast = descriptor.extent(mesh), descriptor.mode in BROADCAST_MODES
        bursts = math.ceil(extent.size_bytes / spec.burst_bytes) or 1
        rate = spec.broadcast_bytes_per_cycle if is_broadcast else spec.link_bytes_per_cycle
        ldm_bytes = {
            cpe: descriptor.ldm_bytes(cpe, mesh)
            for issuer in issuers
            for cpe in descriptor.reaches(issuer, mesh) or [issuer]
        }
        link_cycles = {cpe: size_bytes / rate for cpe, size_bytes in ldm_bytes.items()}
        buses = tuple(dict.fromkeys(self.buses[n // spec.cpes_per_bus] for n in link_cycles))
        bridges = tuple(dict.fromkeys(self.bridges[n // spec.cpes_per_bridge] for n in link_cycles))
        wire_cycles = (
            {self.links[cpe]: cycles for cpe, cycles in link_cycles.items()}
            | dict.fromkeys(buses, extent.size_bytes / spec.bus_bytes_per_cycle)
            | dict.fromkeys(bridges, extent.size_bytes / spec.bridge_bytes_per_cycle)
        )
        transactions, ticks = self._controller.command_cost(extent, descriptor.is_put, rivals)
        assumed_ticks = sum(part for key, part in ticks.items() if machine.assumes(key))
        lines = extent.size_bytes / machine.memory.transaction_bytes if descriptor.is_put else 0
        broadcast_cycles = int(max(link_cycles.values())) if is_broadcast else 0
        is_assumed = is_broadcast and machine.assumes("dma.broadcast_bytes_per_cycle")
        return CommandPlan(
            is_put=descriptor.is_put,
            rivals=rivals,
            main_bytes=extent.size_bytes,
            transactions=transactions,
            ldm_words=sum(-(-size_bytes // WORD_BYTES) for size_bytes in ldm_bytes.values()),
            bursts=bursts,
            lane=self._lanes.setdefault((buses, bridges), Lane(buses, bridges)),
            link=_together([self.links[cpe] for cpe in link_cycles]),
            wire_ticks=tuple((wire, to_ticks(n / bursts)) for wire, n in wire_cycles.items()),
            memory_ticks=round(sum(ticks.values()) / bursts),
            ticks_by_key=tuple(ticks.items()),
            mixed_ticks=to_ticks(machine.memory.mixed_write_cycles * lines / bursts)
            if lines
            else 0,
            assumed_ticks=round(assumed_ticks / bursts),
            broadcast_cycles=broadcast_cycles,
            assumed_cycles=broadcast_cycles if is_assumed else 0,
            cpes=tuple(dict.fromkeys((*issuers, *link_cycles))),
        )

    def reset(self) -> None:
        """Forget how recently, and how much, each wire was used."""
        for wire in (*self.links, *self.buses, *self.bridges):
            wire.reset()
