"""Studies as tables."""

import html
from collections.abc import Mapping, Sequence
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
    DesignOutcome,
    DesignStudy,
    Effect,
    Point,
    Sensitivity,
    Study,
    Sweep,
)
from swsim.studies.metrics import AREA, NODE_WATTS
from swsim.studies.quality import ERROR, SOLVED, quality_metric
from swsim.studies.sweeps import mean_of, repeat_groups
from swsim.studies.workload import failing_status

_CHANGE, _NOTE = Column("change", "+.1%"), Column("note")


def study_tables(study: Study) -> list[Table]:
    """The tables that show a study. Parameters with no effect are left out."""
    if isinstance(study, Sweep):
        return [_sweep_table(study), *_quality_tables(study)]
    if isinstance(study, Sensitivity):
        read = [effect for effect in study.parameters if not effect.unread]
        moving = [effect for effect in read if effect.effect or _note_of(effect)]
        return [_sensitivity_table(study, moving)]
    if isinstance(study, DesignStudy):
        return _design_tables(study)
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


def csv_table(study: Study) -> Table:
    """With all that the shown tables leave out."""
    if isinstance(study, Sweep):
        return _sweep_runs_table(study)
    if isinstance(study, Sensitivity):
        return _sensitivity_table(study, study.parameters)
    return _design_runs_table(study) if isinstance(study, DesignStudy) else study_tables(study)[0]


def _sweep_runs_table(sweep: Sweep) -> Table:
    """A row for each run, with all its phases and causes."""
    ran = [point.result.cycles for point in sweep.points if point.error is None]
    phases = list(dict.fromkeys(phase for cycles in ran for phase in cycles.by_phase))
    causes = listed_causes(*(cycles.by_cause for cycles in ran)) if ran else []
    keys, metrics = list(sweep.points[0].set), [each.name for each in sweep.metric_specs[1:]]
    figures = ["value", "cycles", "simulated_seconds", "assumed_share", "declared_share"]
    figures += [f"phase:{name}" for name in phases] + [f"cause:{name}" for name in causes]
    has_status = any(
        getattr(point.result, "exit_status", None) is not None for point in sweep.points
    )
    figures += ["exit_status"] if has_status else []
    resources = used_resources(sweep)
    figures += [f"utilisation:{name}" for name in resources] + ["limit", "unread"]
    is_a_search = any(hasattr(point.result, "best") for point in sweep.points)
    found = ["best_value", "best_error", "evaluations"] if is_a_search else []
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
        spent = point.result.energy if point.error is None else None
        area = point.result.area_mm2 if spent else point.values.get(AREA.name)
        priced = [spent and spent.joules, spent and spent.watts, area]
        judged = [*map(point.values.get, metrics), point.is_pareto, " ".join(point.past_limits)]
        best = getattr(point.result, "best", None)
        answer = [best.value, best.error, point.result.nfev] if best else [None] * len(found)
        remarks = point.work_differs, point.error
        rows.append([*point.set.values(), *numbers, *priced, *judged, *answer, *remarks])
    names = [*keys, *figures, "joules", "watts", "area_mm2", *(f"metric:{x}" for x in metrics)]
    names += ["is_pareto", "past_limits", *found, "work_differs", "error"]
    return Table(sweep.title, [Column(name) for name in names], rows)


def used_resources(sweep: Sweep) -> list[str]:
    """Those that any point used, the busiest first."""
    ran = [point.result.utilisation for point in sweep.points if point.error is None]
    names = dict.fromkeys(name for each in ran for name in each)
    return sorted(names, key=lambda name: -max(each.get(name, 0) for each in ran))


