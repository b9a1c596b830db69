"""How busy a core group's shared hardware was, and an estimate of what held its CPEs up.

Busy times are exact. The rest rests on two bounds: no change to the hardware makes a kernel
shorter than its busiest core's computing, or than the busy time of a resource that it leaves alone.
"""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any, Final, NamedTuple

import numpy as np
from numpy.typing import NDArray

from swsim.hardware.controller import LOAD
from swsim.hardware.core_group import CoreGroup
from swsim.hardware.regbus import RegisterBuses
from swsim.machine.description import Machine
from swsim.machine.recording import plain
from swsim.records import ledger
from swsim.records.counters import BARRIER_ARRIVALS, DIRECT_ACCESSES
from swsim.records.resources import BUSY, HOLDUPS, Family, Tally

Integers = NDArray[np.int64]
_Held = Iterator[tuple[Tally, float]]

_FULL: Final = 0.9
"""Of the time in kernels. A resource that is busy for this much sets their pace."""
_BACKED_UP: Final = 0.4
"""Of a port's busy time. CPEs that outrun their ports stall for at least this much."""
_COMPUTING: Final = [ledger.CAUSES.index(name) for name in ("compute", *ledger.PIPELINE_STALLS)]


class _Waits(NamedTuple):
    """The CPEs' wait for one family, and what bounds the gain from ending it."""

    longest: float
    in_kernels: float
    computing: float
    """Of the CPE that does most."""
    busy: Mapping[str, float]
    """Of the family's resources."""

    @property
    def slack(self) -> float:
        """For how long the busiest of them was not."""
        return max(0, self.in_kernels - max(self.busy.values(), default=0))

    @property
    def is_full(self) -> bool:
        return self.slack <= (1 - _FULL) * self.in_kernels


def kernel_cycles(ledgers: NDArray[Any]) -> Any:
    """The most that a CPE spent neither idle nor held by messages, of ledgers by CPE and cause."""
    return (ledgers.sum(axis=1) - ledgers[:, ledger.IDLE] - ledgers[:, ledger.NETWORK]).max()


def group_tallies(
    group: CoreGroup[Any], ledgers: Integers, counters: Integers
) -> dict[Tally, float]:
    """Since the group was made or reset. The arrays are of that time, with a row for each CPE."""
    in_kernels, busy = float(kernel_cycles(ledgers)), group.busy_cycles()
    computing = float(ledgers[:, _COMPUTING].sum(axis=1).max())
    most = in_kernels - computing

    def waits(family: Family, *causes: int) -> _Waits:
        own = {name: cycles for name, cycles in busy.items() if HOLDUPS[name].family == family}
        longest = min(most, float(ledgers[:, causes].sum(axis=1).max()))
        return _Waits(longest, in_kernels, computing, own)

    tallies: dict[Tally, float] = {(name, BUSY): cycles for name, cycles in busy.items()}
    machine = plain(group.machine)
    if busy.get("memory_controller"):
        memory = waits("memory", ledger.DMA_WAIT, ledger.DIRECT_ACCESS)
        tallies.update(_memory(group, machine, memory, int(counters[:, DIRECT_ACCESSES].max())))
    if busy.get("register_port"):
        stalls = ledger.SEND_STALL, ledger.RECEIVE_STALL
        others = ledgers.sum(axis=0, dtype=float)
        others[[*stalls, ledger.BARRIER, ledger.IDLE, ledger.NETWORK]] = 0
        is_backed_up = bool(ledgers[:, ledger.SEND_STALL].any())
        registers, all_wait = waits("registers", *stalls), in_kernels - others.sum()
        tallies.update(_registers(group.buses, machine, registers, all_wait, is_backed_up))
    if (arrivals := counters[:, BARRIER_ARRIVALS]).any():
        # The CPE that comes last waits only for the barrier itself, which has two stages at most.
        least = float(ledgers[arrivals == arrivals.max(), ledger.BARRIER].min())
        own_cycles = 2.0 * int(arrivals.max()) * machine.barrier.cycles
        tallies["barrier", "barrier.cycles"] = min(least, own_cycles, most)
    return tallies


def busiest(tallies: Iterable[Mapping[Tally, float]]) -> dict[Tally, float]:
    """The largest of each tally, among core groups that work side by side."""
    largest: dict[Tally, float] = {}
    for each in tallies:
        largest |= {tally: max(cycles, largest.get(tally, 0)) for tally, cycles in each.items()}
    return largest


