"""Following the pipelines of a few CPEs, instruction by instruction, in a traced run."""

import ctypes
from collections.abc import Callable, Collection, Iterator
from itertools import groupby
from typing import Final

import numpy as np

from swsim.isa import state
from swsim.isa.instructions import Kind
from swsim.isa.linker import RETURN
from swsim.isa.listing import assembly_of, register_name
from swsim.isa.state import NEVER, PROBED_STEPS, Context, Probe, ProbedStep, Stop
from swsim.isa.units import Instruction
from swsim.records.events import CoreId, Event, Halted
from swsim.records.pipelines import Issue, ListedInstruction, PipelineStretch, Stall
from swsim.runtime.athread.code import Code

MOST_PIPELINES: Final = 8
_UNISSUED: Final = Stop.WAITING, Stop.SPINNING, Stop.SPOILED_VALUE
"""A step ends in one of these only if the run does, or after a taken branch."""


class PipelineProbes:
    """An observer, which a CPE's thread looks for among the clock's as it starts.

    It follows the `chosen` CPEs; without any, the first that starts in each core group. They
    must all pass `is_traced`. Of each it keeps the instructions from `start_cycle` on. If it
    `searches`, it keeps those of the hottest loop instead, or else the last before a fault.
    """

    def __init__(
        self,
        chosen: Collection[CoreId],
        is_traced: Callable[[CoreId], bool],
        start_cycle: int,
        stop_cycle: float,
        searches: bool,
    ) -> None:
        self._chosen, self._is_traced = chosen, is_traced
        self._limits = {
            "start_cycle": min(start_cycle, NEVER),
            "stop_cycle": int(min(stop_cycle, NEVER)),
            "searches": searches,
        }
        self._followed: dict[CoreId, _FollowedCpe] = {}
        self._halt_cycle: int | None = None

    def __call__(self, event: Event) -> None:
        """Take an event, of which only a fault matters."""
        if isinstance(event, Halted):
            self._halt_cycle = event.cycle

    def attach(self, core: CoreId, context: Context, code: Code) -> None:
        """Have a context of this core run step by step, if it is one to follow."""
        if context.probe or not (core in self._followed or self._wants(core)):
            return
        from swsim.isa import raw, stepping  # Numba is slow to load.

        if core not in self._followed:
            probe = Probe(interpreter=context.interpreter, **self._limits)
            self._followed[core] = _FollowedCpe(probe)
        followed = self._followed[core]
        followed.codes.append(code)
        context.probe = ctypes.addressof(followed.probe)
        context.interpreter = raw.entry_of(stepping.run)

    def close_at(self, cycle: float) -> None:
        """Want nothing from `cycle` on, as when the trace has reached its size."""
        if cycle < self._limits["stop_cycle"]:
            self._limits["stop_cycle"] = int(cycle)
            for followed in self._followed.values():
                followed.probe.stop_cycle = int(cycle)

    def stretches(self) -> list[PipelineStretch]:
        """One for each CPE that ran anything in the cycles wanted."""
        every = (each.stretch(core, self._halt_cycle) for core, each in self._followed.items())
        return [stretch for stretch in every if stretch.issues]

    def _wants(self, core: CoreId) -> bool:
        if len(self._followed) == MOST_PIPELINES or not self._is_traced(core):
            return False
        if self._chosen:
            return core in self._chosen
        return all(other.core_group != core.core_group for other in self._followed)