def _sensitivity_table(study: Sensitivity, effects: Sequence[Effect]) -> Table:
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
    """`change` is in the first metric."""
    metrics, groups = sweep.metric_specs, repeat_groups(sweep.points, sweep.repeats)
    columns = [Column(name.replace("machine.", "")) for name in sweep.vary]
    cells: list[list[Cell]] = [
        [axis_value(group[0].set, name) for group in groups] for name in sweep.vary
    ]

    def add(column: Column, own: Sequence[Cell]) -> None:
        columns.append(column)
        cells.append(list(own))

    for metric in metrics:
        means = [mean_of(group, metric) for group in groups]
        add(Column(metric.label, metric.number_format), means)
        if sweep.repeats > 1 and metric != AREA:
            spreads = [
                None if mean is None else stdev(run.values[metric.name] or 0 for run in group)
                for mean, group in zip(means, groups, strict=True)
            ]
            add(Column(f"s.d. of {sweep.repeats}", metric.number_format), spreads)
        if metric == metrics[0] and len({each.problem for each in sweep.quality}) < 2:
            first = next(filter(None, means), None)
            add(
                _CHANGE,
                [None if x is None or not first else (x - first) / abs(first) for x in means],
            )
    if len(sweep.metrics) > 1:
        add(Column("Pareto front"), ["yes" if group[0].is_pareto else "" for group in groups])
    if any(limits := [_limit_key(group[0]) for group in groups]):
        add(Column("hardware limit"), limits)
    notes = ([_note(x), *([] if x[0].error else _idle_notes(sweep, x))] for x in groups)
    add(_NOTE, ["; ".join(filter(None, each)) for each in notes])
    return Table(sweep.title, columns, list(zip(*cells, strict=True)))


def _quality_tables(sweep: Sweep) -> list[Table]:
    """The statistics that CEC asks for, if there are repeats, and the cost of equal quality."""
    if not sweep.quality:
        return []
    metric, keys = quality_metric(sweep), [Column(x.replace("machine.", "")) for x in sweep.vary]

    def table(title: str, columns: Mapping[str, Column]) -> Table:
        rows = [
            [*(axis_value(x.set, name) for name in sweep.vary), *map(vars(x).get, columns)]
            for x in sweep.quality
        ]
        return Table(title, [*keys, *columns.values()], rows)

    digits = ".3g" if metric == ERROR else metric.number_format
    statistics = {name: Column(name, digits) for name in ("best", "median", "worst", "mean")}
    statistics["deviation"] = Column("s.d.", ".3g")
    if any(each.verdict for each in sweep.quality):
        statistics |= {"p_value": Column("p", ".2g"), "verdict": Column("against the first")}
    costs = {"level": Column(metric.label, digits), "reached": Column("runs that reach it")}
    costs |= {name: Column(name, ",.0f") for name in ("evaluations", "cycles")}
    costs["joules"] = Column("joules", ".3g")
    zero = f"; under {SOLVED:g} counts as 0" if metric == ERROR else ""
    return [
        table(f"The {metric.label} of {sweep.repeats} runs{zero}", statistics),
        table("The median cost of equal quality", costs),
    ][sweep.repeats == 1 :]


def _design_tables(study: DesignStudy) -> list[Table]:
    """Each design has a row of speed-ups, and one of energies."""
    figures = [Column(name, ".3f") for name in (*study.workloads, "geometric mean")]
    budget = [Column(AREA.label, ",.0f"), Column(NODE_WATTS.label, ",.0f")]
    rows: list[list[Cell]] = []
    for design in study.designs:
        parts = [*map(design.runs.get, study.workloads), design]
        speedups, energies = (
            [getattr(part, field, None) for part in parts] for field in ("speedup", "energy_ratio")
        )
        sizes = design.area_mm2, design.node_watts
        rows.append([design.name, "speed-up", *speedups, *sizes, _design_note(design)])
        if design.runs:
            rows.append(["", "energy", *energies, None, None, ""])
    columns = [Column("design"), Column("figure"), *figures, *budget, _NOTE]
    changes = [
        [each.name, ", ".join(f"{key} = {_NOTE.show(each.set[key])}" for key in each.set) or "none"]
        for each in study.designs
    ]
    return [
        Table(f"{study.title}, against {study.baseline}", columns, rows),
        Table("Designs", [Column("design"), Column("changes")], changes),
        Table("Workloads", [Column("workload"), Column("runs")], list(study.workloads.items())),
    ]


