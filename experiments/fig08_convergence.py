"""Fig. 8: do more islands converge better, at equal generations and at equal evaluations?

--full takes about a day on two cores.
"""

import numpy as np
from common import options, publish, save_csv
from paper import GENERATIONS, ISLANDS, TWELVE, function_panels, mean_errors, save_panels

from swkit.inputs.units import counted
from swkit.output.tables import Column, Table

CELLS = 64


def main() -> None:
    chosen = options(
        __doc__,
        functions=(TWELVE, TWELVE),
        islands=([2, 8, 32], ISLANDS),
        generations=(400, GENERATIONS),
        runs=(1, 3),
    )
    curves = {
        (function, islands): mean_errors(
            function, chosen.runs, islands=islands, generations=chosen.generations
        )
        for function in chosen.functions
        for islands in chosen.islands
    }
    generations = np.arange(chosen.generations + 1)
    for across, name in (("generation", "fig08"), ("evaluations", "fig08_evaluations")):
        title = f"Best error at D = 100, paper preset, mean of {counted(chosen.runs, 'run')}"
        figure, panels = function_panels(chosen.functions, title)
        for (function, islands), errors in curves.items():
            steps = generations if across == "generation" else (generations + 1) * islands * CELLS
            panels[function].semilogy(steps, errors, label=f"{islands:,} islands")
            panels[function].set_xscale("linear" if across == "generation" else "log")
        save_panels(figure, across, "error", chosen.out / f"{name}.png")

    columns = [Column("function"), Column("islands", ",d")]
    rows = [
        (f"F{function}", islands, generation, errors[generation])
        for (function, islands), errors in curves.items()
        for generation in range(0, len(errors), 50)
    ]
    history = Table("", [*columns, Column("generation"), Column("error")], rows)
    save_csv(history, chosen.out / "fig08_curves.csv")
    # The fewest islands' whole run is the budget. The mutants' 0.5% is left out.
    budget = min(chosen.islands) * len(generations)
    rows = [
        (f"F{function}", islands, errors[-1], errors[max(0, budget // islands - 1)])
        for (function, islands), errors in curves.items()
    ]
    columns += [Column("final error", ",.4g"), Column("error at equal evaluations", ",.4g")]
    publish(Table("Fig. 8", columns, rows), chosen.out / "fig08.csv")


if __name__ == "__main__":
    main()
