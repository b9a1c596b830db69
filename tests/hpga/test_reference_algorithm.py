"""Algorithm 2 written again, on lists of bits, with nothing shared but the objective."""

import hashlib
import itertools
import struct

import pytest

import hpga

BITS = 18
MASK = 2**64 - 1


def splitmix64(state, position):
    z = (state + (position + 1) * 0x9E3779B97F4A7C15) & MASK
    z = ((z ^ z >> 30) * 0xBF58476D1CE4E5B9) & MASK
    z = ((z ^ z >> 27) * 0x94D049BB133111EB) & MASK
    return z ^ z >> 31


def test_the_reference_generator_is_splitmix64():
    # The first outputs of the authors' generator from the seed 1234567.
    assert [splitmix64(1234567, n) for n in range(2)] == [6457827717110365317, 3203168211198807973]


def words(seed, island, cell, generation, purpose):
    state = 0
    for part in (seed, island, generation, purpose, cell):
        state = splitmix64(state, part)
    return (splitmix64(state, n) for n in itertools.count())


def uniforms(*key):
    return ((word >> 11) / 2**53 for word in words(*key))


def genes_of(bits):
    return [
        sum(bit << j for j, bit in enumerate(bits[start : start + BITS]))
        for start in range(0, len(bits), BITS)
    ]


def reference(function, dim, islands, generations, seed, rows, cols, mutation_rate, every):
    objective = hpga.problems.cec2013(function, dim=dim)
    seen = []

    def evaluated(bits):
        x = [min(-100 + gene * (200 / (2**BITS - 1)), 100) for gene in genes_of(bits)]
        seen.append(objective([x])[0])
        return seen[-1], bits

    def random_bits(island, cell):
        drawn = itertools.islice(words(seed, island, cell, 0, 0), dim)
        return [word >> (64 - BITS + j) & 1 for word in drawn for j in range(BITS)]

    def next_individual(cells, island, cell, generation):
        row, col = divmod(cell, cols)
        around = [
            cells[r * cols + c]
            for r in (row - 1, row, row + 1)
            for c in (col - 1, col, col + 1)
            if 0 <= r < rows and 0 <= c < cols and (r, c) != (row, col)
        ]
        wheel = list(itertools.accumulate(1 / (f - objective.optimum + 1e-12) for f, _ in around))
        u = uniforms(seed, island, cell, generation, 1)
        marks = next(u) * wheel[-1], next(u) * wheel[-1]
        first, second = (around[sum(edge <= mark for edge in wheel)][1] for mark in marks)
        cut = 1 + int(next(u) * (dim * BITS - 1)) if next(u) < 0.8 else dim * BITS
        child = evaluated(first[:cut] + second[cut:])
        survivor = child if child[0] < cells[cell][0] else cells[cell]
        u = uniforms(seed, island, cell, generation, 2)
        if next(u) < mutation_rate:
            bits = list(survivor[1])
            bits[int(next(u) * dim * BITS)] ^= 1
            return evaluated(bits)
        return survivor

    mesh = range(rows * cols)
    world = [[evaluated(random_bits(i, cell)) for cell in mesh] for i in range(islands)]
    for generation in range(1, generations + 1):
        world = [
            [next_individual(cells, i, cell, generation) for cell in mesh]
            for i, cells in enumerate(world)
        ]
        if islands > 1 and generation % every == 0:
            bests = [min(cells, key=lambda one: one[0]) for cells in world]
            for i, cells in enumerate(world):
                cells[max(mesh, key=lambda cell: cells[cell][0])] = bests[i - 1]
    genes = [gene for cells in world for _, bits in cells for gene in genes_of(bits)]
    digest = hashlib.sha256(struct.pack(f"<{len(genes)}Q", *genes)).hexdigest()
    return digest, min(seen), len(seen)


@pytest.mark.parametrize(
    ("function", "dim", "islands", "generations", "rows", "cols", "mutation_rate", "every"),
    [
        (1, 10, 3, 12, 8, 8, 0.005, 1),
        (11, 5, 1, 25, 3, 5, 0.3, 1),
        (14, 2, 70, 6, 2, 2, 0.9, 2),
        (1, 2, 35, 3, 8, 8, 0.1, 1),  # More than one batch, on two threads.
    ],
)
def test_the_run_is_algorithm_2(
    function, dim, islands, generations, rows, cols, mutation_rate, every
):
    changes = {
        "machine.mesh.rows": rows,
        "machine.mesh.cols": cols,
        "mutation.rate": mutation_rate,
        "migration.every": every,
    }
    result = hpga.run(
        problem=f"cec2013:{function}",
        dim=dim,
        islands=islands,
        generations=generations,
        seed=7,
        threads=2,
        set=changes,
    )
    expected = reference(function, dim, islands, generations, 7, rows, cols, mutation_rate, every)
    assert (result.population_sha256, result.fun, result.nfev) == expected
    assert hpga.problems.cec2013(function, dim=dim)([result.x])[0] == result.fun


def test_sixteen_islands_beat_two_on_the_sphere():
    for seed in range(1, 6):
        few, many = (hpga.run(dim=30, islands=n, generations=300, seed=seed) for n in (2, 16))
        assert many.best.error < few.best.error