def packets_by_latency(buses: RegisterBuses, machine: Machine) -> dict[str, int]:
    """The packets sent, by the key of their latency. On a line of two, each counts for both."""
    direct = broadcasts = 0
    for lane, length in (("row", machine.mesh.cols), ("col", machine.mesh.rows)):
        ports = next(ports for name, ports in buses.lanes.items() if name == lane)
        sent, received = sum(port.sent for port in ports), sum(port.received for port in ports)
        # A broadcast is received by all the others on its line, and any other packet once.
        to_all = sent if length == 2 else (received - sent) // (length - 2)
        direct += sent if length == 2 else sent - to_all
        broadcasts += to_all
    diagonal = sum(port.sent for port in buses.ports if port.axis == "diagonal")
    return dict(zip(HOLDUPS["packet_flight"].keys, (direct, broadcasts, diagonal), strict=True))


def _memory(group: CoreGroup[Any], machine: Machine, waits: _Waits, accesses: int) -> _Held:
    """`accesses` are the direct ones of the CPE that made most."""
    latencies: dict[Tally, float] = {}
    if group.has("dma") and (startups := max(each.startups for each in group.dma.channels)):
        latencies["dma_startup", "dma.startup_cycles"] = startups * machine.dma.startup_cycles
    by_kind = group.controller.occupancy.accesses
    loads, stores = by_kind[LOAD], sum(by_kind) - by_kind[LOAD]
    for key, count in zip(HOLDUPS["direct_access"].keys, (loads, stores), strict=True):
        if count:
            latencies["direct_access", key] = accesses * count / (loads + stores) * machine[key]
    latency = sum(latencies.values())
    for tally, cycles in latencies.items():
        yield tally, min(cycles, min(waits.longest, waits.slack) * cycles / (latency or 1))
    link_cycles, name = waits.busy.get("dma_link", 0), max(waits.busy, key=waits.busy.__getitem__)
    left = max(0, waits.longest - latency)
    if waits.is_full:
        # Work that overlaps a transfer hides its latency first.
        left = max(left, min(waits.longest, waits.in_kernels - latency))
    elif name == "dma_link":
        # A burst holds its other wires meanwhile, so a link at twice the rate gains only its lead.
        left = min(left, 2 * (link_cycles - sorted(waits.busy.values())[-2]))
    else:
        # A CPE's own transfers take this long with no rival. Only the rest is queueing.
        left = max(0, left - link_cycles)
    yield from _by_key(group, name, waits.busy[name], min(left, waits.busy[name]))


def _by_key(group: CoreGroup[Any], name: str, busy_cycles: float, held_cycles: float) -> _Held:
    """Divide a holdup among the keys of a resource, as its busy time is divided."""
    (first, *others), parts = HOLDUPS[name].keys, {}
    if name == "memory_controller":
        parts = _controller_parts(group.controller.busy_by_key, plain(group.machine))
    elif name == "dma_link":
        parts = {"dma.broadcast_bytes_per_cycle": group.dma.broadcast_cycles}
    shares = {key: min(1, parts.get(key, 0) / busy_cycles) for key in others}
    for key, share in ({first: 1 - sum(shares.values())} | shares).items():
        yield (name, key), held_cycles * share


def _controller_parts(busy_by_key: Mapping[str, float], machine: Machine) -> dict[str, float]:
    """A block that takes its least time gains nothing from a faster rate, so all is its own."""
    parts = dict(busy_by_key)
    each = machine.memory.transaction_bytes / machine.bytes_per_cycle(machine.memory.gb_per_s)
    for key in ("dma.block_cycles", "memory.shared_block_cycles"):
        if parts.get(key) and machine[key] > each:
            # Each such block has one transaction at least.
            moved = min(parts[key] / (machine[key] - each) * each, parts["memory.gb_per_s"])
            parts[key] += moved
            parts["memory.gb_per_s"] -= moved
    return parts


def _registers(
    buses: RegisterBuses, machine: Machine, waits: _Waits, all_wait: float, is_backed_up: bool
) -> _Held:
    """`all_wait` is the least time in which no CPE did anything but wait for another."""
    packets = packets_by_latency(buses, machine)
    key = max(packets, key=lambda key: packets[key] and packets[key] * machine[key])
    flights = max(port.received for port in buses.ports) * machine[key]
    if is_backed_up:
        # Senders ran ahead, so a buffer's worth of packets flew together, behind the computing.
        flights = flights / buses.receive_slots - waits.computing
    yield ("packet_flight", key), min(waits.longest, waits.slack, max(flights, all_wait))
    name = max(waits.busy, key=waits.busy.__getitem__)
    # Otherwise the ports kept up with the CPEs, which at most waited for each other.
    if waits.is_full or (is_backed_up and waits.longest >= _BACKED_UP * waits.busy[name]):
        is_diagonal = name == "register_port" and key == "regbus.diagonal_latency_cycles"
        yield (
            (name, HOLDUPS[name].keys[1 if is_diagonal else 0]),
            min(waits.longest, waits.busy[name]),
        )
