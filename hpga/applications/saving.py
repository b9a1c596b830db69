"""A balancer's files: its figures, every bar of its schedules, and a Gantt chart."""

from collections.abc import Sequence
from pathlib import Path
from typing import Final

from hpga.applications.evaluations.result import EvaluationBalance
from hpga.applications.records import Comparison
from hpga.applications.shots.result import ShotBalance
from swsim.support.files import replacing, write_csv, write_text

FILES: Final = ("balance.json", "schedule.csv", "gantt.png")

_HEADER: Final = (
    *("generation", "strategy", "core_group", "activity"),
    *("start_seconds", "end_seconds", "first_item", "items"),
)


def save(result: EvaluationBalance | ShotBalance, folder: Path) -> None:
    figures, schedule, chart = (folder / name for name in FILES)
    write_text(figures, result.to_json())
    loads: Sequence[Comparison] = (
        [result] if isinstance(result, ShotBalance) else result.generations
    )
    rows = (
        (generation, name, *stretch, items.start if items else None, len(items))
        for generation, load in enumerate(loads)
        for name, outcome in load.strategies.items()
        for *stretch, items in outcome.schedule
    )
    write_csv(schedule, _HEADER, rows)
    with replacing(chart) as file:
        result.gantt().savefig(file, format="png")
