"""The evidence for the `tuned` preset: it beside the paper's, and beside one change at a time.

The score is the geometric mean of the final error over all 28 functions and the seeds, relative
to that of `tuned`. Lower is better. Errors below CEC2013's threshold of 1e-8 count as that.
It takes about five minutes.
"""

import statistics

from common import options, publish

import hpga
from swkit.output.tables import Column, Table

CHANGES = [
    {},
    {"preset": "paper"},
    {"encoding": "binary"},
    {"mutation.when": "after"},
    {"flips": 0.5},
    {"flips": 2},
    {"crossover.kind": "one-point"},
    {"crossover.kind": "two-point"},
    {"crossover.rate": 0.8},
    {"neighborhood": "von-neumann"},
    {"migration.every": 1},
    {"migration.every": 40},
    {"bits_per_gene": 18},
]


def mean_error(changes: dict, dim: int, islands: int, generations: int, seeds: list[int]) -> float:
    """`flips` scales the preset's mutation rate."""
    changes = {"preset": "tuned", "dim": dim, "islands": islands} | changes
    if factor := changes.pop("flips", None):
        rate = hpga.run(generations=0, set=changes).settings.mutation.rate
        changes["mutation.rate"] = factor * rate
    results = (
        hpga.run(problem=f"cec2013:{function}", generations=generations, seed=seed, set=changes)
        for function in range(1, 29)
        for seed in seeds
    )
    return statistics.geometric_mean(max(result.best.error, 1e-8) for result in results)


def main() -> None:
    chosen = options(
        __doc__,
        dims=([10, 30], [10, 30, 100]),
        islands=(4, 16),
        generations=(300, 2000),
        seeds=([1, 2], [1, 2, 3]),
    )
    errors = [
        [
            mean_error(changes, dim, chosen.islands, chosen.generations, chosen.seeds)
            for dim in chosen.dims
        ]
        for changes in CHANGES
    ]
    rows = [
        (
            ", ".join(f"{key} = {value}" for key, value in changes.items()) or "tuned",
            *(error / base for error, base in zip(row, errors[0], strict=True)),
        )
        for changes, row in zip(CHANGES, errors, strict=True)
    ]
    columns = [Column("change"), *(Column(f"D = {dim}", ".2f") for dim in chosen.dims)]
    publish(Table("Error relative to the tuned preset", columns, rows), chosen.out / "tuned.csv")


if __name__ == "__main__":
    main()
