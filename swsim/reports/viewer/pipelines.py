"""A trace's pipelines, with a cause for every stall."""

from bisect import bisect_right
from collections.abc import Iterator

from swsim.analysis.tracks import Entry
from swsim.records.pipelines import Issue, Stall
from swsim.reports.viewer.replay import ActivitySpan, TracedPipeline


def pipeline_of(entry: Entry, cpe: int, spans: list[ActivitySpan], shown: range) -> TracedPipeline:
    """Return the pipeline of a trace's `entry`, with its stalls cut to the `shown` cycles.

    `spans` are those of its CPE. They say what a wait outside the pipeline was for.
    """
    starts = [span.start_cycle for span in spans]

    def explained(stall: Stall) -> Iterator[Stall]:
        start = max(stall.start, shown.start)
        end = shown.stop if stall.end is None else min(stall.end, shown.stop)
        if stall.cause is not None:
            if start <= end:
                yield stall._replace(start=start, end=end)
            return
        while start < end:
            place = bisect_right(starts, start)
            stop = min(starts[place], end) if place < len(starts) else end
            if (activity := spans[place - 1].activity).action:
                yield Stall(activity.cause, start, stop)
            start = stop

    issues = [
        Issue._make([*fields, [part for stall in stalls for part in explained(Stall(*stall))]])
        for *fields, stalls in entry["issues"]
    ]
    return TracedPipeline(cpe, entry["instructions"], issues)
