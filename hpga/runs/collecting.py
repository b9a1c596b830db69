"""From a finished evolution, spread over ranks, to a result for each of its variants."""

import hashlib
from collections.abc import Collection, Sequence

import numpy as np

from hpga.algorithms.cell import width_notes
from hpga.algorithms.plan import Plan
from hpga.algorithms.state import Snapshot
from hpga.algorithms.stated import stated_work
from hpga.runs.loop import Evolution
from hpga.runs.result import (
    Best,
    Counts,
    Host,
    Population,
    ProblemFacts,
    Result,
    RoutineCycles,
    SampledCost,
    gene_bytes,
)
from swkit.host.ranks import Ranks
from swkit.host.stopping import Reason
from swsim.internal import CAUSES, COUNTERS, INSTRUCTIONS, RoutineTotals, chip_mm2, plain


def collect(
    evolution: Evolution,
    plans: Sequence[Plan],
    final: Snapshot,
    ranks: Ranks,
    host: Host,
    stopped: Reason | None,
    keep_population: bool,
    incomplete: Collection[str],
) -> list[Result]:
    """All ranks call this. The sums in `incomplete` missed the run's start, and are left out."""
    digest, population = _population(final, ranks, keep_population)
    digest, host = ranks.broadcast((digest, host))
    objective, target = plans[0].objective, plans[0].settings.target
    best = best_of(final, ranks, objective.optimum)
    nan_evaluations = sum(ranks.gather(int(final.nan_evaluations.sum())))
    results = []
    for variant, (plan, accounts) in enumerate(zip(plans, evolution.accounts, strict=True)):
        (cycles, ledgers), history = accounts.close(), evolution.history(variant)
        if "declared_cycles" in incomplete:
            cycles = cycles.model_copy(update={"declared_share": None})
        utilisation, limit = accounts.limits(cycles)
        if "tallies" in incomplete:
            utilisation, limit = {}, None
        counters, seconds = accounts.counters(), cycles.total / plan.machine.clock_hz
        counts = Counts(
            evaluations=history["evaluations"][-1],
            nan_evaluations=nan_evaluations,
            exchange_packets=counters.pop("exchange_packets"),
            migrants=evolution.migrants,
        )
        result = Result(
            generations=evolution.generation,
            stopped=stopped,
            reached_target=None if target is None else best.value <= target,
            problem=_problem_facts(plan),
            best=best,
            population_sha256=digest,
            cycles=cycles,
            simulated_seconds=seconds,
            counts=counts,
            counters={name: count for name, count in counters.items() if name not in incomplete},
            energy=None if COUNTERS.keys() & incomplete else accounts.energy(seconds),
            area_mm2=chip_mm2(plain(plan.machine)),
            utilisation=utilisation,
            limit=limit,
            routines=[] if "routines" in incomplete else _routines(accounts.routines),
            notes=[*width_notes(plan), *plan.notes],
            host=host,
            ldm_bytes=plan.ldm.sizes,
            ledgers=ledgers,
            settings=plan.stored_settings,
            history=history,
            population=population,
        )
        results.append(result)
    return results


def _problem_facts(plan: Plan) -> ProblemFacts:
    cost, sampled_cost = plan.objective.stated, None
    if cost.sampled:
        sample, work = cost.sampled.sample(plan.machine), stated_work(plan)
        sampled_cost = SampledCost(
            core=cost.sampled.core,
            points=len(sample.cycles),
            least_cycles=sample.cycles[0],
            mean_cycles=sample.mean_cycles,
            most_cycles=sample.cycles[-1],
            charged_cycles=work.cost.cycles,
            cores_in_step=plan.evaluations_in_step[0],
            ldm_accesses=dict(zip(COUNTERS, work.counters, strict=True))["ldm_accesses"],
        )
    return ProblemFacts(
        title=plan.objective.title,
        cost_is_assumed=cost.is_assumed,
        data_bytes=cost.data.rows * cost.data.row_bytes if cost.data else 0,
        sampled_cost=sampled_cost,
    )


def _routines(totals: RoutineTotals) -> list[RoutineCycles]:
    rows = []
    for core, function in sorted({key[:2] for key in totals}):
        by_cause = {cause: count for cause in CAUSES if (count := totals[core, function, cause])}
        counts = {
            "cycles": sum(by_cause.values()),
            "instructions": totals[core, function, INSTRUCTIONS],
        }
        named = {"core": core, "function": function, "by_cause": by_cause}
        rows.append(RoutineCycles.model_validate(named | counts))
    return sorted((row for row in rows if row.cycles), key=lambda row: -row.cycles)


def best_of(final: Snapshot, ranks: Ranks, optimum: float | None) -> Best:
    """All ranks call this."""

    def rank_of(entry: tuple[float, object]) -> tuple[bool, float]:
        return bool(np.isnan(entry[0])), entry[0]

    # `min` keeps the first of equals, which is the lowest island.
    mine = min(zip(final.best_value, final.best_x, strict=True), key=rank_of, default=None)
    value, x = min((leader for leader in ranks.gather(mine) if leader is not None), key=rank_of)
    return Best(value=value, x=x, error=None if optimum is None else value - optimum)


def _population(final: Snapshot, ranks: Ranks, keep: bool) -> tuple[str, Population | None]:
    """On the first rank: the digest of all the genes, and the population if it is to be kept."""
    digest, kept = hashlib.sha256(), []
    for genes, fitness in ranks.gather_lazily((final.genes, final.fitness)):
        for island in genes:
            digest.update(gene_bytes(island))
        if keep:
            kept.append((genes, fitness))
    arrays = (np.concatenate(pieces) for pieces in zip(*kept, strict=True))
    return digest.hexdigest(), Population(*arrays) if kept else None
