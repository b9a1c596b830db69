"""Explanations for a run that cannot end well: who waits for whom, and what was left over."""

from collections import deque
from collections.abc import Iterable, Mapping, Sequence
from itertools import groupby

from swkit.inputs.units import counted
from swsim.hardware.clock import MAX_RUN_CYCLES
from swsim.hardware.core import UNNAMED_PHASE, Core, Obstacle
from swsim.hardware.network import Network
from swsim.hardware.regbus import Port
from swsim.records.events import CoreId
from swsim.records.faults import Deadlock, OverBudget, UnfinishedWork, quote

_MAX_GROUPS = 8
_MAX_RANGES = 10
_MAX_WAITS = 64


def deadlock(cores: Sequence[Core], now: int) -> Deadlock:
    """The report for cores that wait, when nothing is left that could wake them."""
    waiting = _without_joiners([core for core in cores if core.wait.on])
    stuck = {core: core.wait.on.obstacle(core) for core in waiting if core.wait.on}
    verb = "waits" if len(stuck) == 1 else "wait"
    lines = [f"Deadlock at cycle {now:,}: {name_cores(c.id for c in stuck)} {verb} for ever."]
    abandoned = _abandoned(stuck)
    loop = [] if abandoned else _shortest_loop(stuck)
    # In a loop, a core at a barrier is more likely a victim than the cause.
    suspects = sorted(loop, key=lambda core: core.wait.action == "sync")
    culprit = next(iter(abandoned or suspects or stuck))
    lines += _explain_loop(loop) if loop else []
    if not loop or not all(stuck[core].needs_all for core in loop):
        lines += _explain_desertion(culprit, stuck[culprit])
    lines += ["", "Waiting:", *_look_alikes({core: why.state for core, why in stuck.items()})]
    if fix := culprit.advice(stuck[culprit].kind, stuck[culprit].terms):
        lines += ["", f"Fix: {fix}"]
    fault = Deadlock("\n".join(lines))
    fault.loop = tuple(core.id for core in loop)
    return fault


def over_budget(cores: Sequence[Core], max_cycles: float) -> OverBudget:
    """The report for a run that goes on past `max_cycles`."""
    running = _without_joiners([core for core in cores if core.program is not None])
    budget = f"{max_cycles:,.0f} cycles"
    fix = "end the loop, or raise the budget with --max-cycles (max_cycles= in Python)."
    if max_cycles == MAX_RUN_CYCLES:
        budget = f"{max_cycles:.0e} cycles, the most that a run may take"
        fix = "declare less work, and check the units of its cycles or counts."
    lines = [
        f"Over budget: the program still runs after {budget}.",
        *_look_alikes(dict.fromkeys(running, "")),
        f"Fix: {fix}",
    ]
    return OverBudget("\n".join(lines))


def check_nothing_left(ports: Sequence[Port], network: Network, now: int) -> None:
    """Raises `UnfinishedWork`: on the chip, the next kernel would read what this one left."""
    if first := next((port for port in ports if port.inbox), None):
        _, _, (*_, location), sender, _ = first.inbox[0]
        problem = (
            f"the kernel ended with {counted(len(first.inbox), 'packet')} unread, "
            f"the first sent by {sender.core.id} here"
        )
        details = []
        if queued := sum(len(port.outbox) for port in first.line):
            details.append(f"{counted(queued, 'more packet')} never left a send buffer")
        alike = [port.core.id for port in ports if port.inbox and port.axis == first.axis]
        if len(alike) > 1:
            details.append(f"unread packets in {name_cores(alike)}")
        fix = first.core.advice("unread packet", {"axis": first.axis})
        site = sender.core.resolve(location)
        raise UnfinishedWork(problem, fix, site, details).at(first.core.id, now)
    for number, mailbox in sorted(network.mailboxes.items()):
        if mailbox:
            oldest = mailbox.oldest
            problem = (
                f"the run ended with {counted(len(mailbox), 'message')} unread, the first sent "
                f"by core group {oldest.source} with tag {oldest.tag!r} here"
            )
            fault = UnfinishedWork(problem, "match every send with a receive.")
            raise fault.at(CoreId(number, None), now, oldest.origin[0].resolve(oldest.location))


def name_cores(ids: Iterable[CoreId]) -> str:
    """As in "CPEs 0-3, 8 and the MPE"."""
    groups: dict[tuple[bool, tuple[int, ...]], list[int]] = {}
    ordered = sorted(set(ids), key=lambda core: (core.core_group, core.cpe or 0))
    for number, members in groupby(ordered, key=lambda core: core.core_group):
        cpes = [core.cpe for core in members]
        key = (None in cpes, tuple(cpe for cpe in cpes if cpe is not None))
        groups.setdefault(key, []).append(number)
    phrases = []
    for (has_mpe, cpe_ids), numbers in groups.items():
        parts = [_numbered("CPE", cpe_ids)] if cpe_ids else []
        if has_mpe:
            parts.append("the MPE")
        is_only_group = len(groups) == 1 and numbers == [0]
        suffix = "" if is_only_group else f" of {_numbered('core group', numbers)}"
        phrases.append(" and ".join(parts) + suffix)
    return "; ".join(phrases)


