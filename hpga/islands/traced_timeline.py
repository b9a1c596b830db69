"""The timeline of a traced run: it draws the messages, and carries the critical path across them.

Each core group has the chain that leads up to its clock. One that waits for a message takes
over the sender's.
"""

from collections import Counter

import numpy as np
from numpy.typing import NDArray

from hpga.algorithms.state import Integers
from hpga.algorithms.steps import PHASES
from hpga.islands.timeline import Messaging, Round, Timeline
from swsim import Machine
from swsim.records.events import CoreId, MessageSent, MessageTaken, Moment, Span
from swsim.records.results import CriticalPath
from swsim.tracing.critical_path import Chain, Link, summarise
from swsim.tracing.tracer import Tracer


class TracedTimeline(Timeline):
    """It must be advanced one leg at a time, once that leg's steps have been added."""

    def __init__(self, machine: Machine, islands: int, spacing: int, tracer: Tracer) -> None:
        super().__init__(machine, islands, spacing)
        self._tracer = tracer
        self._chains: dict[int, Chain] = {n * spacing: Counter() for n in range(islands)}
        """By core group."""
        self._phase = PHASES[0]
        """Messages belong to the phase of the step before them."""
        self.is_traced = True
        """False once the clocks have been taken back, which a trace and its path cannot be."""

    def add_step(self, core_group: int, phase: str, chain: Chain) -> None:
        self._chains[core_group].update(chain)
        if phase != "swap":
            self._phase = phase

    def critical_path(self) -> CriticalPath:
        return summarise(self._chains[int(self.clocks.cycles.argmax()) * self._spacing])

    def advance(
        self, legs: Integers, messages: Round, is_sent: NDArray[np.bool_]
    ) -> tuple[Integers, Messaging]:
        latest, spent = super().advance(legs, messages, is_sent)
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
            now = self._spend(ends[0], "send", messages.send[0])
            message = MessageSent(*ends, messages.size_bytes, now, arrival, None)
            self._tracer.draw(message)
            sent.append((message, self._chains[source].copy()))
        for message, chain in sent:
            self._wait_for(message, chain)
            self._tracer.draw(MessageTaken(message, self._now(message.target)))
            self._spend(message.target, "receive", messages.receive[0])

    def _wait_for(self, message: MessageSent, chain_at_send: Chain) -> None:
        mpe, sent, arrival = message.target, message.sent_cycle, message.arrival_cycle
        if arrival > (now := self._now(mpe)):
            sender = Moment(message.source, sent)
            self._tracer.draw(Span(mpe, now, arrival, "network", "wait", self._phase, None, sender))
            chain_at_send[self._link(mpe, "a message is on its way")] += arrival - sent
            self._chains[mpe.core_group] = chain_at_send

    def _spend(self, mpe: CoreId, action: str, cycles: int) -> int:
        now = self._now(mpe)
        self._tracer.draw(Span(mpe, now, now + cycles, "network", action, self._phase, None))
        self._chains[mpe.core_group][self._link(mpe, f"the MPE {action}s a message")] += cycles
        return now + cycles

    def _now(self, mpe: CoreId) -> int:
        return self._chains[mpe.core_group].total()

    def _link(self, mpe: CoreId, words: str) -> Link:
        return Link(mpe, "network", f"{self._phase}: {words}")
