"""The timeline of a traced run: it draws the messages, and carries the critical path across them.

Each core group has the chain that leads up to its clock. One that waits for a message takes
over the sender's.
"""

from collections import Counter
from collections.abc import Hashable

import numpy as np
from numpy.typing import NDArray

from swsim.analysis.critical_path import Chain, Link, summarise
from swsim.analysis.tracer import Tracer
from swsim.hardware.message_costs import Integers
from swsim.hardware.timeline import Messaging, Round, Timeline
from swsim.machine.description import Machine
from swsim.records.events import CoreId, MessageSent, MessageTaken, Moment, Span
from swsim.records.results import CriticalPath
from swsim.runtime.python.steps import StepCost, Stepper


class TracedTimeline(Timeline):
    """It must be advanced one superstep at a time, once that one's steps have been run here.

    Messages are booked under `phase`, which the caller keeps up to date.
    """

    def __init__(self, machine: Machine, nodes: int, spacing: int, tracer: Tracer) -> None:
        super().__init__(machine, nodes, spacing)
        self._tracer, self.phase = tracer, ""
        self.is_traced = True
        """Unset it if the clocks are taken back, since the chains and the file cannot be."""
        self._chains: dict[int, Chain] = {n * spacing: Counter() for n in range(nodes)}
        """By core group."""
        self._step_chains: dict[Hashable, Chain] = {}
        """By kind of step, with core groups counted from the node's own."""

    def run_step(
        self, stepper: Stepper, step: object, kind: Hashable | None, involves_mpe: bool
    ) -> StepCost:
        """Run a step at its place on its node's clock, and add it to the node's chain.

        Steps of one `kind` must have the same critical path. Observing is slow, so a step is
        observed only if that path is not yet known, or if the trace file wants its events.
        """
        if not self.is_traced:
            return stepper.run(step)
        group, tracer = stepper.mpe.id, self._tracer
        start, chain = self._chains[group].total(), self._step_chains.get(kind)
        ids = [*range(self._machine.mesh.size), *([None] if involves_mpe else [])]
        cores = (CoreId(each, cpe) for each in range(group, group + self._spacing) for cpe in ids)
        if chain is None or (
            tracer.file and tracer.file.wants(cores, start, start + chain.total())
        ):
            stepper.skip_to(start)
            cost = stepper.run(step, tracer.observe)
            chain = _moved(tracer.path_to(stepper.last_stop), -group)
        else:
            cost = stepper.run(step)
            end = start + cost.elapsed.cycles
            tracer.draw(Span(CoreId(group, None), start, end, "idle", "pause", "", None))
        if kind is not None:
            self._step_chains[kind] = chain
        self._chains[group].update(_moved(chain, group))
        return cost

    def critical_path(self) -> CriticalPath:
        """The chain of the node whose clock is latest."""
        return summarise(self._chains[int(self.clocks.cycles.argmax()) * self._spacing])

    def advance(
        self, work: Integers, messages: Round, is_sent: NDArray[np.bool_]
    ) -> tuple[Integers, Messaging]:
        """Add one superstep, and draw its messages."""
        latest, spent = super().advance(work, messages, is_sent)
        if not self.is_traced:
            return latest, spent
        ends = messages.sources * self._spacing, messages.targets * self._spacing
        rows = np.stack([*ends, spent.arrival_cycles], axis=1)
        for stage in np.split(np.arange(len(rows)), messages.stage_ends):
            self._follow_stage(messages, rows[stage[is_sent[0, stage]]].tolist())
        return latest, spent

    def _follow_stage(self, messages: Round, rows: list[list[int]]) -> None:
        sent = []
        for source, target, arrival in rows:
            ends = CoreId(source, None), CoreId(target, None)
            now = self._spend(ends[0], "send", messages.costs.send.cycles)
            message = MessageSent(*ends, messages.size_bytes, now, arrival, None)
            self._tracer.draw(message)
            sent.append((message, self._chains[source].copy()))
        for message, chain in sent:
            self._wait_for(message, chain)
            self._tracer.draw(MessageTaken(message, self._now(message.target)))
            self._spend(message.target, "receive", messages.costs.receive.cycles)

    def _wait_for(self, message: MessageSent, chain_at_send: Chain) -> None:
        mpe, sent, arrival = message.target, message.sent_cycle, message.arrival_cycle
        if arrival > (now := self._now(mpe)):
            sender = Moment(message.source, sent)
            self._tracer.draw(Span(mpe, now, arrival, "network", "wait", self.phase, None, sender))
            chain_at_send[self._link(mpe, "a message is on its way")] += arrival - sent
            self._chains[mpe.core_group] = chain_at_send

    def _spend(self, mpe: CoreId, action: str, cycles: int) -> int:
        now = self._now(mpe)
        self._tracer.draw(Span(mpe, now, now + cycles, "network", action, self.phase, None))
        self._chains[mpe.core_group][self._link(mpe, f"the MPE {action}s a message")] += cycles
        return now + cycles

    def _now(self, mpe: CoreId) -> int:
        return self._chains[mpe.core_group].total()

    def _link(self, mpe: CoreId, words: str) -> Link:
        return Link(mpe, "network", f"{self.phase}: {words}")


def _moved(chain: Chain, core_groups: int) -> Chain:
    return Counter(
        {
            link._replace(core=CoreId(link.core.core_group + core_groups, link.core.cpe)): cycles
            for link, cycles in chain.items()
        }
    )
