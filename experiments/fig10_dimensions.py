"""Fig. 10: convergence at D = 10, 30, 50 and 100.

A run has levelled off once 99% of its whole fall in error is behind it. --full takes 12 minutes.
"""

import numpy as np
from common import options, publish, save_csv
from paper import GENERATIONS, SIX, function_panels, mean_errors, save_panels

from swkit.output.tables import Column, Table


def levelling_off(errors: np.ndarray) -> int:
    return int(np.argmax(errors - errors[-1] <= 0.01 * (errors[0] - errors[-1])))


def main() -> None:
    dims = [10, 30, 50, 100]
    chosen = options(
        __doc__,
        functions=(SIX, SIX),
        dims=(dims, dims),
        islands=(16, 1024),
        generations=(GENERATIONS, GENERATIONS),
    )
    title = f"Best error on {chosen.islands:,} islands, paper preset"
    figure, panels = function_panels(chosen.functions, title)
    rows, history = [], []
    for function, axes in panels.items():
        for dim in chosen.dims:
            errors = mean_errors(
                function, 1, dim=dim, islands=chosen.islands, generations=chosen.generations
            )
            axes.semilogy(errors, label=f"D = {dim}")
            rows.append((f"F{function}", dim, levelling_off(errors), errors[-1]))
            history += [(f"F{function}", dim, n, errors[n]) for n in range(0, len(errors), 10)]
    save_panels(figure, "generation", "error", chosen.out / "fig10.png")
    columns = [Column("function"), Column("D")]
    curves = Table("", [*columns, Column("generation"), Column("error")], history)
    save_csv(curves, chosen.out / "fig10_curves.csv")
    columns += [Column("levels off at generation", ",d"), Column("final error", ",.4g")]
    publish(Table("Fig. 10", columns, rows), chosen.out / "fig10.csv")


if __name__ == "__main__":
    main()
