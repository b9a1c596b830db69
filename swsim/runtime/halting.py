"""The state in which a fault leaves the machine, for an observer."""

from collections.abc import Iterator, Sequence
from itertools import chain, islice

from swsim.hardware.blame import locate
from swsim.hardware.core import Core
from swsim.records.events import Halted, HaltedCore, UnsentPacket
from swsim.records.faults import Deadlock
from swsim.records.ledger import CAUSES, NETWORK
from swsim.runtime.core_group import CoreGroup
from swsim.support.errors import ProgramFault

# A receive from anyone waits for every MPE. Listing all for each would take the square of them.
_MAX_SENDERS = 64


def halt(groups: Sequence[CoreGroup], fault: ProgramFault, now: int) -> Halted:
    """End every core's last span, and describe what was left undone."""
    cores = [core for group in groups for core in group.cores]
    for core in cores:
        core.settle()
    is_deadlock = isinstance(fault, Deadlock)
    return Halted(
        cycle=now,
        cores=tuple(_halted(core, is_deadlock) for core in cores if core.program is not None),
        unsent=tuple(packet for group in groups if group.has_mesh for packet in _unsent(group)),
        loop=fault.loop if isinstance(fault, Deadlock) else (),
    )


def _halted(core: Core, is_deadlock: bool) -> HaltedCore:
    place = core.id, CAUSES[core.wait.cause], core.wait.action, core.site
    # After any other fault a core's wake-up may be on its way, and then it has no obstacle.
    if not (is_deadlock and core.wait.on):
        return HaltedCore(*place)
    why = core.wait.on.obstacle(core)
    others = (other.id for other in why.cores if other is not core)
    most = _MAX_SENDERS if core.wait.cause == NETWORK else None
    return HaltedCore(*place, why.state, tuple(islice(others, most)), why.needs_all)


def _unsent(group: CoreGroup) -> Iterator[UnsentPacket]:
    for port in chain(*group.mesh.buses.lanes.values()):
        for data, route, put_cycle, _, call in port.outbox:
            targets = tuple(target.core.id for target in route.targets)
            yield UnsentPacket(port.core.id, targets, port.axis, data, put_cycle, locate(call))