def _numbered(noun: str, numbers: Sequence[int]) -> str:
    runs = [[n for _, n in run] for _, run in groupby(enumerate(numbers), lambda p: p[1] - p[0])]
    texts = [f"{run[0]}-{run[-1]}" if len(run) > 2 else ", ".join(map(str, run)) for run in runs]
    if len(texts) > _MAX_RANGES:
        texts[_MAX_RANGES:] = [f"... ({len(numbers)} in all)"]
    return f"{noun}{'s' if len(numbers) > 1 else ''} {', '.join(texts)}"


def _look_alikes(states: Mapping[Core, str]) -> list[str]:
    """Describe together the cores that are at one line and in one state."""
    groups: dict[tuple[str, str, str], list[CoreId]] = {}
    for core, state in states.items():
        groups.setdefault((core.wait.action, state, quote(core.site)), []).append(core.id)
    lines = []
    for (action, state, place), ids in list(groups.items())[:_MAX_GROUPS]:
        lines += [f"  {name_cores(ids)} in {action}{f': {state}' if state else ''}", f"    {place}"]
    if len(groups) > _MAX_GROUPS:
        lines.append(f"  and {counted(len(groups) - _MAX_GROUPS, 'more group')}")
    return lines


def _without_joiners(cores: list[Core]) -> list[Core]:
    """An MPE that merely waits to join is a victim, and would bury the cause."""
    return [core for core in cores if core.wait.action != "join"] or cores


def _abandoned(stuck: Mapping[Core, Obstacle]) -> list[Core]:
    """Those whose needed cores have finished, so that no loop need be looked for."""
    running = {
        key: [core for core in cores if core.program is not None]
        for key, cores in _lists_of_cores(stuck).items()
    }

    def is_abandoned(core: Core, why: Obstacle) -> bool:
        left = running[id(why.cores)]
        return len(left) < len(why.cores) if why.needs_all else left in ([], [core])

    return [core for core, why in stuck.items() if is_abandoned(core, why)]


def _lists_of_cores(waits: Mapping[Core, Obstacle]) -> dict[int, Sequence[Core]]:
    """By identity. Thousands of MPEs may wait for one list of them all, which is walked once."""
    return {id(why.cores): why.cores for why in waits.values()}


def _explain_desertion(waiter: Core, obstacle: Obstacle) -> list[str]:
    gone = [core for core in obstacle.cores if core.program is None]
    who = f"{name_cores([waiter.id])} waits in {waiter.wait.action}"
    if all(core is waiter for core in obstacle.cores):
        return ["", f"Cause: {who}, and there is no other core that could end the wait."]
    if not gone:
        return []
    has_run = any(UNNAMED_PHASE in core.ledger for core in gone)
    fate = f"finished without {obstacle.missing_action}" if has_run else "never started"
    lines = ["", f"Cause: {who}, but {name_cores(core.id for core in gone)} {fate}."]
    if last := next((core for core in gone if core.site), None):
        lines.append(f"  The last operation of {last.id} was at {quote(last.site)}")
    return lines


def _shortest_loop(stuck: Mapping[Core, Obstacle]) -> list[Core]:
    """A loop of waits. One of certain waits beats one through "any CPE of my row"."""
    certain = {core: why for core, why in stuck.items() if why.needs_all}
    for waits in (certain, stuck):
        in_loops = _in_loops(waits)
        # A full buffer or a barrier names its culprit, so start from those.
        for start in (*certain, *waits):
            if start in in_loops and (loop := _loop_through(start, waits)):
                return loop
    return []


def _in_loops(waits: Mapping[Core, Obstacle]) -> set[object]:
    """Holds every core that is on a loop, and spares a search from each that only leads to one."""
    import networkx as nx  # Slow to load, and only a deadlock needs it.

    graph: nx.DiGraph[object] = nx.DiGraph()
    graph.add_edges_from((core, id(why.cores)) for core, why in waits.items())
    for key, cores in _lists_of_cores(waits).items():
        graph.add_edges_from((key, core) for core in cores if core in waits)
    # Two nodes are only a core and a list that holds it.
    return set().union(*(part for part in nx.strongly_connected_components(graph) if len(part) > 2))


def _loop_through(start: Core, waits: Mapping[Core, Obstacle]) -> list[Core]:
    queue, waiter_of = deque([start]), {start: start}
    walked: set[int] = set()
    while queue:
        waiter = queue.popleft()
        cores = waits[waiter].cores
        if waiter is not start:
            if id(cores) in walked:
                continue
            walked.add(id(cores))
            if start in cores:
                loop = [waiter]
                while loop[-1] is not start:
                    loop.append(waiter_of[loop[-1]])
                return loop[::-1]
        for core in cores:
            if core in waits and core not in waiter_of:
                waiter_of[core] = waiter
                queue.append(core)
    return []


def _explain_loop(loop: Sequence[Core]) -> list[str]:
    lines = ["", "Cycle of waits:"]
    for core, next_core in zip(loop[:_MAX_WAITS], [*loop[1:], loop[0]], strict=False):
        lines.append(f"  {core.id} waits in {core.wait.action} for {next_core.id}, at {core.site}")
    if len(loop) > _MAX_WAITS:
        lines.append(f"  and {counted(len(loop) - _MAX_WAITS, 'more wait')}, back to {loop[0].id}")
    return lines
