"""Benchmarks of the register buses."""

from typing import Final

from swkit.errors import InputError
from swsim.benchmarks.timing import gb_per_s, kernel_cycles
from swsim.hardware.regbus import PACKET_BYTES
from swsim.machine.description import Machine
from swsim.runtime.python.cpe import Cpe

_STREAM_PACKETS: Final = 1000


def regbus_latency_cycles(machine: Machine, broadcast: bool) -> int:
    """From the start of a put to the end of the get that waits for it."""
    return _stream(machine, broadcast, packets=1)[0]


def regbus_gb_per_s(machine: Machine, broadcast: bool) -> float:
    """The bytes that all the receivers of one core group get."""
    cycles, receivers = _stream(machine, broadcast, _STREAM_PACKETS)
    return gb_per_s(machine, receivers * _STREAM_PACKETS * PACKET_BYTES, cycles)


def _stream(machine: Machine, broadcast: bool, packets: int) -> tuple[int, int]:
    """Column 0 broadcasts to its row, or each even column sends to the next."""
    cols, packet = machine.mesh.cols, bytes(PACKET_BYTES)
    if cols < 2:
        raise InputError("the register benchmark runs along rows, so it needs mesh.cols >= 2")
    receivers = range(1, cols, 1 if broadcast else 2)

    async def kernel(cpe: Cpe) -> None:
        for _ in range(packets):
            if cpe.col in receivers:
                await cpe.get_row()
            elif broadcast:
                await cpe.broadcast_row(packet)
            elif cpe.col + 1 in receivers:
                await cpe.put_row(packet, cpe.col + 1)

    return kernel_cycles(machine, kernel), len(receivers) * machine.mesh.rows
