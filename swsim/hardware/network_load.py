"""How long messages have kept each link and each MPE busy, for both models of the network."""

from typing import Final

import numpy as np

from swsim.hardware.message_costs import LINK_KINDS, LINKS, NO_LINK, Integers, MessageCosts
from swsim.machine.description import Machine
from swsim.records.resources import BUSY, LATENCIES, Tally

_ON_CHIP, _OUT_PORT, _UP_LINK, _DOWN_LINK, _IN_PORT = range(LINK_KINDS)
LOADS: Final = (
    *LINKS,
    *("out_handshakes", "in_handshakes"),
    *("sends", "receives", "copies", "rendezvous"),
    *("from_chip", "from_other_chips", "from_other_supernodes"),
)
"""The columns of a load: the cycles of each link, those of the ports that are handshakes, those
of the MPE, and how many messages it got from each distance."""
_OUT_HANDSHAKES, _IN_HANDSHAKES, _SENDS, _RECEIVES, _COPIES, _RENDEZVOUS, _NEAR, _MIDDLE, _FAR = (
    range(LINK_KINDS, len(LOADS))
)
# What only a message from each of those distances reads.
_KEYS_BY_DISTANCE: Final = {
    _NEAR: ("on_chip_gb_per_s", "on_chip_latency_ns"),
    _MIDDLE: ("port_gb_per_s", "latency_ns", "rendezvous_port_ns"),
    _FAR: ("supernode_hop_ns", "oversubscription"),
}


def blank_load(core_groups: int) -> Integers:
    """By core group and name in `LOADS`. A link is in the row of the number that it belongs to."""
    return np.zeros((core_groups, len(LOADS)), np.int64)


def add_messages(
    load: Integers,
    machine: Machine,
    ends: tuple[Integers, Integers],
    size_bytes: int,
    costs: MessageCosts,
    times: Integers,
) -> None:
    """Add messages from and to the core groups in `ends`, each sent so many `times`."""
    if not times.any():
        return
    (sources, targets), spec, crosses = ends, machine.network, costs.links != NO_LINK
    handshake_cycles = costs.link_cycles[_OUT_PORT] - costs.link_cycles[_UP_LINK]
    held = [(kind, kind, cycles) for kind, cycles in enumerate(costs.link_cycles)]
    held += (
        (_OUT_PORT, _OUT_HANDSHAKES, handshake_cycles),
        (_IN_PORT, _IN_HANDSHAKES, handshake_cycles),
    )
    for kind, column, cycles in held:
        which = crosses[:, kind]
        np.add.at(load[:, column], costs.links[which, kind] // LINK_KINDS, times[which] * cycles)
    extra = _COPIES if size_bytes < spec.rendezvous_bytes else _RENDEZVOUS
    for column, mpes, cycles in (
        (_SENDS, sources, spec.send_cycles),
        (extra, sources, costs.send.cycles - spec.send_cycles),
        (_RECEIVES, targets, spec.receive_cycles),
        (extra, targets, costs.receive.cycles - spec.receive_cycles),
        (_NEAR, targets, crosses[:, _ON_CHIP]),
        (_MIDDLE, targets, crosses[:, _IN_PORT]),
        (_FAR, targets, crosses[:, _DOWN_LINK]),
    ):
        np.add.at(load[:, column], mpes, times * cycles)


def network_tallies(load: Integers, machine: Machine, most_cycles: float) -> dict[Tally, float]:
    """Of the busiest link of each kind, and the busiest MPE. No holdup passes `most_cycles`."""
    if not load.any():
        return {}
    peaks = load.max(axis=0).tolist()
    port, handshakes = max(
        load[load[:, kind].argmax(), [kind, column]].tolist()
        for kind, column in ((_OUT_PORT, _OUT_HANDSHAKES), (_IN_PORT, _IN_HANDSHAKES))
    )
    between = max(peaks[_UP_LINK], peaks[_DOWN_LINK])
    held: dict[Tally, float] = {
        ("network_on_chip", "network.on_chip_gb_per_s"): peaks[_ON_CHIP],
        ("network_port", "network.port_gb_per_s"): port - handshakes,
        ("network_port", "network.rendezvous_port_ns"): handshakes,
        # A link that is no busier than a port gains nothing from being shared by fewer chips.
        ("network_supernode_link", "network.oversubscription"): between if between > port else 0,
    }
    # The MPEs work, and messages fly, while the busiest link carries others.
    slack = max(0, most_cycles - max(peaks[:LINK_KINDS]))
    for key, cycles in zip(LATENCIES["message_software"].keys, peaks[_SENDS:_NEAR], strict=True):
        held["message_software", key] = min(cycles, slack)
    for key, count in zip(LATENCIES["message_flight"].keys, peaks[_NEAR:], strict=True):
        held["message_flight", key] = min(count * machine.cycles_in(machine[key]), slack)
    return {tally: min(cycles, most_cycles) for tally, cycles in held.items()} | {
        ("network_on_chip", BUSY): peaks[_ON_CHIP],
        ("network_port", BUSY): port,
        ("network_supernode_link", BUSY): between,
    }


def idle_network_keys(load: Integers) -> list[str]:
    """The parameters that priced none of these messages, though pricing any message reads them."""
    is_used = load.max(axis=0, initial=0)
    idle = [name for at, names in _KEYS_BY_DISTANCE.items() if not is_used[at] for name in names]
    if not is_used[_NEAR:].any():
        idle += "send_", "receive_", "copy_", "rendezvous_", "chips_per_supernode"
    return [f"network.{name}" for name in idle]
