"""What `hpga.balance_shots` gives."""

import math
from typing import TYPE_CHECKING

from pydantic import Field

from hpga.balancers.gantt import gantt_chart
from hpga.balancers.records import Comparison, Outcome, Stretch
from hpga.balancers.shots.servers import HOUR_SECONDS
from hpga.balancers.shots.settings import ShotSettings
from swkit.inputs.units import counted
from swkit.output.tables import Cell, Column, Table
from swsim.records.results import Versioned

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class ShotBalance(Versioned, Comparison):
    settings: ShotSettings = Field(repr=False)

    def table(self) -> Table:
        settings = self.settings
        columns = [Column("strategy"), Column("hours", ",.2f"), Column("over the bound", ".1%")]
        columns += [Column("utilization", ".1%"), Column("scheduling (s)", ".2g")]
        columns.append(Column("shots done", ",d"))
        rows = [[name, *self._cells(outcome)] for name, outcome in self.strategies.items()]
        rows.append(["lower bound", self.lower_bound_seconds / HOUR_SECONDS, *[None] * 4])
        title = (
            f"{counted(settings.shots, 'shot')} on {counted(settings.server_count, 'server')}"
            f"{' of assumed speeds' * settings.speeds_are_assumed}, "
            f"with {counted(len(settings.outages), 'outage')}"
        )
        return Table(title, columns, rows)

    def gantt(self) -> "Figure":
        # Each outage as it was set, whether or not it struck a task.
        outages = [
            Stretch(
                each.server,
                "down",
                each.start_hours * HOUR_SECONDS,
                (each.start_hours + (each.hours or math.inf)) * HOUR_SECONDS,
            )
            for each in self.settings.outages
        ]
        return gantt_chart(self, self.settings.server_count, "server", "h", outages)

    def _cells(self, outcome: Outcome) -> list[Cell]:
        shots = sum(len(each.items) for each in outcome.schedule if each.activity == "work")
        if math.isinf(outcome.seconds):
            return ["never", None, None, outcome.scheduling_seconds, shots]
        excess = outcome.seconds / self.lower_bound_seconds - 1
        hours = outcome.seconds / HOUR_SECONDS
        return [hours, excess, outcome.utilization, outcome.scheduling_seconds, shots]
