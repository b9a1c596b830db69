"""Which register ports reach which: the rows, the columns and any diagonal links."""

import math
from collections.abc import Sequence
from typing import Final

from swsim.hardware.clock import Clock, to_ticks
from swsim.hardware.core import Core
from swsim.hardware.long_lines import LongLine, is_crowded, is_far
from swsim.hardware.regbus import PACKET_BYTES, Port, RegisterBuses, Route
from swsim.machine.description import Machine
from swsim.machine.pricing import Basis, cycle_basis, whole_cycles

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
    for line in (*rows, *(col_ports[first::cols] for first in range(cols))):
        _connect_line(buses, line, machine)
    if machine.regbus.diagonal_links:
        for step in DIAGONALS:
            _connect_diagonals(buses.add_lane(step, cores), step, machine)
    return buses


def _connect_line(buses: RegisterBuses, line: Sequence[Port], machine: Machine) -> None:
    """Each port of a row or a column sends to all the others."""
    far, crowded = is_far(machine.regbus, len(line)), is_crowded(machine.regbus, len(line))
    keys = ["regbus.reach_cpes", "regbus.hop_cycles"] * far + ["regbus.line_channels"] * crowded
    direct, broadcast = _timing(machine, *_DIRECT, *keys), _timing(machine, *_BROADCAST, *keys)
    long_line = LongLine(machine.regbus, len(line), direct[1]) if keys else None
    if long_line:
        buses.long_lines.append(long_line)
    routes = [Route((port,), *direct) for port in line]
    for own_place, port in enumerate(line):
        port.line, port.place, port.long_line = line, own_place, long_line
        port.routes = {place: route for place, route in enumerate(routes) if place != own_place}
        port.broadcast = Route(tuple(to for to in line if to is not port), *broadcast)


def _connect_diagonals(ports: Sequence[Port], step: tuple[int, int], machine: Machine) -> None:
    """Each port sends to the one a step further on. A place along a diagonal is a row."""
    mesh, timing = machine.mesh, _timing(machine, *_DIAGONAL)
    for port in ports:
        row, col = port.number // mesh.cols + step[0], port.number % mesh.cols + step[1]
        if 0 <= row < mesh.rows and 0 <= col < mesh.cols:
            target = ports[row * mesh.cols + col]
            port.routes, target.line = {row: Route((target,), *timing)}, (port,)


def _timing(
    machine: Machine, latency_key: str, rate_key: str, *others: str
) -> tuple[int, int, Basis]:
    """The fields of a `Route` that follow its targets."""
    # A narrow line takes a packet in whole beats, and it has arrived once its last beat has.
    beats = PACKET_BYTES / machine.regbus.width_bytes
    beats = math.ceil(beats) if beats > 1 else beats
    cycles_per_packet = machine[rate_key] * beats
    later_beats_cycles = whole_cycles(machine[rate_key] * max(0, beats - 1))
    width_keys = ["regbus.width_bytes"] * (beats != 1)
    basis = cycle_basis(machine, latency_key, rate_key, *others, *width_keys)
    return machine[latency_key] + later_beats_cycles, to_ticks(max(1, cycles_per_packet)), basis
