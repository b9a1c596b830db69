"""Whether two things are one run: what a checkpoint holds and what is asked, or two ranks' work.

Settings are compared. The user's own objective is evaluated again, since its text says too little.
"""

from contextlib import suppress
from pathlib import Path
from typing import Any, Final

import numpy as np

from hpga.algorithms.plan import Plan
from hpga.problems.catalog import find_problem
from hpga.problems.objective import Objective
from hpga.problems.own.probing import Sample, first_difference, probe_points
from hpga.runs import checkpoints
from hpga.runs.result import Result
from hpga.runs.storage import CHECKPOINT
from hpga.settings.model import Settings
from hpga.settings.resolving import as_layer
from swkit.host.agreement import check_ranks_agree, disagreement
from swkit.host.ranks import Ranks
from swkit.output.printing import shell_path
from swsim import InputError
from swsim.internal import PARAMETERS, changed_parameters

# What may differ from the checkpoint, since it changes no result so far.
_FREE_ON_RESUME: Final = ("generations", "max_evaluations", "engine", "machine")
_MAX_STORED_POINTS: Final = 64


def declared_cost(objective: Objective) -> dict[str, float] | None:
    """The counts and cycles that the user gave for an evaluation. None for a built-in problem."""
    if not objective.is_foreign:
        return None
    cost = objective.stated
    counts = {} if cost.is_assumed else vars(cost.ops) | {"cycles": cost.cycles}
    if cost.data and not cost.sampled:
        counts["data_bytes"] = cost.data.rows * cost.data.row_bytes
    return {kind: float(count) for kind, count in counts.items() if count}


def check_same_settings(stored: checkpoints.Header | Result, now: Settings, folder: Path) -> None:
    """Raises `InputError`, naming each change, unless `now` can go on from what is stored."""
    before, layer = as_layer(stored.settings), as_layer(now)
    changes = [
        f"{key} was {before[key]}, not {value}"
        for key, value in layer.items()
        if key not in _FREE_ON_RESUME and before[key] != value
    ]
    changes += changed_parameters(stored.settings.machine, now.machine, stored.model_version)
    if changes:
        raise InputError(
            f"cannot resume {folder} with changed settings: {'; '.join(changes)}. Use "
            f"`hpga resume {shell_path(folder)}` to keep its own, or choose another folder."
        )


def check_same_objective(header: checkpoints.Header, plan: Plan, folder: Path) -> None:
    """Raises `InputError` unless the plan's objective is the one behind the checkpoint."""
    objective, how = plan.objective, None
    if header.problem_digest != plan.digest:
        how = ""
    elif header.declared_cost not in (None, declared_cost(objective)):
        how = f": its cost was {header.declared_cost}, and is {declared_cost(objective)}"
    elif objective.is_foreign and (
        difference := first_difference(objective, _stored_sample(folder / CHECKPOINT, plan))
    ):
        how = (
            f": {difference.where} it gave {difference.expected!r}, and gives {difference.found!r}"
        )
    if how is not None:
        changed = plan.settings.problem + (
            ", or an operator," if plan.digest != objective.digest else ""
        )
        raise InputError(
            f"cannot resume {folder}: {changed} has changed since its checkpoint"
            f"{how}. Put the old one back, or start again in another folder."
        )


def check_same_run(
    settings: Settings, ranks: Ranks, objective: Objective | None = None, /, **more: object
) -> None:
    """All ranks call this. All raise `InputError` unless they have one run, and the same `more`.

    `objective` is that of the settings, if it has been made already.
    """
    if ranks.size == 1:
        return
    given: dict[str, Any] = as_layer(settings) | more
    # Each host may have the user's files at a path of its own.
    del given["machine"], given["problem"]
    given |= {f"operators.{role}": each.title for role, each in settings.own_operators.items()}
    given |= {f"machine.{key}": settings.machine[key] for key in PARAMETERS}
    given["the set of assumed parameters"] = list(filter(settings.machine.assumes, PARAMETERS))
    with suppress(InputError):  # It is refused later, unless a study varies it away.
        objective = objective or find_problem(settings)
    if objective:
        given["problem"] = objective.title
        given["the cost of an evaluation"] = declared_cost(objective)
        given["the set of whole variables"] = str(objective.steps)
        is_python = objective.is_foreign and not objective.stated.sampled
        digested = "the C files" if objective.stated.sampled else "the data"
        given[f"the digest of {digested}"] = None if is_python else objective.digest
    check_ranks_agree(ranks, given)
    if objective and objective.is_foreign:
        points = probe_points(objective)
        with ranks.sharing_errors():
            sample = Sample(points, objective(points)) if ranks.is_root else None
        sample = ranks.broadcast(sample)
        with ranks.sharing_errors():
            if not ranks.is_root:
                _check_gives(objective, sample, "rank 0")


def check_same_best(result: Result, objective: Objective, ranks: Ranks) -> None:
    """All ranks call this, and raise `InputError` unless each gets `result.fun` at `result.x`.

    The user's data may differ between ranks where no probe saw it, as under a constraint.
    """
    if ranks.size == 1 or not objective.is_foreign:
        return
    with ranks.sharing_errors():
        # The probes give the size of the objective's values, against which rounding is judged.
        points = np.vstack([result.x, probe_points(objective)])
        sample = Sample(points, np.append(result.fun, objective(points[1:])))
        _check_gives(objective, sample, "the rank that found it")


def _check_gives(objective: Objective, sample: Sample, other_rank: str) -> None:
    if difference := first_difference(objective, sample):
        found = f"the objective {objective.title} {difference.where} is {difference.found!r}"
        raise disagreement(found, repr(difference.expected), other_rank)


def _stored_sample(path: Path, plan: Plan) -> Sample:
    """The islands' bests, the first island's individuals, and the probes, if it has them."""
    names = "best_x", "best_value", "probe_x", "probe_value"
    stored = checkpoints.read_arrays(path, names, _MAX_STORED_POINTS)
    first_island = checkpoints.read_arrays(path, ["genes", "fitness"], 1)
    genes, fitness = (array[0, :_MAX_STORED_POINTS] for array in first_island.values())
    samples = [
        Sample(stored["best_x"], stored["best_value"]),
        Sample(plan.points_of(genes), fitness),
    ]
    if "probe_x" in stored:
        samples.append(Sample(stored["probe_x"], stored["probe_value"]))
    return Sample(*map(np.concatenate, zip(*samples, strict=True)))
