"""Which register ports reach which: the rows, the columns and any diagonal links."""

from collections.abc import Sequence
from typing import Final

from swsim.hardware.clock import Clock, to_ticks
from swsim.hardware.core import Core
from swsim.hardware.regbus import Port, RegisterBuses, Route
from swsim.machine.description import Machine
from swsim.machine.pricing import cycle_basis

# One step, as rows down and columns to the right.
DIAGONALS: Final = ((-1, -1), (-1, 1), (1, -1), (1, 1))

# The parameters that price each kind of route: its latency, and its time on the ports.
_DIRECT: Final = "regbus.latency_cycles", "regbus.cycles_per_packet"
_BROADCAST: Final = "regbus.broadcast_latency_cycles", "regbus.cycles_per_packet"
_DIAGONAL: Final = "regbus.diagonal_latency_cycles", "regbus.diagonal_cycles_per_packet"


def wired_buses(machine: Machine, clock: Clock, cores: Sequence[Core]) -> RegisterBuses:
    """The buses of a mesh of these CPEs, with every port's routes."""
    buses, cols = RegisterBuses(machine, clock), machine.mesh.cols
    row_ports, col_ports = buses.add_lane("row", cores), buses.add_lane("col", cores)
    for first in range(0, len(cores), cols):
        _connect_line(row_ports[first : first + cols], machine)
    for first in range(cols):
        _connect_line(col_ports[first::cols], machine)
    if machine.regbus.diagonal_links:
        for step in DIAGONALS:
            _connect_diagonals(buses.add_lane(step, cores), step, machine)
    return buses


def _connect_line(line: Sequence[Port], machine: Machine) -> None:
    """Join ports into one bus."""
    direct = [_route((port,), _DIRECT, machine) for port in line]
    for port in line:
        port.line = line
        port.routes = {place: direct[place] for place, to in enumerate(line) if to is not port}
        others = tuple(other for other in line if other is not port)
        port.broadcast = _route(others, _BROADCAST, machine)


def _connect_diagonals(ports: Sequence[Port], step: tuple[int, int], machine: Machine) -> None:
    """Each port sends to the one a step further on. A place along a diagonal is a row."""
    mesh = machine.mesh
    for port in ports:
        row, col = port.number // mesh.cols + step[0], port.number % mesh.cols + step[1]
        if 0 <= row < mesh.rows and 0 <= col < mesh.cols:
            target = ports[row * mesh.cols + col]
            port.routes, target.line = {row: _route((target,), _DIAGONAL, machine)}, (port,)


def _route(targets: tuple[Port, ...], keys: tuple[str, str], machine: Machine) -> Route:
    latency_cycles, cycles_per_packet = (machine[key] for key in keys)
    packet_ticks = to_ticks(max(1, cycles_per_packet))
    return Route(targets, latency_cycles, packet_ticks, cycle_basis(machine, *keys))
