"""Sweeps, sensitivities and comparisons as tables."""

import html
from collections.abc import Sequence
from statistics import stdev

from rich.console import Group, RenderableType
from rich.text import Text

from swkit.inputs.grid import axis_value, keys_of
from swkit.inputs.units import counted
from swkit.output.tables import Cell, Column, Format, Table
from swsim.records.ledger import listed_causes
from swsim.records.studies import (
    ComparedResult,
    Comparison,
    Effect,
    Point,
    Sensitivity,
    Study,
    Sweep,
)
from swsim.studies.sweeps import mean_of, repeat_groups
from swsim.studies.workload import failing_status

_CHANGE_AND_NOTE = Column("change", "+.1%"), Column("note")


def study_tables(study: Study) -> list[Table]:
    """The tables that show a study. Parameters with no effect are left out."""
    if isinstance(study, Sweep):
        return [_sweep_table(study)]
    if isinstance(study, Sensitivity):
        read = [effect for effect in study.parameters if not effect.unread]
        moving = [effect for effect in read if effect.effect or _note_of(effect)]
        return [sensitivity_table(study, moving)]
    assert isinstance(study, Comparison)
    return _comparison_tables(study)


def study_text(study: Study, form: Format | None = None) -> RenderableType:
    """The tables and the findings, for a terminal. With a `form`, only the tables, in that."""
    if form:
        return "\n".join(table.to(form) for table in study_tables(study))
    tables = (part for table in study_tables(study) for part in (table, ""))
    return Group(*tables, *map(Text, study.findings))


def study_html(study: Study) -> str:
    """The tables and the findings, for a notebook."""
    findings = (f"<p>{html.escape(finding)}</p>" for finding in study.findings)
    return "\n".join([*(table.to_html() for table in study_tables(study)), *findings])


def sweep_runs_table(sweep: Sweep) -> Table:
    """A row for each run, with all its phases and causes: for the CSV file."""
    ran = [point.result.cycles for point in sweep.points if point.error is None]
    phases = list(dict.fromkeys(phase for cycles in ran for phase in cycles.by_phase))
    causes = listed_causes(*(cycles.by_cause for cycles in ran)) if ran else []
    keys = list(sweep.points[0].set)
    figures = ["value", "cycles", "simulated_seconds", "assumed_share", "declared_share"]
    figures += [f"phase:{name}" for name in phases] + [f"cause:{name}" for name in causes]
    has_status = any(
        getattr(point.result, "exit_status", None) is not None for point in sweep.points
    )
    figures += ["exit_status"] if has_status else []
    resources = used_resources(sweep)
    figures += [f"utilisation:{name}" for name in resources] + ["limit", "unread"]
    rows = []
    for point in sweep.points:
        numbers: list[Cell] = [None] * len(figures)
        if point.error is None:
            cycles = point.result.cycles
            numbers = [point.value, cycles.total, point.result.simulated_seconds]
            numbers += [cycles.assumed_share, cycles.declared_share]
            numbers += [cycles.by_phase.get(name, 0) for name in phases]
            numbers += [cycles.by_cause[name] for name in causes]
            numbers += [point.result.exit_status] if has_status else []
            numbers += [point.result.utilisation.get(name, 0) for name in resources]
            numbers += [point.result.limit and point.result.limit.key, " ".join(point.unread)]
        rows.append([*point.set.values(), *numbers, point.work_differs, point.error])
    names = [*keys, *figures, "work_differs", "error"]
    return Table(sweep.title, [Column(name) for name in names], rows)


def used_resources(sweep: Sweep) -> list[str]:
    """Those that any point used, the busiest first."""
    ran = [point.result.utilisation for point in sweep.points if point.error is None]
    names = dict.fromkeys(name for each in ran for name in each)
    return sorted(names, key=lambda name: -max(each.get(name, 0) for each in ran))


def sensitivity_table(study: Sensitivity, effects: Sequence[Effect]) -> Table:
    """A row for each of `effects`. The title counts the study's other parameters."""
    metric = study.metric_spec
    title = f"{study.title}: {study.value:{metric.number_format}} {metric.label}"
    if unlisted := len(study.parameters) - len(effects):
        title += f"; {counted(unlisted, 'more parameter')} with no effect"
        if unread := sum(effect.unread for effect in study.parameters):
            title += f", {unread} of them never read"
    columns = [Column("parameter"), Column("setting", ".6g"), Column("status")]
    columns += [Column("halved", "+.2%"), Column("doubled", "+.2%"), Column("note")]
    rows = [
        [one.key, one.setting, one.status, one.halved.change, one.doubled.change, _note_of(one)]
        for one in effects
    ]
    return Table(title, columns, rows)


