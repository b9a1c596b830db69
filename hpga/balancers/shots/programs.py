"""The job on the simulator. The master learns of an outage only when it strikes a task."""

import math
from collections.abc import Mapping

from hpga.balancers.cluster import MASTER, Node, simulate
from hpga.balancers.records import Outcome
from hpga.balancers.shots.servers import Server
from hpga.balancers.shots.strategies import Strategy
from swsim import Machine

# A server's news. _GONE is _DOWN for ever: no strategy is told which, but the run must end.
_DONE, _DOWN, _GONE, _BACK = range(4)


def execute(
    strategy: Strategy, servers: Mapping[int, Server], shots: int, machine: Machine
) -> Outcome:
    return simulate(
        lambda node: _Master(node, strategy, servers).run(shots),
        lambda node: _serve(node, servers[node.mpe.id]),
        len(servers),
        machine,
    )


async def _serve(node: Node, server: Server) -> None:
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
        await node.send(MASTER, mpe.id, _GONE if up_cycle == math.inf else _DOWN, finished)
        if up_cycle < math.inf:
            await mpe.compute(max(up_cycle - mpe.now, 0))
            await node.send(MASTER, mpe.id, _BACK, 0)


class _Master:
    def __init__(self, node: Node, strategy: Strategy, servers: Mapping[int, Server]) -> None:
        self._node, self._strategy, self._servers = node, strategy, servers
        self._free = set(servers)
        self._returning: set[int] = set()
        self._running: dict[int, tuple[range, int]] = {}
        """Each busy server's task, and the cycle at which it is due."""

    async def run(self, shots: int) -> float:
        await self._rearrange()
        await self._hand_out()
        while shots and (self._running or self._returning):
            number, news, finished = await self._node.receive()
            shots -= finished
            self._note(number, news, finished)
            if news != _DONE:
                await self._rearrange()
            await self._hand_out()
        seconds = math.inf if shots else self._node.now_seconds
        await self._dismiss()
        return seconds

    def _note(self, number: int, news: int, finished: int) -> None:
        if news == _BACK:
            self._returning.remove(number)
        elif rest := self._running.pop(number)[0][finished:]:
            self._strategy.queues[number].appendleft(rest)
        if news == _DOWN:
            self._returning.add(number)
        elif news != _GONE:
            self._free.add(number)

    async def _rearrange(self) -> None:
        now = self._node.mpe.now
        busy_cycles = dict.fromkeys(self._free, 0)
        busy_cycles |= {number: max(due - now, 0) for number, (_, due) in self._running.items()}
        ops = self._strategy.rearrange(dict(sorted(busy_cycles.items())))
        await self._node.pay_for_scheduling(ops)

    async def _hand_out(self) -> None:
        for number in sorted(self._free):
            if queue := self._strategy.queues[number]:
                task = queue.popleft()
                await self._node.send(number, task.start, task.stop)
                due_cycle = self._node.mpe.now + len(task) * self._servers[number].shot_cycles
                self._running[number] = task, due_cycle
                self._free.remove(number)

    async def _dismiss(self) -> None:
        """A server that is still down reports back first, and no message may go unread."""
        for number in self._servers:
            await self._node.send(number, 0, 0)
        for _ in self._returning:
            await self._node.receive()