def _design_note(design: DesignOutcome) -> str:
    holds = {
        "Pareto front": design.is_pareto,
        "not simulated": not design.runs,
        "partly not priced": design.not_priced,
    }
    notes = [*_past(design.past_limits), *filter(holds.get, holds)]
    for name, run in design.runs.items():
        notes += [f"{name}: {_first_line(run.error)}"] if run.error else []
    if differing := [name for name, run in design.runs.items() if run.work_differs]:
        notes.append(f"work differs: {', '.join(differing)}")
    return "; ".join(notes)


def _design_runs_table(study: DesignStudy) -> Table:
    """A row for each run, and one with no workload for each design's means."""
    figures = "speedup", "energy_ratio", "watts", "node_watts"
    of_runs = "cycles", "simulated_seconds", "joules", "work_differs", "error"
    rows: list[list[Cell]] = []
    for design in study.designs:
        known = design.area_mm2, design.is_pareto, " ".join(design.past_limits)
        for name, run in design.runs.items():
            totals: list[Cell] = [None] * 3
            if result := run.result:
                totals = [result.cycles.total, result.simulated_seconds, result.energy.joules]
            own = [*(getattr(run, each) for each in figures), *totals, run.work_differs, run.error]
            rows.append([design.name, name, *known, *own])
        means = [getattr(design, each) for each in figures]
        rows.append([design.name, None, *known, *means, *[None] * len(of_runs)])
    names = "design", "workload", "area_mm2", "is_pareto", "past_limits", *figures, *of_runs
    return Table(study.title, list(map(Column, names)), rows)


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
    columns = [Column("result"), Column(metric.label, metric.number_format), _CHANGE, _NOTE]
    rows = [[each.name, each.value, each.change, _note([each])] for each in study.results]
    outcome = Table(study.title, columns, rows)
    columns = [Column("result"), Column("joules", ".5g"), Column(AREA.label, AREA.number_format)]
    priced = Table(
        "Energy and area", columns, [[x.name, x.joules, x.area_mm2] for x in study.results]
    )
    rows = [[key, *values] for key, values in study.settings.items()]
    tables = [
        outcome,
        Table("Settings that differ", [*map(Column, ["setting", *names])], rows),
        priced,
    ]
    for key, rows_by_name in study.cycles.items():
        kind = key.removeprefix("by_").removeprefix("mpe_")
        whose = {"by_mpe_cause": "The MPE's cycles"}
        whose |= {"by_cause": "The CPEs' cycles"} if "by_mpe_cause" in study.cycles else {}
        columns = [Column(kind), Column(names[0], ",.0f")]
        columns += [
            each for name in names[1:] for each in (Column(name, ",.0f"), Column("moved", "+,.0f"))
        ]
        rows = [
            [name, base, *(cell for cycles in others for cell in (cycles, cycles - base or None))]
            for name, (base, *others) in rows_by_name.items()
        ]
        tables.append(Table(f"{whose.get(key, 'Cycles')} by {kind}", columns, rows))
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


def _first_line(error: str) -> str:
    return error.splitlines()[0].rstrip(":")


def _past(metrics: Sequence[str]) -> list[str]:
    return [f"past the limit of {name}" for name in metrics]


def _note(repeats: Sequence[Point | ComparedResult]) -> str:
    for run in repeats:
        if error := getattr(run, "error", None):
            return _first_line(error)
    notes = [f"work differs: {repeats[0].work_differs}"] if repeats[0].work_differs else []
    statuses = (failing_status(getattr(run, "result", None)) for run in repeats)
    if status := next(filter(None, statuses), 0):
        notes.insert(0, f"exit status {status}")
    notes += _past(getattr(repeats[0], "past_limits", ()))
    values = ([run.value, *getattr(run, "values", {}).values()] for run in repeats)
    if missed := sum(None in each for each in values):
        by_whom = f" by {missed} of {len(repeats)}" if len(repeats) > 1 else ""
        notes.append(f"target not reached{by_whom}")
    return "; ".join(notes)
