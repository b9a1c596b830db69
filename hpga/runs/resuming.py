"""What a folder already holds, and whether a run may go on from it or replace it."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

from hpga.algorithms.plan import Plan
from hpga.runs import checkpoints, storage
from hpga.runs.consistency import check_same_objective, check_same_settings
from hpga.runs.result import Population, Result
from hpga.settings.model import HostOptions
from hpga.settings.resolving import as_layer
from swkit.storage.files import claim_folder
from swkit.storage.results import RESULT
from swsim import InputError


class PriorWork(NamedTuple):
    """The work in a folder that a run builds on."""

    checkpoint: checkpoints.Header | None = None
    generations: int = 0
    """Of the result there. It is ahead of the checkpoint if the last one could not be written."""
    result: Result | None = None
    """That result, if it is all that was asked for."""

    def without_population(self) -> "PriorWork":
        """A copy whose result has no population, which only the first rank keeps."""
        if self.result is None:
            return self
        return self._replace(result=self.result.model_copy(update={"population": None}))


def stored_layers(folder: Path) -> list[Mapping[str, Any]]:
    """The settings and the saving options of the run in `folder`, as `resolve` takes them."""
    path = folder / storage.CHECKPOINT
    if not path.is_file():
        raise InputError(f"{folder} holds no {storage.CHECKPOINT} to resume from")
    header = checkpoints.read_header(path)
    options = header.model_dump(include={"checkpoint_every", "save_population"})
    if result := _stored_result(folder):
        options["generations"] = max(header.settings.generations, result.settings.generations)
    return [as_layer(header.settings), options]


def find_prior_work(plan: Plan, options: HostOptions) -> PriorWork:
    """The checkpoint and the result in the run's folder that it should go on from, if any.

    Raises `InputError` if going on would lose work, or blend two different runs.
    """
    folder, settings = options.out, plan.settings
    assert folder
    path = folder / storage.CHECKPOINT
    if not (options.resume and path.exists()):
        if path.exists() and not options.overwrite and not (folder / RESULT).exists():
            raise InputError(
                f"{folder} already holds an unfinished run. Continue it with --resume, "
                "or start again with --overwrite."
            )
        claim_folder(folder, storage.FILES, overwrite=options.overwrite)
        return PriorWork()
    header, result = checkpoints.read_header(path), _stored_result(folder)
    check_same_settings(header, settings, folder)
    if result:
        check_same_settings(result, settings, folder)
    generations = result.generations if result else 0
    if settings.generations < (done := max(header.generation, generations)):
        raise InputError(
            f"generations = {settings.generations:,}: {folder} has already done {done:,}. "
            "Give the total, not the number to add."
        )
    check_same_objective(header, plan, folder)
    if result is None or not (result.reached_target or generations == settings.generations):
        return PriorWork(header, generations)
    if options.save_population and result.population is None:
        if header.generation < generations:  # Only evolving again can give it.
            return PriorWork(header, generations)
        arrays = checkpoints.read_arrays(path, ["genes", "fitness"])
        population = Population(arrays["genes"].copy(), arrays["fitness"].copy())
        result = result.model_copy(update={"population": population})
    return PriorWork(header, generations, result)


def _stored_result(folder: Path) -> Result | None:
    if not (folder / RESULT).exists():
        return None
    try:
        return storage.load(folder)
    except InputError as error:
        if "Upgrade swsim" in str(error):
            raise
        raise InputError(
            f"{error}\nTo make the result again from the checkpoint, delete {folder / RESULT}."
        ) from None
