"""Cellular DE against SciPy's differential_evolution and pygmo's sade, on CEC2013 at D = 10.

Each has 100,000 evaluations and its default settings. This takes about 20 minutes, and needs pygmo.
"""

from statistics import median

from common import options, publish

import hpga
from swkit.output.tables import Column, Table

DIM, EVALUATIONS = 10, 100_000
SOLVED = 1e-8
"""CEC2013 counts a smaller error as 0."""


def ours(function: int, seed: int) -> float:
    settings = {"algorithm": "de", "max_evaluations": EVALUATIONS, "seed": seed}
    return hpga.run(problem=f"cec2013:{function}", dim=DIM, **settings).best.error


def scipys(function: int, seed: int) -> float:
    """With no early stop and no polishing, so that it spends the same budget."""
    import pygmo
    from scipy.optimize import differential_evolution

    fitness = pygmo.problem(pygmo.cec2013(function, DIM)).fitness
    limits = {"maxiter": EVALUATIONS // (15 * DIM) - 1, "tol": 0, "polish": False}
    found = differential_evolution(lambda x: fitness(x)[0], [(-100, 100)] * DIM, rng=seed, **limits)
    return found.fun - optimum_of(function)


def pygmos(function: int, seed: int) -> float:
    """With as many individuals as ours."""
    import pygmo

    population = pygmo.population(pygmo.cec2013(function, DIM), 64, seed=seed)
    sade = pygmo.sade(EVALUATIONS // 64 - 1, ftol=0, xtol=0, seed=seed)
    return pygmo.algorithm(sade).evolve(population).champion_f[0] - optimum_of(function)


def optimum_of(function: int) -> float:
    return hpga.problems.cec2013(function, DIM).optimum


def median_error(errors: list[float]) -> float:
    """To the digits that the table shows, so that equal local minima tie."""
    return float(f"{error:.3g}") if (error := median(errors)) >= SOLVED else 0.0


def main() -> None:
    every = list(range(1, 29))
    chosen = options(__doc__, has_full=False, functions=(every, every), seeds=(5, 5))
    rivals, seeds = {"de": ours, "SciPy": scipys, "sade": pygmos}, range(1, chosen.seeds + 1)
    rows = [
        [f"F{n}", *(median_error([run(n, seed) for seed in seeds]) for run in rivals.values())]
        for n in chosen.functions
    ]
    columns = [Column("Function"), *(Column(name, ".3g") for name in rivals)]
    publish(Table(f"Median error of {chosen.seeds} seeds", columns, rows), chosen.out / "de.csv")
    for place, name in list(enumerate(rivals, start=1))[1:]:
        print(f"de equals or beats {name} on {sum(row[1] <= row[place] for row in rows)}")


if __name__ == "__main__":
    main()
