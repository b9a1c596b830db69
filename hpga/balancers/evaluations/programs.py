"""One generation on the simulator: the master starts each individual on a team of workers."""

from collections import deque
from typing import Final

from hpga.balancers.cluster import MASTER, Node, simulate
from hpga.balancers.evaluations.planning import Plan
from hpga.balancers.records import Outcome
from hpga.evolution.rules import Floats
from swsim import Machine

_STOP: Final = -1


def execute(plan: Plan, true_seconds: Floats, cores: int, machine: Machine) -> Outcome:
    async def worker(node: Node) -> None:
        while True:
            individual, width = await node.receive()
            if individual == _STOP:
                return
            cycles = true_seconds[individual, width - 1] * machine.clock_hz
            await node.spend(cycles, "work", range(individual, individual + 1))
            await node.send(MASTER, individual, node.mpe.id)

    return simulate(lambda node: _master(node, plan, cores), worker, cores, machine)


async def _master(node: Node, plan: Plan, cores: int) -> float:
    free = deque(range(1, cores + 1))
    returned: dict[int, list[int]] = {}

    async def await_a_team() -> None:
        """Teams come free whole, so that the standard strategy's groups never mix."""
        while True:
            individual, member = await node.receive()
            team = returned.setdefault(individual, [])
            team.append(member)
            if len(team) == plan.widths[individual]:
                return free.extend(sorted(team))

    await node.pay_for_scheduling(plan.ops)
    for individual in plan.order:
        width = plan.widths[individual]
        while len(free) < width:
            await await_a_team()
        for _ in range(width):
            await node.send(free.popleft(), individual, width)
    while len(free) < cores:
        await await_a_team()
    seconds = node.now_seconds
    for core in free:
        await node.send(core, _STOP, 0)
    return seconds
