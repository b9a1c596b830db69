"""Simulate the shots under each strategy.

The master learns of an outage only when it strikes a task.
"""

import math
from collections.abc import Mapping

from hpga.balancers.cluster import MASTER, Node, Outcome, simulate
from hpga.balancers.results import ShotBalance
from hpga.balancers.shots.settings import ShotServer, ShotSettings, lower_bound_cycles, servers_of
from hpga.balancers.shots.strategies import Strategy, strategies_for

# What a server reports. No strategy is told that an outage is for ever, but the run must end.
_DONE, _DOWN, _DOWN_FOR_EVER, _UP_AGAIN = range(4)


def compare_strategies(settings: ShotSettings) -> ShotBalance:
    """Simulate the same shots, servers and outages under each strategy."""
    servers, machine = servers_of(settings), settings.machine

    def outcome(strategy: Strategy) -> Outcome:
        return simulate(
            lambda node: _Master(node, strategy, servers).run(settings.shots),
            lambda node: _serve(node, servers[node.mpe.id]),
            len(servers),
            machine,
        )

    outcomes = {name: outcome(each) for name, each in strategies_for(settings, servers).items()}
    bound_seconds = lower_bound_cycles(list(servers.values()), settings.shots) / machine.clock_hz
    return ShotBalance(lower_bound_seconds=bound_seconds, strategies=outcomes, settings=settings)


async def _serve(node: Node, server: ShotServer) -> None:
    """Finished shots survive an outage, and the one under way is lost. An empty task means stop."""
    mpe = node.mpe
    while task := range(*await node.receive()):
        down_cycle, up_cycle = server.next_outage(mpe.now)
        usable_cycles = int(min(max(down_cycle - mpe.now, 0), len(task) * server.shot_cycles))
        finished, lost_cycles = divmod(usable_cycles, server.shot_cycles)
        await node.spend(usable_cycles - lost_cycles, "work", task[:finished])
        if finished == len(task):
            await node.send(MASTER, mpe.id, _DONE, finished)
            continue
        await node.spend(lost_cycles, "lost", task[finished : finished + 1])
        await node.send(MASTER, mpe.id, _DOWN_FOR_EVER if up_cycle == math.inf else _DOWN, finished)
        if up_cycle < math.inf:
            await mpe.compute(max(up_cycle - mpe.now, 0))
            await node.send(MASTER, mpe.id, _UP_AGAIN, 0)


class _Master:
    def __init__(self, node: Node, strategy: Strategy, servers: Mapping[int, ShotServer]) -> None:
        self._node, self._strategy, self._servers = node, strategy, servers
        self._free = set(servers)
        self._returning: set[int] = set()
        self._running: dict[int, tuple[range, int]] = {}
        """Each busy server's task, and the cycle at which it is due."""

    async def run(self, shots: int) -> float:
        """Hand out tasks until all shots are done, and return that second; infinity if never."""
        await self._replan()
        await self._dispatch()
        while shots and (self._running or self._returning):
            number, status, finished = await self._node.receive()
            shots -= finished
            self._record_report(number, status, finished)
            if status != _DONE:
                await self._replan()
            await self._dispatch()
        seconds = math.inf if shots else self._node.now_seconds
        await self._stop_servers()
        return seconds

    def _record_report(self, number: int, status: int, finished: int) -> None:
        if status == _UP_AGAIN:
            self._returning.remove(number)
        elif rest := self._running.pop(number)[0][finished:]:
            self._strategy.queues[number].appendleft(rest)
        if status == _DOWN:
            self._returning.add(number)
        elif status != _DOWN_FOR_EVER:
            self._free.add(number)

    async def _replan(self) -> None:
        now = self._node.mpe.now
        busy_cycles = dict.fromkeys(self._free, 0)
        busy_cycles |= {number: max(due - now, 0) for number, (_, due) in self._running.items()}
        ops = self._strategy.replan(dict(sorted(busy_cycles.items())))
        await self._node.spend(ops, "schedule")

    async def _dispatch(self) -> None:
        for number in sorted(self._free):
            if queue := self._strategy.queues[number]:
                task = queue.popleft()
                await self._node.send(number, task.start, task.stop)
                due_cycle = self._node.mpe.now + len(task) * self._servers[number].shot_cycles
                self._running[number] = task, due_cycle
                self._free.remove(number)

    async def _stop_servers(self) -> None:
        """A server that is still down reports back first, and no message may go unread."""
        for number in self._servers:
            await self._node.send(number, 0, 0)
        for _ in self._returning:
            await self._node.receive()
