"""What a message costs: work on two MPEs, time on each link of its way, and a flight."""

from typing import Final, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from swsim.machine.description import Machine
from swsim.machine.pricing import Cost, total_cost, whole_cycles

Integers = NDArray[np.int64]

NO_LINK: Final = -1
# Link number LINK_KINDS * n + kind belongs to core group, chip or group of chips n.
LINKS: Final = ("on_chip", "out_port", "up_link", "down_link", "in_port")
LINK_KINDS: Final = len(LINKS)
_ON_CHIP, _OUT_PORT, _UP_LINK, _DOWN_LINK, _IN_PORT = range(LINK_KINDS)


class MessageCosts(NamedTuple):
    """What some messages of one size cost."""

    send: Cost
    """The source MPE's work for each."""
    receive: Cost
    """The target MPE's work for each."""
    links: Integers
    """By message and kind of link: the number of the link that it crosses, or NO_LINK."""
    link_cycles: Integers
    """By kind of link: how long a message holds it."""
    flight_cycles: Integers
    """By message: from getting its last link to arriving whole."""
    assumed_flight_cycles: Integers


def message_costs(
    machine: Machine, sources: ArrayLike, targets: ArrayLike, size_bytes: int
) -> MessageCosts:
    """Price a message from each of the core groups `sources` to its match in `targets`."""
    spec = machine.network
    source, target = np.asarray(sources, np.int64), np.asarray(targets, np.int64)
    from_chip, to_chip = source // spec.core_groups_per_chip, target // spec.core_groups_per_chip
    crosses = from_chip // spec.chips_per_supernode != to_chip // spec.chips_per_supernode
    distance = np.select([crosses, from_chip != to_chip], [2, 1], 0)

    def link(kind: int, owner: Integers, is_used: NDArray[np.bool_]) -> Integers:
        return np.where(is_used, LINK_KINDS * owner + kind, NO_LINK)

    def shared_link_of(chip: Integers) -> Integers:
        """The first of the chips that share this chip's way out of its supernode."""
        return chip - chip % spec.chips_per_supernode % spec.oversubscription

    links = [
        link(_ON_CHIP, target, distance == 0),
        link(_OUT_PORT, from_chip, distance > 0),
        link(_UP_LINK, shared_link_of(from_chip), crosses),
        link(_DOWN_LINK, shared_link_of(to_chip), crosses),
        link(_IN_PORT, to_chip, distance > 0),
    ]
    link_cycles, flights = _wire_costs(machine, size_bytes)
    flight_cycles, assumed_flight_cycles, _ = np.array(flights, np.int64).T
    return MessageCosts(
        _software_cost(machine, "network.send_cycles", size_bytes),
        _software_cost(machine, "network.receive_cycles", size_bytes),
        np.stack(links, axis=1),
        np.array(link_cycles, np.int64),
        flight_cycles[distance],
        assumed_flight_cycles[distance],
    )


def _software_cost(machine: Machine, base_key: str, size_bytes: int) -> Cost:
    spec = machine.network
    if size_bytes < spec.rendezvous_bytes:
        extra = "network.copy_bytes_per_cycle", size_bytes / spec.copy_bytes_per_cycle
    else:
        extra = "network.rendezvous_cycles", spec.rendezvous_cycles
    return total_cost(machine, dict([(base_key, machine[base_key]), extra]))


def _wire_costs(machine: Machine, size_bytes: int) -> tuple[list[int], list[Cost]]:
    """The time on each kind of link, and the flight on a chip, off it and off its supernode."""
    spec = machine.network
    on_chip = size_bytes / machine.bytes_per_cycle(spec.on_chip_gb_per_s)
    wire = size_bytes / machine.bytes_per_cycle(spec.port_gb_per_s)
    has_handshake = size_bytes >= spec.rendezvous_bytes
    handshake = machine.cycles_in(spec.rendezvous_port_ns) if has_handshake else 0
    near = {
        "network.on_chip_gb_per_s": on_chip,
        "network.on_chip_latency_ns": machine.cycles_in(spec.on_chip_latency_ns),
    }
    middle = {
        "network.port_gb_per_s": wire,
        "network.rendezvous_port_ns": handshake,
        "network.latency_ns": machine.cycles_in(spec.latency_ns),
    }
    far = middle | {"network.supernode_hop_ns": machine.cycles_in(spec.supernode_hop_ns)}
    held = [on_chip, wire + handshake, wire, wire, wire + handshake]
    flights = [total_cost(machine, terms) for terms in (near, middle, far)]
    return [whole_cycles(cycles) for cycles in held], flights
