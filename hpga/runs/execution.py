"""Carrying out a run that has been checked: choose the engine, evolve, collect the result."""

import hashlib
import os
import time
from collections.abc import Sequence
from contextlib import closing

import numpy as np

from hpga.algorithms.cellular.algorithm import Cellular
from hpga.algorithms.cellular.plan import Plan
from hpga.algorithms.steps import Algorithm, Outcome
from hpga.engines.engine import Engine
from hpga.engines.fast import FastEngine
from hpga.engines.packet import PacketEngine
from hpga.runs.loop import Evolution, OnGeneration
from hpga.runs.result import Best, Counts, Host, Population, Result
from hpga.settings.model import HostOptions, Settings
from swsim.support.ranks import Ranks


def execute(
    settings: Settings, plan: Plan, options: HostOptions, ranks: Ranks, on_generation: OnGeneration
) -> Result:
    algorithm = Cellular(plan)
    with closing(_engine(settings, algorithm, options, ranks)) as engine:
        evolution = Evolution(settings, algorithm, engine, ranks)
        evolution.start()
        on_generation(0)
        began = time.perf_counter()
        evolution.evolve(on_generation)
        host = Host(seconds=time.perf_counter() - began, ranks=ranks.size, threads=engine.threads)
        evolution.finish()
        outcomes = engine.outcomes()
    digest, population = _collect_population(outcomes, ranks, keep=options.save_population)
    digest, host = ranks.gather((digest, host))[0]
    cycles, ledgers = evolution.accounts.close(evolution.timeline.clocks)
    history = np.concatenate(evolution.history)
    return Result(
        best=_best(outcomes, ranks, plan.objective.optimum),
        population_sha256=digest,
        cycles=cycles,
        simulated_seconds=cycles.total / settings.machine.clock_hz,
        counts=Counts(
            evaluations=history["evaluations"][-1],
            exchange_packets=evolution.accounts.sums.exchange_packets,
            migrants=evolution.migrants,
        ),
        host=host,
        ldm_bytes=algorithm.ldm_bytes,
        ledgers=ledgers,
        settings=settings,
        history=history,
        population=population,
    )


def _engine(settings: Settings, algorithm: Algorithm, options: HostOptions, ranks: Ranks) -> Engine:
    islands = ranks.share(settings.islands)
    if settings.engine == "packet":
        return PacketEngine(algorithm, islands)
    threads = options.threads or (os.cpu_count() or 1 if ranks.size == 1 else 1)
    return FastEngine(algorithm, islands, threads)


def _best(outcomes: Sequence[Outcome], ranks: Ranks, optimum: float | None) -> Best:
    def rank_of(entry: tuple[float, object]) -> tuple[bool, float]:
        return bool(np.isnan(entry[0])), entry[0]

    # `min` keeps the first of equals, which is the lowest island.
    mine = [entry for part in outcomes for entry in zip(part.best_value, part.best_x, strict=True)]
    leaders = ranks.gather(min(mine, key=rank_of, default=None))
    value, x = min((leader for leader in leaders if leader is not None), key=rank_of)
    return Best(value=value, x=x, error=None if optimum is None else value - optimum)


def _collect_population(
    outcomes: Sequence[Outcome], ranks: Ranks, keep: bool
) -> tuple[str, Population | None]:
    """On the first rank: the digest of all the genes, and the population if it is to be kept."""
    digest, kept = hashlib.sha256(), []
    for parts in ranks.one_by_one(outcomes):
        for part in parts:
            for island in part.genes:
                digest.update(island.astype("<u8"))
            kept += [part] * keep
    if not kept:
        return digest.hexdigest(), None
    genes = np.concatenate([part.genes for part in kept])
    return digest.hexdigest(), Population(genes, np.concatenate([part.fitness for part in kept]))
