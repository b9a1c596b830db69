"""Where each register holds a value that is still needed, and the clean-ups that follow."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

from swsim.compiler.code import Op, Run
from swsim.isa.instructions import REGISTERS, Kind

_STEPS = ("ldi", "addl", "addw", "subl", "subw")

Lifetimes = dict[int, int]
"""For each register, a mask. The nth op reads its sources at bit 2n, and writes at bit 2n + 1."""


def ops_of(run: Run) -> list[Op]:
    """With its branch."""
    return [*run.ops, run.branch] if run.branch else run.ops


def all_ops(runs: Sequence[Run]) -> Iterator[tuple[Run, Op]]:
    """In the order that `Lifetimes` counts."""
    return ((run, op) for run in runs for op in ops_of(run))


def live_out(runs: Sequence[Run]) -> dict[Run, set[int]]:
    """The registers that are needed after each run."""
    entering: dict[Run, set[int]] = {}
    written: dict[Run, set[int]] = {}
    for run in runs:
        entering[run], written[run] = set(), set()
        for op in ops_of(run):
            entering[run].update(each for each in op.sources if each not in written[run])
            written[run].update(op.results)
    leaving: dict[Run, set[int]] = {run: set() for run in runs}
    has_changed = True
    while has_changed:
        has_changed = False
        for run in reversed(runs):
            for successor in run.successors:
                if new := entering[successor] - leaving[run]:
                    leaving[run] |= new
                    entering[run] |= new - written[run]
                    has_changed = True
    return leaving


def lifetimes(runs: Sequence[Run]) -> Lifetimes:
    """Of every register that the runs name."""
    leaving, end = live_out(runs), 2 * sum(len(ops_of(run)) for run in runs)
    spans: defaultdict[int, list[list[int]]] = defaultdict(list)

    def add(register: int, start: int, stop: int) -> None:
        own = spans[register]
        if own and own[-1][0] <= stop:
            own[-1][0] = min(start, own[-1][0])
        else:
            own.append([start, stop])

    for run in reversed(runs):
        needed_until = dict.fromkeys(leaving[run], end)
        for op in reversed(ops_of(run)):
            end -= 2
            for result in op.results:
                add(result, end + 1 - op.writes_early, needed_until.pop(result, end + 2))
            for source in op.sources:
                needed_until.setdefault(source, end + 1)
        for register, stop in needed_until.items():
            add(register, end, stop)
    return {
        register: sum((1 << stop - start) - 1 << start for start, stop in own)
        for register, own in spans.items()
    }


def drop_unused(runs: Sequence[Run]) -> None:
    """Remove the ops that nothing with an effect depends on."""
    makers: defaultdict[int, list[Op]] = defaultdict(list)
    waiting = []
    for _, op in all_ops(runs):
        has_effect = op.is_ordered or op.touches_memory or op.opcode.kind is Kind.STORE
        if has_effect or any(result < REGISTERS for result in op.results):
            waiting.append(op)
        for result in op.results:
            makers[result].append(op)
    kept = set(waiting)
    while waiting:
        for source in waiting.pop().sources:
            new = [op for op in makers.pop(source, ()) if op not in kept]
            kept.update(new)
            waiting += new
    for run in runs:
        run.ops = [op for op in run.ops if op in kept]


def sink_steps(runs: Sequence[Run]) -> None:
    """Move a counter's step to the end of its loop, so that both values can have one register."""
    readers: defaultdict[int, set[Run]] = defaultdict(set)
    for run, op in all_ops(runs):
        for source in op.sources:
            readers[source].add(run)
    for run in runs:
        for op in [each for each in run.ops if each.opcode.name in _STEPS and run.loop]:
            edge, *others = readers[op.results[0]] if op.results and not op.is_ordered else [run]
            last = edge.above if edge.is_edge and not (others or op.is_barrier) else None
            if last and last.loop is run.loop and min(op.sources, default=0) >= REGISTERS:
                run.ops.remove(op)
                last.ops.append(op)


def coalesce(runs: Sequence[Run], widths: list[int]) -> None:
    """Give the two ends of a copy one register, where their lifetimes allow; hottest first."""
    masks, merged = lifetimes(runs), dict[int, int]()

    def leader(register: int) -> int:
        while register in merged:
            register = merged[register]
        return register

    copies = [(run.frequency, op) for run, op in all_ops(runs) if op.is_copy]
    for _, op in sorted(copies, key=lambda copy: -copy[0]):
        low, high = sorted((leader(op.results[0]), leader(op.sources[0])))
        if REGISTERS <= low < high and not masks[low] & masks[high]:
            merged[high], widths[low] = low, max(widths[low], widths[high])
            masks[low] |= masks.pop(high)
    rename(runs, {register: leader(register) for register in merged})


def rename(runs: Sequence[Run], names: Mapping[int, int]) -> None:
    """Replace registers, and drop the copies that then do nothing."""
    for _, op in all_ops(runs):
        op.results = [names.get(each, each) for each in op.results]
        op.sources = [names.get(each, each) for each in op.sources]
    for run in runs:
        run.ops = [op for op in run.ops if not (op.is_copy and op.results == op.sources)]