class _FollowedCpe:
    """A `Probe`, with the memory that it points to. Python's routines may have several codes."""

    def __init__(self, probe: Probe) -> None:
        self.probe = probe
        self.codes: list[Code] = []
        self._ring, self._kept = ((ProbedStep * PROBED_STEPS)() for _ in range(2))
        self._loops = np.zeros(state.LOOP_PLACES, np.int64)
        probe.ring, probe.kept = ctypes.addressof(self._ring), ctypes.addressof(self._kept)
        probe.loops = self._loops.ctypes.data

    def stretch(self, core: CoreId, halt_cycle: int | None) -> PipelineStretch:
        probe, steps = self.probe, {}
        # It may have run ahead of the fault of another core.
        stop = probe.stop_cycle if halt_cycle is None else min(probe.stop_cycle, halt_cycle + 1)
        if not probe.kept_count or (halt_cycle is not None and not probe.is_done):
            steps = self._steps(self._ring, probe.count, stop)
        steps = steps or self._steps(self._kept, probe.kept_count, stop)
        awaited = [step.writer_pc for step in steps.values() if step.operand >= 0]
        awaited += [step.divider_pc for step in steps.values() if step.busy]
        pcs = sorted({step.pc for step in steps.values()}.union(awaited) - {0})
        listed, issued = ({key: n for n, key in enumerate(keys)} for keys in (pcs, steps))
        issues = [self._issue(step, listed, issued) for step in steps.values()]
        return PipelineStretch(core, list(map(self._listed, pcs)), list(_with_pipes(issues)))

    def _steps(
        self, ring: ctypes.Array[ProbedStep], count: int, stop_cycle: int
    ) -> dict[int, ProbedStep]:
        """By number, those that begin before `stop_cycle`, of a ring that has had `count`."""
        places = range(max(self.probe.first, count - PROBED_STEPS), count)
        return {
            place + 1: step
            for place in places
            if (step := ring[place % PROBED_STEPS]).reached - step.dependence < stop_cycle
            and not self._is_simulators(step.pc)
        }

    def _is_simulators(self, pc: int) -> bool:
        """Two instructions are not the program's, and take no time."""
        code = self._code(pc)
        end = (code.image.functions["cpe", RETURN] - state.CODE_BASE) // 4
        return code.number_at(pc) == end or self._at(pc).opcode.name == "check_stack"

    def _code(self, pc: int) -> Code:
        return next(code for code in self.codes if 0 <= code.number_at(pc) < len(code.records))

    def _at(self, pc: int) -> Instruction:
        return self._code(pc).instruction(pc)

    def _listed(self, pc: int) -> ListedInstruction:
        code, (_, site, function, *_) = self._code(pc), self._at(pc)
        return ListedInstruction(assembly_of(code.image, code.number_at(pc)), function, site)

    def _issue(self, step: ProbedStep, listed: dict[int, int], issued: dict[int, int]) -> Issue:
        opcode, code = self._at(step.pc).opcode, self._code(step.pc)
        reached, cycle, pipe = step.reached, step.left, str(opcode.pipe)
        if opcode.kind is Kind.ROUTINE:
            reached = cycle = reached - int(code.records["busy"][code.number_at(step.pc)])
            pipe = "both"
        elif opcode.kind in (Kind.PUT, Kind.GET) or (step.stop in _UNISSUED and not step.branch):
            cycle = step.resumed
        if "fused" in self._at(step.pc).notes:
            pipe = "bus"
        stalls = []
        if step.operand >= 0 and step.stop != Stop.SPOILED_VALUE:
            writer = listed.get(step.writer_pc), issued.get(step.writer)
            operand = register_name(step.operand)
            stalls.append(Stall("dependence", reached - step.dependence, reached, operand, *writer))
        if reached < cycle - step.busy:
            stalls.append(Stall(None, reached, _unless_never(cycle - step.busy)))
        if step.busy and opcode.kind is Kind.DIVIDE:
            holder = listed.get(step.divider_pc), issued.get(step.divider)
            stalls.append(Stall("busy_pipe", cycle - step.busy, cycle, None, *holder))
        elif step.busy:
            stalls.append(Stall("busy_pipe", cycle - step.busy, cycle))
        if step.branch:
            stalls.append(Stall("branch", cycle + 1, cycle + 1 + step.branch))
        if step.stop >= Stop.HOST and cycle < step.resumed:
            stalls.append(Stall(None, cycle, _unless_never(step.resumed)))
        return Issue(listed[step.pc], pipe, _unless_never(cycle), step.ready or None, stalls)


def _unless_never(cycle: int) -> int | None:
    return cycle if cycle < NEVER else None


def _with_pipes(issues: list[Issue]) -> Iterator[Issue]:
    """The interpreter only counts slots. Simple integer work gets the pipe that has fewer."""
    for _, group in groupby(issues, lambda issue: issue.cycle):
        together = list(group)
        pipes = [issue.pipe for issue in together]
        for place, issue in enumerate(together):
            if issue.pipe == "either":
                pipes[place] = "P1" if pipes.count("P1") < pipes.count("P0") else "P0"
            yield issue._replace(pipe=pipes[place])
