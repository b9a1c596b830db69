"""A balancer's files: its figures, every bar of its schedules, and a Gantt chart."""

from collections.abc import Sequence
from pathlib import Path
from typing import Final

from hpga.balancers.evaluations.result import EvaluationBalance
from hpga.balancers.records import Comparison
from hpga.balancers.shots.result import ShotBalance
from swkit.storage.files import write_csv, write_png
from swkit.storage.results import write_record

FILES: Final = ("balance.json", "schedule.csv", "gantt.png")

_HEADER: Final = (
    *("generation", "strategy", "core_group", "activity"),
    *("start_seconds", "end_seconds", "first_item", "items"),
)


def save(result: EvaluationBalance | ShotBalance, folder: Path) -> None:
    figures, schedule, chart = (folder / name for name in FILES)
    write_record(figures, result)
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
    figure = result.gantt()
    write_png(chart, figure, figure.dpi)
