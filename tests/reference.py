"""Algorithms 1 and 2 written again, on lists of bits, with nothing shared but the objective."""

import hashlib
import itertools
import math
import struct

MASK = 2**64 - 1
INITIALISE, BREED, MUTATE, EMIGRATE, MAKE_ROOM, SEND = range(6)
PICTURES = {
    "von-neumann": "..... ..x.. .x.x. ..x.. .....",
    "cross": "..x.. ..x.. xx.xx ..x.. ..x..",
    "moore": "..... .xxx. .x.x. .xxx. .....",
    "diamond": "..x.. .xxx. xx.xx .xxx. ..x..",
    "compact": "xxxxx xxxxx xx.xx xxxxx xxxxx",
}


def splitmix64(state, position):
    z = (state + (position + 1) * 0x9E3779B97F4A7C15) & MASK
    z = ((z ^ z >> 30) * 0xBF58476D1CE4E5B9) & MASK
    z = ((z ^ z >> 27) * 0x94D049BB133111EB) & MASK
    return z ^ z >> 31


def sends_to(topology, source, target, islands):
    cols = math.ceil(math.sqrt(islands))
    rows_apart, cols_apart = (
        abs(source // cols - target // cols),
        abs(source % cols - target % cols),
    )
    return (
        source != target
        and {
            "isolated": False,
            "ring": target == (source + 1) % islands,
            "bidirectional": (target - source) % islands in (1, islands - 1),
            "broadcast": 0 in (source, target),
            "hypercube": (source ^ target).bit_count() == 1,
            "mesh": rows_apart + cols_apart == 1,
        }[topology]
    )


class Reference:
    """An individual is (value, bits). The box is that of CEC2013."""

    def __init__(self, settings, objective):
        self.settings, self.objective, self.seen = settings, objective, []
        self.width, self.generation, self.migrants = settings.bits_per_gene, 0, 0

    def run(self):
        settings = self.settings
        cells = range(settings.individuals)
        world = [[self.random(i, cell) for cell in cells] for i in range(settings.islands)]
        breed = self.cellular if settings.algorithm == "cellular" else self.generational
        for self.generation in range(1, settings.generations + 1):
            world = [[breed(island, i, cell) for cell in cells] for i, island in enumerate(world)]
            if self.generation % settings.migration.every == 0:
                self.migrate(world)
        genes = [gene for island in world for _, bits in island for gene in self.genes(bits)]
        digest = hashlib.sha256(struct.pack(f"<{len(genes)}Q", *genes)).hexdigest()
        return digest, min(self.seen), len(self.seen), self.migrants

    def words(self, island, cell, purpose):
        state = 0
        for part in (self.settings.seed, island, self.generation, purpose, cell):
            state = splitmix64(state, part)
        return (splitmix64(state, n) for n in itertools.count())

    def uniforms(self, *key):
        return ((word >> 11) / 2**53 for word in self.words(*key))

    def genes(self, bits):
        return [
            sum(bit << j for j, bit in enumerate(bits[start : start + self.width]))
            for start in range(0, len(bits), self.width)
        ]

    def evaluated(self, bits):
        numbers = self.genes(bits)
        if self.settings.encoding == "gray":
            numbers = [
                sum((code >> j).bit_count() % 2 << j for j in range(self.width)) for code in numbers
            ]
        divisor = 2 ** (self.width + (self.settings.decoder == "as-printed")) - 1
        self.seen.append(
            self.objective([[min(-100 + n * (200 / divisor), 100) for n in numbers]])[0]
        )
        return self.seen[-1], bits

    def random(self, island, cell):
        drawn = itertools.islice(self.words(island, cell, INITIALISE), self.settings.dim)
        width = self.width
        return self.evaluated(
            [word >> (64 - width + j) & 1 for word in drawn for j in range(width)]
        )

    def weights(self, individuals):
        values = [value for value, _ in individuals]
        if self.settings.selection.weights == "window":
            return [max(values) - value for value in values]
        return [1 / (value - self.objective.optimum + 1e-12) for value in values]

    def parents(self, candidates, island, cell):
        wheel = list(itertools.accumulate(self.weights(candidates)))
        for u in itertools.islice(self.uniforms(island, cell, BREED), 2):
            slot = sum(edge <= u * wheel[-1] for edge in wheel) if wheel[-1] else u * len(wheel)
            yield candidates[int(slot)][1]

    def crossed(self, first, second, island, cell):
        _, _, chance, one, other = itertools.islice(self.uniforms(island, cell, BREED), 5)
        crossover, length = self.settings.crossover, len(first)
        if chance >= crossover.rate:
            return list(first)
        if crossover.kind == "uniform":
            masks = itertools.islice(self.words(island, cell, BREED), 3, 3 + self.settings.dim)
            coins = [mask >> (32 + j) & 1 for mask in masks for j in range(self.width)]
            return [pair[coin] for *pair, coin in zip(first, second, coins, strict=True)]
        places = list(range(1, length))
        cuts = [places.pop(int(one * len(places))), length]
        if crossover.kind == "two-point":
            cuts[1] = places[int(other * len(places))]
        start, end = sorted(cuts)
        return first[:start] + second[start:end] + first[end:]

    def mutated(self, bits, island, cell):
        bits, u, mutation = list(bits), self.uniforms(island, cell, MUTATE), self.settings.mutation
        if mutation.per == "individual":
            if next(u) < mutation.rate:
                bits[int(next(u) * len(bits))] ^= 1
            return bits
        unit_bits, unit = 1 if mutation.per == "bit" else self.width, -1
        while True:
            unit += 1 + int(math.log(1 - next(u)) / math.log1p(-mutation.rate))
            if unit * unit_bits >= len(bits):
                return bits
            bits[unit * unit_bits + int(next(u) * unit_bits)] ^= 1

    def neighbours(self, cell):
        mesh = self.settings.machine.mesh
        for down, line in enumerate(PICTURES[self.settings.neighborhood].split(), -2):
            for right, mark in enumerate(line, -2):
                row, col = cell // mesh.cols + down, cell % mesh.cols + right
                is_inside = 0 <= row < mesh.rows and 0 <= col < mesh.cols
                if mark == "x" and (is_inside or self.settings.torus):
                    yield row % mesh.rows * mesh.cols + col % mesh.cols

    def cellular(self, individuals, *place):
        own, around = individuals[place[1]], [individuals[n] for n in self.neighbours(place[1])]
        bits = self.crossed(*self.parents(around, *place), *place)
        is_before = self.settings.mutation.when == "before"
        child = self.evaluated(self.mutated(bits, *place) if is_before else bits)
        survivor = child if child[0] < own[0] else own
        bits = survivor[1] if is_before else self.mutated(survivor[1], *place)
        return survivor if bits == survivor[1] else self.evaluated(bits)

    def generational(self, individuals, island, cell):
        pair = island, cell // 2 * 2
        parents = list(self.parents(individuals, *pair))
        bits = self.crossed(parents[cell % 2], parents[1 - cell % 2], *pair)
        return self.evaluated(self.mutated(bits, island, cell))

    def ranked(self, individuals, island, choice, purpose):
        """The cells, with the first to be chosen first."""
        values = [value for value, _ in individuals]
        weights = [value - min(values) for value in values]
        if purpose == EMIGRATE:
            weights = self.weights(individuals)

        def score(cell):
            time = -math.log(1 - next(self.uniforms(island, cell, purpose)))
            race = time / weights[cell] if weights[cell] else math.inf
            scores = {"best": values[cell], "worst": -values[cell], "random": time}
            return scores.get(choice, race)

        return sorted(range(len(values)), key=score)

    def migrate(self, world):
        migration, leaving = self.settings.migration, []
        for i, island in enumerate(world):
            count = migration.size * (next(self.uniforms(i, 0, SEND)) < migration.probability)
            cells = self.ranked(island, i, migration.emigrants, EMIGRATE)[:count]
            leaving.append([island[cell] for cell in cells])
        for i, island in enumerate(world):
            kept = []
            for source, emigrants in enumerate(leaving):
                for one in emigrants * sends_to(migration.topology, source, i, len(world)):
                    self.migrants += 1
                    if len(kept) < len(island) // 2:
                        kept.append(one)
                    elif one[0] < (worst := max(value for value, _ in kept)):
                        kept[[value for value, _ in kept].index(worst)] = one
            cells = self.ranked(island, i, migration.replace, MAKE_ROOM)
            for cell, one in zip(cells, kept, strict=False):
                island[cell] = one
