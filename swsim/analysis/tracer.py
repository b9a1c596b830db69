"""The observer of a traced run, and the life of its file."""

import sys
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager

from swkit.storage.files import claim_folder, replacing
from swsim.analysis.chrome import ChromeTrace
from swsim.analysis.critical_path import Chain, SpanLog
from swsim.analysis.options import TraceRequest
from swsim.machine.description import Machine
from swsim.records.events import Event, Moment, Observer, Span


class Tracer:
    """The critical path sees every span, whatever the file leaves out."""

    def __init__(self, log: SpanLog, file: ChromeTrace | None) -> None:
        self._log, self.file = log, file

    @property
    def observers(self) -> list[Observer]:
        """For a simulation whose clock is the trace's: `observe`, and what follows pipelines."""
        return [self.observe, self.file.probes] if self.file else [self.observe]

    def observe(self, event: Event) -> None:
        """The observer to give to a simulation."""
        if isinstance(event, Span):
            self._log.add(event)
        self.draw(event)

    def draw(self, event: Event) -> None:
        """Show an event in the file only."""
        if self.file:
            self.file.add(event)

    def path_to(self, finish: Moment) -> Chain:
        """The critical path through what was observed since the last call."""
        return self._log.path_to(finish)


@contextmanager
def tracing(request: TraceRequest | None, machine: Machine, title: str) -> Iterator[Tracer | None]:
    """However the run ends, the file is completed: a fault is when it is wanted most."""
    if request is None:
        yield None
        return
    file, failure = None, None
    with ExitStack() as stack:
        log = stack.enter_context(closing(SpanLog()))
        if request.file:
            claim_folder(request.file.parent, [], overwrite=True)
            stream = stack.enter_context(replacing(request.file))
            file = ChromeTrace(stream, request, machine, title)
        try:
            yield Tracer(log, file)
        except BaseException as error:
            failure = error
        if file:
            file.finish(failure)
    for notice in file.notices if file else ():
        print(f"Note: {notice}", file=sys.stderr)
    if failure:
        raise failure
