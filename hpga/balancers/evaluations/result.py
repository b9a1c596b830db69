"""What `hpga.balance_evaluations` gives."""

from typing import TYPE_CHECKING

from pydantic import Field

from hpga.balancers.evaluations.settings import EvaluationSettings
from hpga.balancers.gantt import gantt_chart
from hpga.balancers.records import Comparison
from swkit.output.tables import Cell, Column, Table
from swsim.records.results import Versioned

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class Generation(Comparison):
    sizes: list[float] = Field(repr=False)


class EvaluationBalance(Versioned):
    generations: list[Generation]
    """The initial evaluation comes first."""
    settings: EvaluationSettings = Field(repr=False)

    def table(self) -> Table:
        columns = [Column("generation")]
        columns += [Column(name, ",.2f") for name in ("standard", "greedy", "ga", "bound")]
        columns += [Column("greedy saves", ".1%"), Column("ga saves", ".1%")]
        columns += [Column("greedy plans", ".2g"), Column("ga plans", ".2g")]
        groups = {str(number): [each] for number, each in enumerate(self.generations)}
        groups["all"] = self.generations
        rows: list[list[Cell]] = [[name, *_cells(group)] for name, group in groups.items()]
        title = f"Simulated seconds on {self.settings.cores} cores, scheduling included"
        return Table(title, columns, rows)

    def gantt(self, generation: int = -1) -> "Figure":
        return gantt_chart(self.generations[generation], self.settings.cores, "core", "s")


def _cells(generations: list[Generation]) -> list[float]:
    standard, greedy, ga = (
        sum(each.strategies[name].seconds for each in generations)
        for name in ("standard", "greedy", "ga")
    )
    bound = sum(each.lower_bound_seconds for each in generations)
    scheduling = [
        sum(each.strategies[name].scheduling_seconds for each in generations)
        for name in ("greedy", "ga")
    ]
    return [standard, greedy, ga, bound, 1 - greedy / standard, 1 - ga / standard, *scheduling]
