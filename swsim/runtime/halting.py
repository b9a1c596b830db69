"""The state in which a fault leaves the machine, for an observer."""

from collections.abc import Iterator, Sequence
from itertools import islice

from swkit.errors import ProgramFault
from swsim.hardware.core import Core
from swsim.hardware.regbus import Port
from swsim.records.events import Halted, HaltedCore, UnsentPacket
from swsim.records.faults import Deadlock
from swsim.records.ledger import CAUSES, NETWORK

# A receive from anyone waits for every MPE. Listing all for each would take the square of them.
_MAX_SENDERS = 64


def halt(cores: Sequence[Core], ports: Sequence[Port], fault: ProgramFault, now: int) -> Halted:
    """End every core's last span, and describe what was left undone."""
    for core in cores:
        core.settle()
    is_deadlock = isinstance(fault, Deadlock)
    return Halted(
        cycle=now,
        cores=tuple(_halted(core, is_deadlock) for core in cores if core.program is not None),
        unsent=tuple(packet for port in ports for packet in _unsent(port)),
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


def _unsent(port: Port) -> Iterator[UnsentPacket]:
    for route, put_cycle, _, data, location in port.outbox:
        targets, site = (
            tuple(target.core.id for target in route.targets),
            port.core.resolve(location),
        )
        yield UnsentPacket(port.core.id, targets, port.axis, data, put_cycle, site)