def _sweep_table(sweep: Sweep) -> Table:
    metric, groups = sweep.metric_spec, repeat_groups(sweep.points, sweep.repeats)
    columns = [Column(name.replace("machine.", "")) for name in sweep.vary]
    columns.append(Column(metric.label, metric.number_format))
    if sweep.repeats > 1:
        columns.append(Column(f"s.d. of {sweep.repeats}", metric.number_format))
    limits = [_limit_key(group[0]) for group in groups]
    change, note = _CHANGE_AND_NOTE
    columns += [change, Column("hardware limit"), note] if any(limits) else [change, note]
    first = next(filter(None, map(mean_of, groups)), None)
    rows = []
    for group, limit in zip(groups, limits, strict=True):
        mean = mean_of(group)
        row: list[Cell] = [axis_value(group[0].set, name) for name in sweep.vary]
        row.append(mean)
        if sweep.repeats > 1:
            row.append(None if mean is None else stdev(point.value or 0 for point in group))
        row.append(None if mean is None or not first else mean / first - 1)
        notes = [_note(group), *([] if group[0].error else _idle_notes(sweep, group))]
        rows.append([*row, *([limit] if any(limits) else []), "; ".join(filter(None, notes))])
    return Table(sweep.title, columns, rows)


def _limit_key(point: Point) -> str:
    return point.result.limit.key if point.error is None and point.result.limit else ""


def _idle_notes(sweep: Sweep, repeats: Sequence[Point]) -> list[str]:
    """A sweep of one key need not name it again."""
    unread = [key for key in repeats[0].unread if all(key in run.unread for run in repeats)]
    is_plain = len(keys_of(sweep.vary)) == 1
    return [
        words if is_plain else f"{words}: {', '.join(names).replace('machine.', '')}"
        for words, names in (("never read", unread), ("no effect", sweep.no_effect))
        if names
    ]


def _comparison_tables(study: Comparison) -> list[Table]:
    metric, names = study.metric_spec, [each.name for each in study.results]
    columns = [Column("result"), Column(metric.label, metric.number_format), *_CHANGE_AND_NOTE]
    rows = [[each.name, each.value, each.change, _note([each])] for each in study.results]
    outcome = Table(study.title, columns, rows)
    rows = [[key, *values] for key, values in study.settings.items()]
    tables = [outcome, Table("Settings that differ", [*map(Column, ["setting", *names])], rows)]
    for key, rows_by_name in study.cycles.items():
        kind = key.removeprefix("by_")
        columns = [Column(kind), Column(names[0], ",.0f")]
        columns += [
            each for name in names[1:] for each in (Column(name, ",.0f"), Column("moved", "+,.0f"))
        ]
        rows = [
            [name, base, *(cell for cycles in others for cell in (cycles, cycles - base or None))]
            for name, (base, *others) in rows_by_name.items()
        ]
        tables.append(Table(f"Cycles by {kind}", columns, rows))
    return [table for table in tables if table.rows]


def _note_of(effect: Effect) -> str:
    """Short, so that the table fits a terminal. The JSON has the details."""
    runs = {"halved": effect.halved, "doubled": effect.doubled}
    notes = [
        f"{way}: {'fails' if run.error else 'misses'}"
        for way, run in runs.items()
        if run.value is None
    ]
    if effect.unread:
        notes.append("never read")
    if effect.work_differs:
        notes.append("work differs")
    if isinstance(effect.setting, bool) and effect.effect > 0:
        notes.append("off, on")
    return "; ".join(notes)


def _note(repeats: Sequence[Point | ComparedResult]) -> str:
    for run in repeats:
        if error := getattr(run, "error", None):
            return str(error).splitlines()[0].rstrip(":")
    notes = [f"work differs: {repeats[0].work_differs}"] if repeats[0].work_differs else []
    statuses = (failing_status(getattr(run, "result", None)) for run in repeats)
    if status := next(filter(None, statuses), 0):
        notes.insert(0, f"exit status {status}")
    if missed := sum(run.value is None for run in repeats):
        by_whom = f" by {missed} of {len(repeats)}" if len(repeats) > 1 else ""
        notes.append(f"target not reached{by_whom}")
    return "; ".join(notes)
