"""The CPE side of one core group, wired together."""

from swsim.hardware.barriers import mesh_barriers
from swsim.hardware.clock import Clock
from swsim.hardware.core import Core
from swsim.hardware.dma import DmaEngine
from swsim.hardware.flags import Flags
from swsim.hardware.footprint import Footprint
from swsim.hardware.ldm import Ldm
from swsim.hardware.memory import MemoryController
from swsim.hardware.wiring import wired_buses
from swsim.machine.description import Machine
from swsim.records.events import CoreId


class CpeMesh:
    def __init__(self, machine: Machine, clock: Clock, mpe: Core, footprint: Footprint) -> None:
        footprint.add_meshes(mpe.id.core_group)
        ids = [CoreId(mpe.id.core_group, number) for number in range(machine.mesh.size)]
        self.cores = [Core(core_id, clock) for core_id in ids]
        self.ldms = [
            Ldm(machine.cpe.ldm_bytes, machine.cpe.vector_bytes, footprint.add_ldm) for _ in ids
        ]
        self.buses = wired_buses(machine, clock, self.cores)
        self.barriers = mesh_barriers(machine, self.cores)
        self.memory = MemoryController(machine, clock)
        self.dma = DmaEngine(machine, clock, self.memory, self.cores)
        self.flags = Flags([mpe, *self.cores])

    def reset_arbiters(self) -> None:
        """From here on, timing owes nothing to what went before."""
        self.buses.reset()
        self.dma.reset()
