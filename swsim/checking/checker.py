"""From one recorded run to a verdict."""

import copy
import sys
from collections import defaultdict
from collections.abc import Callable, Hashable, Mapping, Sequence
from contextlib import redirect_stdout, suppress
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import Any, Final

from swkit.errors import InputError, ProgramFault
from swkit.inputs.standard_input import empty_input
from swkit.inputs.units import counted
from swsim.checking.depths import TimelessReplay
from swsim.checking.doubts import doubts_in
from swsim.checking.graph import BY_NAME, Deed, Rivalry
from swsim.checking.ordering import Ordering, order
from swsim.checking.outputs import CapturedText, Output, difference
from swsim.checking.recording import Recorder
from swsim.checking.search import BadTiming, hold_of, shortest, timings
from swsim.hardware.ldm import aligned
from swsim.hardware.regbus import PACKET_BYTES
from swsim.machine.description import Machine
from swsim.records.checks import Check, CounterExample, Hold, LeastSlots, Race, SourceLine
from swsim.records.events import CoreId, Site
from swsim.records.faults import Deadlock, OverBudget
from swsim.records.results import Result
from swsim.running import run

# However many holds there are, their sum stays within the cycles in which C can run.
_MOST_HELD_CYCLES: Final = 2**46


class Checker:
    """Of one program, with its arguments and the `options` of `swsim.run`."""

    def __init__(self, program: Any, args: Sequence[Any], options: Mapping[str, Any]) -> None:
        self._program, self._args, self._options = program, args, options
        self._recorder = Recorder()
        self._result: Result
        self._usual: dict[Hashable, Output]
        self._tries = 0

    def check(
        self, name: str, machine: Machine, tries: int, on_try: Callable[[int], None]
    ) -> Check:
        """Raises the `ProgramFault` of an ordinary run, unless that is a deadlock."""
        recorder = self._recorder
        try:
            self._result, self._usual = self._run(recorder, is_first=True)
        except Deadlock as deadlock:
            return _failed(name, BadTiming("deadlock", str(deadlock), []))
        slots = machine.regbus.send_slots, machine.regbus.receive_slots
        doubts = self._doubts()
        # With packets left over, the graph lacks their gets.
        ordering = (
            Ordering(recorder.rivalries) if recorder.loose_ends() else order(recorder, *slots)
        )
        least = None
        if not (doubts or ordering.races):
            least = TimelessReplay(recorder.graph, ordering).least_slots(*slots)
            doubts = self._doubts_of_blocks(ordering, machine, is_stuck=not least)
            if (waits := recorder.rendezvous()) and not (
                doubts or TimelessReplay(recorder.graph, ordering, waits).ends(*slots)
            ):
                doubts = ["it deadlocks if MPI_Send waits for its receive, as a large one may"]
        assumed = [x for x in ordering.harmless if x.kind == "any order"]
        is_proved = not (doubts or ordering.races)
        failure = None
        if not is_proved or assumed:
            failure = self._search([*ordering.races, *ordering.harmless], tries, on_try)
        # A loop that polls would go round for all the time of so many holds.
        is_python = self._result.settings.c is None
        if is_python and not (failure or recorder.doubts):
            failure = next(filter(None, map(self._attempt, self._extreme_timings())), None)
        if failure and failure.verdict == "differs" and not self._is_repeatable:
            doubts.append("two runs with the same timing differ, so values cannot be compared")
            failure, is_proved = None, False
        known: dict[str, Any] = {"races": _by_lines(ordering.races), "tries": self._tries}
        if failure:
            return _failed(name, shortest(failure, self._attempt), **known)
        if not is_proved:
            reason = _why_unknown(known["races"], doubts, self._tries)
            return Check(program=name, verdict="unknown", reason=reason, **known)
        assert least
        reason = "No timing can make it deadlock, or change what it returns, prints or stores"
        reason += ", if its cores share data only through swsim's calls." if is_python else "."
        return Check(
            program=name,
            verdict="proved",
            reason=reason,
            least_slots=LeastSlots(send_slots=least[0], receive_slots=least[1]),
            any_order=_lines([each.taker for each in assumed]),
            **known,
        )

    def trace(self, holds: Sequence[Hold], path: Path) -> None:
        """Write the trace of the run with these holds, as far as it gets."""
        with suppress(ProgramFault):
            self._run(Recorder(holds), trace=path)

    def _run(
        self, recorder: Recorder, is_first: bool = False, **more: Any
    ) -> tuple[Result, dict[Hashable, Output]]:
        """Only the first run is heard, and bound by the user's `max_cycles`."""
        outputs = recorder.outputs
        options = {**self._options, **({"max_cycles": None} if recorder.has_holds else {}), **more}
        try:
            args = copy.deepcopy(self._args)
        except TypeError as error:
            raise InputError(
                f"check runs the program on copies of its arguments: {error}"
            ) from None
        text: Any = CapturedText(outputs, sys.stdout if is_first else None)
        try:
            with redirect_stdout(text), empty_input():
                result = run(self._program, *args, observer=recorder, **options)
            return result, outputs.finish(result.exit_status)
        finally:
            outputs.restore()

    def _attempt(self, holds: Sequence[Hold]) -> BadTiming | None:
        """A run that goes on far longer than its holds explain shows nothing."""
        self._tries += 1
        counts = {(core.id, what): count for (core, what), count in self._recorder.counts.items()}
        held = sum(
            x.cycles * (1 if x.number else counts[CoreId(x.core_group, x.cpe), x.what])
            for x in holds
        )
        budget = 10 * self._result.cycles.total + 2 * held + 1
        try:
            _, outputs = self._run(Recorder(holds, bool(self._recorder.codes)), max_cycles=budget)
        except OverBudget:
            return None
        except ProgramFault as fault:
            return BadTiming(
                "deadlock" if isinstance(fault, Deadlock) else "differs", str(fault), holds
            )
        if not (outcome := difference(self._usual, outputs)):
            return None
        is_a_file = "." in outcome.split()[0]
        return BadTiming(
            "differs", f"{outcome[0] if is_a_file else outcome[0].upper()}{outcome[1:]}.", holds
        )

    def _search(
        self, rivalries: Sequence[Rivalry], tries: int, on_try: Callable[[int], None]
    ) -> BadTiming | None:
        """A deadlock ends it. After a difference it goes on, in case there is a deadlock too."""
        deeds = [deed for deed in dict.fromkeys(self._recorder.graph.deeds) if deed and deed.number]
        # An MPE may make thousands of accesses, and one hold after its spawn delays them all.
        deeds = [x for x in deeds if x.what != "access" or x.core.id.cpe is not None]
        spawns = (core for core, what in self._recorder.counts if what == "after_spawn")
        deeds += [Deed(mpe, "after_spawn", 1, None) for mpe in spawns]
        worst = None
        for number, holds in enumerate(islice(timings(rivalries, deeds, self._long_cycles), tries)):
            failure = self._attempt(holds)
            on_try(number + 1)
            if failure and failure.verdict == "deadlock":
                return failure
            worst = worst or failure
        return worst

    def _extreme_timings(self) -> list[list[Hold]]:
        """Python can reach any array at any time, unseen. These timings show the usual such slips.

        In one the CPEs start late and in reverse, and no transfer ends unless something waits for
        it. In the other each kernel has ended before its MPE goes on.
        """
        cycles, holds, of_mpes = self._long_cycles, [], []
        for core, what in self._recorder.counts:
            deed = Deed(core, what, 1, None)
            if what == "start" and core.id.cpe is not None:
                later = self._result.settings.machine.mesh.size - core.id.cpe
                holds.append(hold_of(deed, later * cycles).model_copy(update={"number": None}))
            elif what == "dma":
                holds.append(hold_of(deed, cycles).model_copy(update={"number": None}))
            elif what == "after_spawn" and self._recorder.mpe_works_meanwhile:
                of_mpes.append(hold_of(deed, cycles).model_copy(update={"number": None}))
        return [each for each in (holds, of_mpes) if each]

    @property
    def _long_cycles(self) -> int:
        """Long enough for all else to go as far as it can."""
        holdable = self._recorder.counts.total() * self._result.settings.machine.mesh.size
        return max(1, min(2 * self._result.cycles.total + 100, _MOST_HELD_CYCLES // (holdable + 1)))

    @cached_property
    def _is_repeatable(self) -> bool:
        with suppress(ProgramFault):
            return difference(self._usual, self._run(Recorder())[1]) is None
        return False

    def _doubts(self) -> list[str]:
        recorder = self._recorder
        found = {reason: deed.site for reason, deed in recorder.doubts.items()}
        for code in recorder.codes.values():
            found = dict(doubts_in(code)) | found
        placed = [f"{reason}{f' at {site}' if site else ''}" for reason, site in found.items()]
        return [*placed, *recorder.loose_ends()]

    def _doubts_of_blocks(self, ordering: Ordering, machine: Machine, is_stuck: bool) -> list[str]:
        if is_stuck:
            return ["packets that race on purpose also rely on room in the buffers"]
        early = defaultdict[object, int](int)
        for port, blocks in ordering.blocks.items():
            named = (len(block) - 1 for block in blocks if block[0].group == BY_NAME)
            early[port.core] += max(named, default=0)
        peak, slot = self._result.ldm_peak, aligned(PACKET_BYTES, machine.cpe.vector_bytes)
        used = sum(aligned(x.bytes, machine.cpe.vector_bytes) for x in peak.regions) if peak else 0
        if (most := max(early.values(), default=0)) and used + most * slot > machine.cpe.ldm_bytes:
            return [f"{most:,} packets may reach a helper early, and overflow the LDM"]
        return []


def _failed(name: str, failure: BadTiming, **known: Any) -> Check:
    verb = "deadlocks" if failure.verdict == "deadlock" else "gives another result"
    when = f"with {counted(len(failure.holds), 'hold')}" if failure.holds else "as it is"
    if len(failure.holds) == 1:
        when = f"if {failure.holds[0]}"
    example = CounterExample(holds=list(failure.holds), outcome=failure.outcome)
    reason = f"It {verb} {when}."
    return Check(
        program=name, verdict=failure.verdict, reason=reason, counter_example=example, **known
    )


def _why_unknown(races: Sequence[Race], doubts: Sequence[str], tries: int) -> str:
    causes = [*([f"it has {counted(len(races), 'race')}"] if races else []), *doubts]
    tried = f" No harm showed in {counted(tries, 'other timing')}." if tries else ""
    return f"There is no proof: {'; '.join(causes)}.{tried}"


def _by_lines(rivalries: Sequence[Rivalry]) -> list[Race]:
    groups: defaultdict[Hashable, list[Rivalry]] = defaultdict(list)
    for each in rivalries:
        groups[each.kind, frozenset([each.first.site, each.second.site])].append(each)
    return [
        Race(
            kind=one.kind,
            first=_line(one.first.site),
            second=_line(one.second.site),
            taken_at=_line(one.taker.site) if one.taker else None,
            cores=[str(deed.core.id) for deed in (one.first, one.second, one.taker) if deed],
            count=1 + len(rest),
        )
        for one, *rest in groups.values()
    ]


def _lines(deeds: Sequence[Deed | None]) -> list[SourceLine]:
    return [_line(site) for site in dict.fromkeys(deed.site for deed in deeds if deed)]


def _line(site: Site | None) -> SourceLine:
    return (
        SourceLine(file=site.short_file, line=site.line, text=site.text) if site else SourceLine()
    )
