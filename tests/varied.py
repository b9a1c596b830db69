"""Seeded settings that between them take every option, on small machines."""

import random


def varied_evolution(seed):
    """What decides the genes."""
    choose = random.Random(seed).choice
    rows, cols = choose([(1, 2), (4, 1), (2, 2), (2, 3), (3, 3), (3, 5), (4, 4), (2, 9), (5, 5)])
    algorithm = ["cellular", "master-slave", "cellular", "mpe-only", "cellular"][seed % 5]
    population = rows * cols if algorithm == "cellular" else choose([2, 5, 16, 71])
    neighborhood = choose(["von-neumann", "cross", "moore", "diamond", "compact"])
    width = 3 if neighborhood in ("von-neumann", "moore") else 5
    return {
        "problem": f"cec2013:{1 + seed % 28}",
        "dim": choose([2, 5, 10, 20, 30]),
        "islands": choose([1, 2, 3, 5]),
        "generations": choose([2, 4]),
        "seed": seed,
        "algorithm": algorithm,
        "population": population,
        "machine.mesh.rows": rows,
        "machine.mesh.cols": cols,
        "neighborhood": neighborhood,
        "torus": min(rows, cols) >= width and choose([True, True, False]),
        "bits_per_gene": choose([18, 18, 7, 32]),
        "encoding": choose(["binary", "gray"]),
        "decoder": choose(["exact", "exact", "as-printed"]),
        "selection.weights": choose(["reciprocal", "window"]),
        "crossover.kind": choose(["one-point", "two-point", "uniform"]),
        "mutation.per": choose(["individual", "gene", "bit"]),
        "mutation.rate": choose([0.005, 0.05]),
        "mutation.when": choose(["after", "before"]),
        "migration.topology": choose(["ring", "broadcast", "bidirectional", "hypercube", "mesh"]),
        "migration.every": choose([1, 1, 2]),
        "migration.size": min(population // 2, choose([1, 1, 3])),
        "migration.probability": choose([1, 1, 0.6]),
        "migration.emigrants": choose(["best", "proportional", "random"]),
        "migration.replace": choose(["worst", "proportional", "random"]),
    }


def varied_settings(seed):
    """The same, and what decides the cycles."""
    choose, settings = random.Random(-seed).choice, varied_evolution(seed)
    is_large = settings["neighborhood"] == "compact" or settings["bits_per_gene"] == 32
    # Little LDM makes matrices stream.
    algorithm = settings["algorithm"]
    least_ldm_bytes = 36_000 if algorithm == "cellular" else 22_000
    settings |= {
        "wire": choose(["byte-per-bit", "packed"]),
        "exchange": choose(["registers", "registers", "memory"]),
        "spawn": choose(["once", "once", "every-generation"]),
        "migration.mode": choose(["parallel", "parallel", "sequential", "master"]),
        "core_groups": choose([None, None, min(2, settings["islands"])]),
        "machine.cpe.ldm_bytes": 65_536 if is_large else choose([least_ldm_bytes, 65_536]),
        "machine.regbus.send_slots": choose([1, 2, 4]),
        "machine.regbus.receive_slots": choose([1, 3, 6]),
        "machine.regbus.latency_cycles": choose([1, 10, 37]),
        "machine.regbus.broadcast_latency_cycles": choose([2, 14]),
        "machine.regbus.cycles_per_packet": choose([1, 2.33, 17.7]),
        "machine.cpe.int_op_cycles": choose([1, 0.7]),
        "machine.barrier.cycles": choose([0, 14]),
        "machine.dma.alignment_bytes": choose([4, 32]),
        "machine.dma.queue_depth": choose([1, 3]),
        "machine.memory.gb_per_s": choose([26.6, 3.3]),
        "machine.network.core_groups_per_chip": choose([1, 2, 4]),
        "machine.network.chips_per_supernode": choose([2, 256]),
        "machine.regbus.diagonal_links": choose([False, True]),
        "machine.regbus.diagonal_latency_cycles": choose([3, 50]),
        "machine.regbus.diagonal_cycles_per_packet": choose([2.33, 12.5]),
    }
    return settings | (_varied_offload(settings, choose) if algorithm == "master-slave" else {})


def _varied_offload(settings, choose):
    width = min(choose([1, 2, 3]), settings["population"])
    return {
        "offload.core_groups": width,
        "offload.items_per_task": choose([1, 3, 40]),
        "core_groups": settings["core_groups"] and settings["core_groups"] * width,
    }
