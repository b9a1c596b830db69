"""The offload: plain NumPy functions on the CPEs of several core groups, with no kernel to write.

A population is sent to two core groups once. One job rotates it, and its results stay there for
a second job, which scores them. Meanwhile a third job gives each of a few long rows to a team.

    swsim run examples/offload.py
"""

import numpy as np

import swsim

INDIVIDUALS, GENES = 2000, 16
ROTATE_OPS = swsim.Ops(vector_flops=GENES**2, vector_bytes=8 * GENES**2)
GENE_OPS = swsim.Ops(flops=4, sins=1, accesses=1)


def rastrigin(points):
    return (points**2 - 10 * np.cos(2 * np.pi * points) + 10).sum(axis=1)


async def main(mpe: swsim.Mpe) -> np.ndarray:
    random = np.random.default_rng(1)
    population = random.uniform(-5, 5, (INDIVIDUALS, GENES))
    rotation, _ = np.linalg.qr(random.normal(size=(GENES, GENES)))
    long_rows = random.uniform(-5, 5, (3, 10_000))  # each is larger than an LDM

    # This core group has no messages to wait for, so it takes three fifths.
    resident = await swsim.place(mpe, population, core_groups=[3, 2])
    rotated = await swsim.submit(
        mpe, np.matmul, resident, rotation, cost=ROTATE_OPS, result_shape=GENES, keep=True
    )
    scoring = await swsim.submit(mpe, rastrigin, rotated, cost=GENE_OPS * GENES)
    teamwork = await swsim.submit(
        mpe, rastrigin, long_rows, cost=GENE_OPS * long_rows.shape[1], cpes_per_item=4
    )

    await mpe.compute(20_000)  # the MPE is free until it collects
    scores, long_scores = await scoring.collect(), await teamwork.collect()

    np.testing.assert_allclose(scores, rastrigin(population @ rotation))
    np.testing.assert_allclose(long_scores, rastrigin(long_rows))
    return scores
