"""The auditor of a run: it builds the run's graph, and holds back what it is told to."""

from collections import Counter, defaultdict, deque
from collections.abc import Hashable, Iterable, Sequence
from itertools import count, islice
from typing import Any

from numpy.typing import NDArray

from swsim.checking.graph import BY_NAME, NOTHING, Arrival, Deed, Edge, EventGraph, Rivalry
from swsim.checking.outputs import Outputs
from swsim.checking.sharing import MemoryAccess
from swsim.hardware.core import Core
from swsim.hardware.descriptors import ONE_SIDED_MODES
from swsim.hardware.dma import DmaRequest
from swsim.hardware.network import Message
from swsim.hardware.regbus import Port, Route
from swsim.records.checks import Hold, Holdable
from swsim.records.events import CoreId, Event, Site


class Recorder:
    """An `Auditor`, for one run. Give it to that run as an observer."""

    def __init__(self, holds: Iterable[Hold] = (), needs_events: bool = True) -> None:
        self.needs_events = needs_events
        self.mpe_works_meanwhile = False
        """Whether a line of an MPE's program may lie between a spawn and its join."""
        self._spawn_sites: dict[int, Site | None] = {}
        self.graph, self.outputs = EventGraph(), Outputs()
        self.accesses: list[MemoryAccess] = []
        self.rivalries: list[Rivalry] = []
        """Those that need no graph to find."""
        self.wildcards: list[tuple[int, int, int]] = []
        """A receive from anyone, the send that it got, and a send that it might have got."""
        self.doubts: dict[str, Deed] = {}
        self.codes: dict[int, Any] = {}
        self.counts: Counter[tuple[Core, Holdable]] = Counter()
        self.held_until = 0
        self._holds = {(CoreId(x.core_group, x.cpe), x.what, x.number): x.cycles for x in holds}
        self._mpes: dict[int, Core] = {}
        self._unjoined: defaultdict[int, dict[Core, None]] = defaultdict(dict)
        self._outboxes: defaultdict[Port, deque[tuple[int, Route]]] = defaultdict(deque)
        self._inboxes: defaultdict[Port, deque[Arrival]] = defaultdict(deque)
        self._streams: defaultdict[Hashable, deque[Arrival]] = defaultdict(deque)
        self._taken: Arrival
        self._port: Port
        self._open_group: dict[Core, tuple[Port, Arrival]] = {}
        self._issued: dict[DmaRequest, int] = {}
        self._unseen: defaultdict[Core, dict[DmaRequest, int]] = defaultdict(dict)
        """Each CPE's requests for which it has not waited, each with its end if that has come."""
        self._sent: dict[int, int] = {}
        self._open_receives: dict[Core, list[tuple[int, int, int, object]]] = {}
        """An MPE's last receive from anyone for each source and tag, with its send."""
        self._loans: defaultdict[Core, dict[Hashable, tuple[int, int]]] = defaultdict(dict)
        """Each MPE's pending requests that have bytes, with the number and event of their actor."""
        self._began: dict[Hashable, int] = {}
        self._settled: dict[Hashable, int] = {}
        self._pairs: list[tuple[Hashable, Hashable]] = []
        self._files: defaultdict[Hashable, dict[Core, bool]] = defaultdict(dict)
        self._held_kinds = {(core, what) for core, what, _ in self._holds}

    @property
    def has_holds(self) -> bool:
        """Whether its run is any but the ordinary one."""
        return bool(self._holds)

    def __call__(self, event: Event) -> None:
        """As an observer it needs nothing."""

    def lateness(self, core: Core, what: Holdable) -> int:
        """A hold with no number is for every one."""
        self.counts[core, what] += 1
        return self._held(core, what, self.counts[core, what]) if self._holds else 0

    def doubt(self, core: Core, reason: str) -> None:
        """Only the first place is kept."""
        self.doubts.setdefault(reason, self._deed(core))

    def start(self, core: Core) -> None:
        """An MPE waits for nothing."""
        group = core.id.core_group
        self.outputs.clock = core.clock
        if core.id.cpe is None:
            self._mpes[group] = core
            return
        if core in self._unjoined[group]:
            self.doubt(self._mpes[group], "it spawns again without joining")
        self._unjoined[group][core] = None
        self._spawn_sites[group] = self._mpes[group].site
        self.graph.add(core, self._deed(core, "start"), [self.graph.add(self._mpes[group])])

    def finish(self, core: Core, value: object) -> None:
        """A transfer for which it has not waited might not have ended."""
        self.outputs.note_returned(core, value)
        for request in self._unseen.pop(core, {}):
            self.outrun(core, request, "dma")

    def join(self, mpe: Core, cpes: Sequence[Core]) -> None:
        """Once all are joined, what they stored is final."""
        unjoined, spawn = (
            self._unjoined[mpe.id.core_group],
            self._spawn_sites.get(mpe.id.core_group),
        )
        if spawn and (here := mpe.site) and (here.file, here.line - 1) != (spawn.file, spawn.line):
            self.mpe_works_meanwhile = True
        joined = [cpe for cpe in cpes if unjoined.pop(cpe, NOTHING) is None]
        self.graph.add(mpe, after=map(self.graph.latest, joined))
        if joined and not unjoined:
            self.outputs.note_join(mpe.id.core_group)

    def has_unjoined(self, mpe: Core) -> bool:
        """As its program knows, whether or not they still run."""
        return bool(self._unjoined[mpe.id.core_group])

    def is_watching(self, mpe: Core) -> bool:
        """That is slow, and a run with holds needs it only to count up to one of them."""
        is_needed = not self._holds or (mpe.id, "access") in self._held_kinds
        return is_needed and (self.has_unjoined(mpe) or bool(self._loans[mpe]))

    def lend(self, mpe: Core, request: Hashable, places: Sequence[Any], writes: bool) -> None:
        """The request is an actor beside the MPE, which uses all its bytes."""
        self._began[request] = began = self.graph.add(mpe)
        if places:
            loans, deed = self._loans[mpe], self._deed(mpe)
            taken = {number for number, _ in loans.values()}
            number = next(each for each in count() if each not in taken)
            loans[request] = number, (event := self.graph.add((mpe, "mpi", number), deed, [began]))
            for place in places:
                self._note_access(event, deed, place, writes)

    def settled(self, mpe: Core, request: Hashable) -> None:
        """Its bytes are the MPE's again."""
        if request in self._began:
            loan = self._loans[mpe].pop(request, ())
            self._settled[request] = self.graph.add(mpe, after=loan[1:])

    def pair(self, send: Hashable, receive: Hashable) -> None:
        """See `rendezvous`."""
        self._pairs.append((send, receive))

    def rendezvous(self) -> list[Edge]:
        """The further waits if no large message is buffered."""
        known = (pair for pair in self._pairs if pair[0] in self._settled)
        return [(self._began[receive], self._settled[send]) for send, receive in known]

    def name_file(self, core: Core, path: Hashable, writes: bool) -> None:
        """The graph does not follow what is in it."""
        users = self._files[path]
        users[core] = writes or users.get(core, False)
        if len(users) > 1 and any(users.values()):
            self.doubt(core, "one rank writes a file that another uses")

    def meet(self, members: Sequence[Core]) -> None:
        """The first member stands for the barrier."""
        add, (first, *others) = self.graph.add, members
        met = add(first, after=map(self.graph.latest, others))
        for member in others:
            add(member, after=[met])

    def put(self, port: Port, route: Route) -> None:
        """A packet that heads its buffer may be held there."""
        put = self.graph.add(port.core, self._deed(port.core, "put"))
        self.graph.puts.setdefault(port, []).append(put)
        self._outboxes[port].append((put, route))
        if self._holds and len(self._outboxes[port]) == 1:
            self._hold_oldest(port)

    def depart(self, port: Port) -> None:
        """As two events, so that the first can leave out the wait for room."""
        graph, (put, route) = self.graph, self._outboxes[port].popleft()
        ready = graph.add(port, after=[put])
        departure = graph.add(port, graph.deeds[put])
        graph.departures.setdefault(port, []).append(departure)
        for target in route.targets:
            self._inboxes[target].append(arrival := Arrival(ready, departure))
            graph.arrivals.setdefault(target, []).append(arrival)
        if self._holds and self._outboxes[port]:
            self._hold_oldest(port)

    def take(self, port: Port) -> None:
        """As a plain get, until it is said to be another kind."""
        self._taken = arrival = self._inboxes[port].popleft()
        self._port = port
        self._note_get(port.core, arrival)

    def set_aside(self, core: Core, stream: Hashable) -> None:
        """In another timing, the program's present call would not have taken it."""
        self.graph.edges.pop()
        self.graph.deeds[self._taken.get] = None
        self._streams[core, stream].append(self._taken)

    def hand_over(self, core: Core, stream: Hashable) -> None:
        """This counts as its get."""
        arrival = self._streams[core, stream].popleft()
        self._note_get(core, arrival)
        arrival.group = BY_NAME

    def allow_any_order(self, core: Core) -> None:
        """A group is such gets from one buffer, with no other event between them."""
        port, last = self._open_group.get(core, (None, self._taken))
        is_open = port is self._port and last.get == self._taken.before_get
        self._taken.group = last.group if is_open else self._taken.get
        self._open_group[core] = self._port, self._taken

    def issue(self, core: Core, request: DmaRequest, queue_depth: int) -> None:
        """In a one-sided command, other CPEs learn of the end from their reply words."""
        self._issued[request] = self.graph.add(core, self._deed(core, "dma"))
        (unseen := self._unseen[core])[request] = NOTHING
        ahead = islice(reversed(unseen), queue_depth, queue_depth + 1)
        if any(each.descriptor.mode != "single" for each in ahead):
            self.doubt(core, "it overfills its DMA queue behind a command that other CPEs share")
        if request.descriptor.mode in ONE_SIDED_MODES:
            self.doubt(core, "it starts a one-sided DMA, which reaches other CPEs' LDMs")

    def land(self, core: Core, requests: Sequence[DmaRequest], blocks: Sequence[Any]) -> None:
        """It follows every member's issue, and every earlier command of theirs."""
        graph, issues = self.graph, [self._issued[request] for request in requests]
        deed, members = graph.deed(issues[0]), [graph.deed(each).core for each in issues]
        before = (graph.latest((member, "dma")) for member in members[1:])
        end = graph.add((core, "dma"), deed, [*issues, *before])
        for member, request in zip(members, requests, strict=True):
            if request in self._unseen[member]:
                self._unseen[member][request] = end
            if member is not core:
                graph.add((member, "dma"), after=[end])
        for place in blocks:
            self._note_access(end, deed, place, requests[0].descriptor.is_put)

    def confirm(self, core: Core, request: DmaRequest) -> None:
        """A second wait for one transfer adds nothing."""
        if request in (unseen := self._unseen[core]):
            self.graph.add(core, after=[unseen[request]])
            while request in unseen:
                del unseen[next(iter(unseen))]

    def outrun(self, core: Core, request: DmaRequest, what: Holdable) -> None:
        """That is a race between the core and its own DMA."""
        began = self.graph.deed(self._issued[request])._replace(what=what)
        self.rivalries.append(Rivalry("transfer", began, self._deed(core)))

    def touch(self, core: Core, place: NDArray[Any], writes: bool) -> None:
        """As an event of its own."""
        deed = self._deed(core, "access")
        self._note_access(self.graph.add(core, deed), deed, place, writes)

    def keep(self, array: NDArray[Any]) -> None:
        """So that no other array takes its addresses."""
        self.outputs.keep(array)

    def signal(self, core: Core, flag: Hashable) -> None:
        """Each core group has its own flags."""
        signals = self.graph.signals.setdefault((core.id.core_group, flag), [])
        signals.append(self.graph.add(core, self._deed(core, "signal")))

    def wait(self, core: Core, flag: Hashable, signals: int) -> None:
        """Which signals those must be is for `ordering` to find."""
        waits = self.graph.waits.setdefault((core.id.core_group, flag), [])
        waits.append((self.graph.add(core), signals))

    def send(self, core: Core, message: Message) -> None:
        """It waits for no receive."""
        self._sent[id(message)] = self.graph.add(core, self._deed(core, "message"))

    def receive(self, core: Core, message: Message, is_from_anyone: bool) -> None:
        """The messages of one sender are taken to keep their order."""
        send = self._sent.pop(id(message))
        event = self.graph.add(core, self._deed(core), [send])
        recent = self._open_receives.setdefault(core, [])
        rivals = (each for each in reversed(recent) if each[0] != message.source)
        for _, got, receive, tag in rivals:
            if tag == message.tag:
                self.wildcards.append((receive, got, send))
                break
        if is_from_anyone:
            others = [x for x in recent if x[0] != message.source or x[3] != message.tag]
            recent[:] = [*others, (message.source, send, event, message.tag)]

    def load_code(self, code: Any) -> None:
        """Its profile will show what it executed."""
        self.codes[id(code)] = code

    def loose_ends(self) -> list[str]:
        """What a C program may leave undone, with only a warning."""
        left = {
            "it ends without joining a kernel": any(self._unjoined.values()),
            "it leaves packets unread": any([*self._inboxes.values(), *self._outboxes.values()]),
            "it leaves messages unread": bool(self._sent),
        }
        return list(filter(left.get, left))

    def _deed(self, core: Core, what: Holdable | None = None) -> Deed:
        return Deed(core, what, self.counts[core, what] if what else 0, core.location)

    def _held(self, core: Core, what: Holdable, number: int) -> int:
        holds = self._holds
        cycles = holds.get((core.id, what, number)) or holds.get((core.id, what, None), 0)
        self.held_until = max(self.held_until, core.clock.now + cycles)
        return cycles

    def _hold_oldest(self, port: Port) -> None:
        number = self.graph.deed(self._outboxes[port][0][0]).number
        port.hold_for(self._held(port.core, "packet", number))

    def _note_get(self, core: Core, arrival: Arrival) -> None:
        arrival.before_get = self.graph.latest(core)
        arrival.get = self.graph.add(core, self._deed(core), [arrival.departure])

    def _note_access(self, event: int, deed: Deed, place: NDArray[Any], writes: bool) -> None:
        if place.size:
            self.accesses.append(MemoryAccess.of(event, place, writes))
            if writes and deed.core.id.cpe is not None:
                self.outputs.note_stored(deed, place)
