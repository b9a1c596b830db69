"""Marking lesson 9's `choose_mate`. At a byte for each bit, the buses alone take too long."""

from collections.abc import Callable
from random import Random
from typing import Any, Final

from swkit.inputs.units import counted
from swsim.internal import CPES, Examiner, Mistake, Submission, Trial, expect_bytes, neighbors

GENE_BITS: Final = 18
MOST_GENES: Final = 100
LIMIT_CYCLES: Final = 500


def mark(submission: Submission) -> str:
    """Says what a right solution achieved. Raises a `Mistake`, or the fault, for a wrong one."""
    examiner = Examiner.of_python(submission, choose_mate=("cpe", "bits", "fitness"))
    random = examiner.random

    def apart() -> float:
        return random.uniform(-1400, 1400)

    def close() -> float:
        return 1e30 * (1 + random.random() * 1e-9)

    longest = _trial(random, MOST_GENES, apart)
    # An odd number of genes fills no whole number of bytes.
    trials = [
        _trial(random, 20, apart),
        _trial(random, 1, apart),
        _trial(random, random.randrange(3, 40, 2), lambda: random.randrange(3), ", and many ties"),
        _trial(random, random.randrange(41, MOST_GENES), close, ", and large, close fitnesses"),
    ]
    for trial in trials:
        examiner.run(trial, LIMIT_CYCLES)
    cycles = examiner.run(longest, LIMIT_CYCLES)
    examiner.check(longest)
    return f"Every CPE has its fittest neighbour's bits. {MOST_GENES} genes take {cycles} cycles."


def _trial(random: Random, genes: int, draw_fitness: Callable[[], float], kind: str = "") -> Trial:
    bits = [bytes(random.choices((0, 1), k=genes * GENE_BITS)) for _ in range(CPES)]
    fitness = [float(draw_fitness()) for _ in range(CPES)]

    def judge(cpe: int, returned: Any) -> None:
        mate = min(neighbors(cpe), key=fitness.__getitem__)
        meaning = f"its fittest neighbour, CPE {mate}"
        if isinstance(returned, bytes) and returned != bits[mate] and returned in bits:
            owner = (
                "its own bits" if returned == bits[cpe] else f"CPE {bits.index(returned)}'s bits"
            )
            raise Mistake(f"CPE {cpe} returned {owner}, not those of {meaning}.")
        expect_bytes(f"CPE {cpe} returned", returned, bits[mate], f"the bits of {meaning}")

    return Trial(
        f"{counted(genes, 'gene')}{kind}",
        lambda program, cpe: program.choose_mate(cpe, bits[cpe.id], fitness[cpe.id]),
        judge,
    )
