"""Results side by side: what was changed, and what moved."""

import os
import shlex
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from swkit.errors import InputError
from swkit.inputs.settings import flatten
from swsim.records.ledger import CAUSES, listed_causes
from swsim.records.studies import ComparedResult, Comparison, Metric
from swsim.studies.metrics import AREA, PRICED_METRICS
from swsim.studies.quality import lack_of
from swsim.studies.workload import Reading, failing_status, work_difference


def compare_readings(
    given: Sequence[object],
    readings: Sequence[Reading],
    metric: Metric,
    mpe_time: Callable[[Any], tuple[Mapping[str, float], bool]],
) -> Comparison:
    """Compare each reading with the first. Raises `InputError` if there are fewer than two.

    `given` has what the user passed for each reading. A folder lends the reading its name.
    `mpe_time` gives a result's mean MPE's cycles by cause, and whether any CPE worked.
    """
    if len(readings) < 2:
        raise InputError("a comparison needs two results or more")
    names = [
        os.fspath(each) if isinstance(each, str | os.PathLike) else f"result {place}"
        for place, each in enumerate(given, start=1)
    ]
    for name, reading in zip(names, readings, strict=True):
        if metric in PRICED_METRICS and reading.metrics[metric.name] is None:
            raise InputError(f"{name} is of a release that counted no energy. Run it again.")
        if lack := lack_of(reading, [metric]):
            raise InputError(f"{name}: {lack}")
    base_name, base = names[0], readings[0]
    base_value = base.metrics[metric.name]
    entries = []
    for name, reading in zip(names, readings, strict=True):
        value = reading.metrics[metric.name]
        change = None if value is None or not base_value else (value - base_value) / abs(base_value)
        work = work_difference(reading.work, base.work)
        priced = {"joules": reading.metrics["energy"], "area_mm2": reading.metrics[AREA.name]}
        entries.append(
            ComparedResult(name=name, value=value, change=change, work_differs=work, **priced)
        )
    settings = _side_by_side([_settings(reading) for reading in readings], absent=None)
    cycles = [reading.result.cycles for reading in readings]
    phases = _side_by_side([each.by_phase for each in cycles], absent=0)
    causes = _causes([each.by_cause for each in cycles])
    tables: dict[Any, dict[str, list[float]]] = {"by_phase": phases, "by_cause": causes}
    kinds = {"phase": phases, "cause": causes}
    mpes, have_cpes = zip(*(mpe_time(reading.result) for reading in readings), strict=True)
    if len(set(have_cpes)) > 1:
        # Where no CPE works, `by_cause` is the MPE's.
        tables["by_cause"] = _causes(
            [
                each.by_cause if has_cpes else dict.fromkeys(CAUSES, 0) | {"idle": each.total}
                for each, has_cpes in zip(cycles, have_cpes, strict=True)
            ]
        )
        tables["by_mpe_cause"] = _causes(mpes)
        kinds = {"phase": phases, "MPE's cause": tables["by_mpe_cause"]}
    findings = [
        f"{name} exited with status {status}, so its work may be unfinished."
        for name, reading in zip(names, readings, strict=True)
        if (status := failing_status(reading.result))
    ]
    for place, entry in enumerate(entries[1:], start=1):
        moves = [_largest_move(kind, rows, place) for kind, rows in kinds.items()]
        amount = "no figure for" if entry.change is None else f"{entry.change:+.1%}"
        sentence = f"{entry.name}: {amount} {metric.label} against {base_name}."
        if any(moves):
            sentence += f" What moved most: {'; '.join(filter(None, moves))}."
        if entry.work_differs:
            sentence += f" Its work differs: {entry.work_differs}."
        if (version := readings[place].result.model_version) != base.result.model_version:
            sentence += (
                f" It was timed by version {version} of the model, and {base_name} by version "
                f"{base.result.model_version}: run both again to see only what the settings change."
            )
        findings.append(sentence)
    return Comparison(
        title=f"{len(readings)} results, against {base_name}",
        metric=metric.name,
        metric_spec=metric,
        findings=findings,
        results=entries,
        settings={key: row for key, row in settings.items() if row.count(row[0]) < len(row)},
        cycles=tables,
    )


def _causes(ledgers: Sequence[Mapping[str, float]]) -> dict[str, list[float]]:
    return {cause: [each[cause] for each in ledgers] for cause in listed_causes(*ledgers)}


def _settings(reading: Reading) -> dict[str, Any]:
    settings = reading.result.model_dump(mode="json")["settings"]
    del settings["machine"]["provenance"]
    for key, value in (made_of := settings.get("c") or {}).items():
        made_of[key] = shlex.join(value) if isinstance(value, list) else value
    return flatten(settings)


def _side_by_side(tables: Sequence[Mapping[str, Any]], absent: object) -> dict[str, list[Any]]:
    keys = dict.fromkeys(key for table in tables for key in table)
    return {key: [table.get(key, absent) for table in tables] for key in keys}


def _largest_move(kind: str, rows: Mapping[str, list[float]], place: int) -> str:
    moves = {name: row[place] - row[0] for name, row in rows.items()}
    name = max(moves, key=lambda name: abs(moves[name]), default="")
    return f"the {kind} {name!r}, by {moves[name]:+,.0f} cycles" if moves.get(name) else ""
