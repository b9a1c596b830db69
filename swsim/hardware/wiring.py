"""Which register ports reach which: the rows, the columns and any diagonal links."""

from collections.abc import Sequence
from typing import Final

from swsim.hardware.clock import Clock, to_ticks
from swsim.hardware.core import Core
from swsim.hardware.regbus import Port, RegisterBuses, Route
from swsim.machine.description import Machine
from swsim.machine.pricing import Basis, cycle_basis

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
    rows = [row_ports[first : first + cols] for first in range(0, len(cores), cols)]
    direct, broadcast = _timing(machine, _DIRECT), _timing(machine, _BROADCAST)
    for line in (*rows, *(col_ports[first::cols] for first in range(cols))):
        routes = [Route((port,), *direct) for port in line]
        for port in line:
            port.line = line
            port.routes = {place: routes[place] for place, to in enumerate(line) if to is not port}
            port.broadcast = Route(tuple(to for to in line if to is not port), *broadcast)
    if machine.regbus.diagonal_links:
        for step in DIAGONALS:
            _connect_diagonals(buses.add_lane(step, cores), step, machine)
    return buses


def _connect_diagonals(ports: Sequence[Port], step: tuple[int, int], machine: Machine) -> None:
    """Each port sends to the one a step further on. A place along a diagonal is a row."""
    mesh, timing = machine.mesh, _timing(machine, _DIAGONAL)
    for port in ports:
        row, col = port.number // mesh.cols + step[0], port.number % mesh.cols + step[1]
        if 0 <= row < mesh.rows and 0 <= col < mesh.cols:
            target = ports[row * mesh.cols + col]
            port.routes, target.line = {row: Route((target,), *timing)}, (port,)


def _timing(machine: Machine, keys: tuple[str, str]) -> tuple[int, int, Basis]:
    """The fields of a `Route` that follow its targets."""
    latency_cycles, cycles_per_packet = (machine[key] for key in keys)
    return latency_cycles, to_ticks(max(1, cycles_per_packet)), cycle_basis(machine, *keys)
