"""Register allocation: long lifetimes first, and then the short ones in their order.

A value that finds no register evicts lighter ones, or else is spilled: it lives in the frame, or
if it is a constant, is made again where it is used. The caller saves what must outlive a call.
"""

import heapq
import math
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace

from swsim.compiler import liveness
from swsim.compiler.code import SPILLS, Access, Builder, Op, Run, sized
from swsim.compiler.ir import Place, Unsupported
from swsim.isa.instructions import OPCODES, REGISTERS, STACK_POINTER, VECTOR_BYTES, Kind

_LONG_LIFETIME = 400


class Allocator:
    """Rewrites some runs to use the chip's registers. `spill_bytes` of the frame are then taken."""

    def __init__(self, runs: Sequence[Run], builder: Builder) -> None:
        self._runs, self._builder = runs, builder
        self._usable = [each for each in range(STACK_POINTER) if each != builder.frame]
        self._slots: dict[int, int] = {}
        self.spill_bytes = 0
        self._first_temporary = len(builder.widths)
        self._recipes = self._constants()
        while True:
            masks = liveness.lifetimes(runs)
            chosen, spilled = self._choose(masks)
            if not spilled:
                break
            self._spill(spilled)
        self._save_around_calls()
        liveness.rename(runs, chosen)

    def _constants(self) -> dict[int, Op]:
        """The registers that one op defines, from nothing that can change."""
        makers: defaultdict[int, list[Op]] = defaultdict(list)
        for _, op in liveness.all_ops(self._runs):
            for result in op.results:
                makers[result].append(op)
        return {
            register: op
            for register, (op, *others) in makers.items()
            if register >= REGISTERS
            and not (others or op.is_barrier or op.is_ordered)
            and op.opcode.name in ("ldi", "ldlit")
            and set(op.sources) <= {self._builder.frame, REGISTERS - 1}
        }

    def _choose(self, masks: liveness.Lifetimes) -> tuple[dict[int, int], set[int]]:
        weights, partners = self._weights(masks)
        taken = {each: masks.get(each, 0) for each in self._usable}
        holders: dict[int, list[int]] = {each: [] for each in self._usable}
        chosen, spilled = {each: each for each in self._usable}, set()

        def turn(register: int) -> tuple[int, int, int]:
            mask = masks[register]
            start = (mask & -mask).bit_length()
            is_local = mask.bit_length() - start < min(mask.bit_count(), _LONG_LIFETIME)
            return (1, start, register) if is_local else (0, -mask.bit_count(), register)

        def cost_of_taking(own: int, mask: int) -> float:
            if masks.get(own, 0) & mask:
                return math.inf
            return sum(weights[holder] for holder in holders[own] if masks[holder] & mask)

        queue = sorted(turn(register) for register in masks if register >= REGISTERS)
        while queue:
            register = heapq.heappop(queue)[2]
            mask, liked = masks[register], [chosen[x] for x in partners[register] if x in chosen]
            own = next((each for each in (*liked, *self._usable) if not taken[each] & mask), None)
            if own is None:
                cost, own = min((cost_of_taking(each, mask), each) for each in self._usable)
                if cost >= weights[register]:
                    if register >= self._first_temporary:
                        raise Unsupported(
                            "inline assembly that needs more registers than there are"
                        )
                    spilled.add(register)
                    continue
                for evicted in [holder for holder in holders[own] if masks[holder] & mask]:
                    holders[own].remove(evicted)
                    taken[own] &= ~masks[evicted]
                    del chosen[evicted]
                    heapq.heappush(queue, turn(evicted))
            chosen[register], taken[own] = own, taken[own] | mask
            holders[own].append(register)
        return chosen, spilled

    def _weights(self, masks: liveness.Lifetimes) -> tuple[dict[int, float], dict[int, list[int]]]:
        """What a register saves for each op that it is held over, and what it is copied to."""
        uses: defaultdict[int, float] = defaultdict(float)
        partners: defaultdict[int, list[int]] = defaultdict(list)
        for run, op in liveness.all_ops(self._runs):
            for register in (*op.results, *op.sources):
                uses[register] += run.frequency / (2 if register in self._recipes else 1)
            if op.is_copy:
                partners[op.results[0]].append(op.sources[0])
                partners[op.sources[0]].append(op.results[0])
        weights = {each: uses[each] / (mask.bit_count() + 16) for each, mask in masks.items()}
        return weights | {
            each: math.inf for each in masks if each >= self._first_temporary
        }, partners

    def _spill(self, spilled: set[int]) -> None:
        builder = self._builder
        for run in self._runs:
            ops: list[Op] = []
            for op in liveness.ops_of(run):
                named = sorted(spilled.intersection((*op.results, *op.sources)))
                if named and self._recipes.get(named[0]) is op:
                    continue
                own = {each: builder.new(builder.widths[each]) for each in named}
                read = [each for each in named if each in op.sources]
                ops += [self._restore(each, own[each], op.place, " !spill") for each in read]
                ops += [] if op is run.branch else [op]
                written = [each for each in named if each in op.results]
                ops += [self._save(each, own[each], op.place, " !spill") for each in written]
                op.results = [own.get(each, each) for each in op.results]
                op.sources = [own.get(each, each) for each in op.sources]
            run.ops = ops

    def _save_around_calls(self) -> None:
        """A value is saved unless its slot has it, and restored only when it is next needed."""
        leaving = liveness.live_out(self._runs)
        definitions = Counter(x for _, op in liveness.all_ops(self._runs) for x in op.results)
        crossing = {run: _across_calls(run, leaving[run]) for run in self._runs}
        saves: defaultdict[int, float] = defaultdict(float)
        for run, calls in crossing.items():
            for register in set().union(*calls.values()):
                saves[register] += run.frequency
        # What is written once, and no more often than it would be saved, is saved there.
        early = {
            register
            for run, op in liveness.all_ops(self._runs)
            for register in op.results
            if definitions[register] == 1 and run.frequency <= saves.get(register, 0)
        } - self._recipes.keys()
        for run in self._runs:
            ops: list[Op] = []
            lost, in_slot = set[int](), early | self._recipes.keys()
            for op in run.ops:
                ops += [
                    self._restore(each, each, op.place) for each in sorted(lost & {*op.sources})
                ]
                lost -= {*op.sources, *op.results}
                if op.is_call:
                    kept = crossing[run][op]
                    ops += [self._save(each, each, op.place) for each in sorted(kept - in_slot)]
                    lost, in_slot = kept, in_slot | kept
                ops += [op, *(self._save(x, x, op.place) for x in op.results if x in early)]
                in_slot -= set(op.results) - early - self._recipes.keys()
            needed = leaving[run].union(run.branch.sources if run.branch else ())
            run.ops = ops + [self._restore(x, x, run.place) for x in sorted(lost & needed)]

    def _restore(self, value: int, target: int, place: Place | None, note: str = "") -> Op:
        if value in self._recipes:
            return replace(self._recipes[value], results=[target], place=place)
        return self._access(value, Kind.LOAD, target, place, note)

    def _save(self, value: int, source: int, place: Place | None, note: str = "") -> Op:
        return self._access(value, Kind.STORE, source, place, note)

    def _access(self, value: int, kind: Kind, register: int, place: Place | None, note: str) -> Op:
        width_bytes = self._builder.widths[value]
        if value not in self._slots:
            self._slots[value] = self.spill_bytes + -self.spill_bytes % min(
                width_bytes, VECTOR_BYTES
            )
            self.spill_bytes = self._slots[value] + width_bytes
        offset, stem = self._slots[value], "ld" if kind is Kind.LOAD else "st"
        name = f"{stem}l" if width_bytes == 8 else sized(f"v{stem}d", width_bytes)
        text = f"{name} {{0}}, {SPILLS}+{offset}(${self._builder.frame}){note}"
        results, sources = ([register], []) if kind is Kind.LOAD else ([], [register])
        return Op(
            OPCODES[name],
            text,
            results,
            sources,
            place,
            Access(SPILLS, SPILLS, offset, width_bytes),
        )


def _across_calls(run: Run, leaving: set[int]) -> dict[Op, set[int]]:
    """For each call, the virtual registers that are needed after it."""
    crossing, live = {}, set(leaving)
    for op in reversed(liveness.ops_of(run)):
        live.difference_update(op.results)
        if op.is_call:
            crossing[op] = {register for register in live if register >= REGISTERS}
        live.update(op.sources)
    return crossing
