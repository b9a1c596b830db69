"""Write a job for the C program beside this file, with what `hpga run` predicts for it.

job.bin has the structures of job.h and the constant data. job.mk tells the Makefile what to start.
"""

import struct
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Final

import hpga
from hpga.algorithms.catalog import make_plan
from hpga.algorithms.cell import ldm_image, streamed_tables
from hpga.algorithms.ldm import stored_bytes
from hpga.algorithms.plan import Plan
from hpga.algorithms.steps import PHASES, RARE_PHASES
from hpga.cli.options import SETTINGS
from hpga.settings.model import Settings
from hpga.settings.resolving import resolve
from swkit.cli.app import make_app, run_app
from swkit.cli.flags import with_options
from swkit.inputs.settings import flatten
from swsim import InputError

SIGNATURE: Final = b"HPGAJOB1"
KERNEL_BYTES: Final = 1024
"""The LDM that slave.c and the runtime take, beyond the plan: variables, frames and a null page."""
SUPPORTED: Final[Mapping[str, tuple[object, ...]]] = {
    "algorithm": ("cellular",),
    "exchange": ("registers",),
    "spawn": ("once",),
    "migration.topology": ("ring", "isolated"),
    "migration.mode": ("parallel",),
    "migration.probability": (1,),
    "machine.cpe.vector_bytes": (32,),
    "machine.regbus.diagonal_links": (False,),
}
EXAMPLE: Final = "python job.py --problem cec2013:12 --dim 30 --islands 4 --generations 100"

app = make_app(__doc__, EXAMPLE)


@app.command(epilog=f"Example: {EXAMPLE}")
@with_options(SETTINGS)
def main(flags: dict[str, Any]) -> None:
    """Write job.bin and job.mk in this folder. The flags are those of `hpga run`."""
    write_job(Path(), flags.pop("file", None), flags.pop("set", {}), **flags)


def write_job(
    folder: Path, file: Path | None, assignments: Mapping[str, Any], **flags: Any
) -> hpga.Result:
    """Takes settings as `hpga.run` does, and gives its result. Raises InputError."""
    settings, _ = resolve(file, flags, assignments)
    check_supported(settings)
    plan = plan_beside_kernel(settings)
    if not plan.code:
        raise InputError(f"{settings.problem} has no code in hpga/routines for the C program")
    if not plan.code.is_exact:
        note(f"the C of {settings.problem} rounds otherwise than `hpga run`, so hashes may differ")
    predicted = hpga.run(file, set=assignments, progress=True, **flags)
    (folder / "job.bin").write_bytes(job_bytes(plan, predicted))
    variables = f"RANKS = {settings.islands}\nOBJECTIVE = {Path(plan.code.source).stem}\n"
    (folder / "job.mk").write_text(variables, encoding="utf-8")
    return predicted


def check_supported(settings: Settings) -> None:
    """Raise InputError for a setting that the C program does not follow."""
    values = flatten(settings.model_dump())
    for key, supported in SUPPORTED.items():
        if values[key] not in supported:
            choices = " or ".join(map(str, supported))
            raise InputError(f"{key} = {values[key]}: the C program has only {choices}")
    if settings.target is not None:
        raise InputError("the C program runs all its generations: leave out target")
    if settings.placement.is_shared:
        raise InputError("the C program has a core group for each island: leave out core_groups")


def plan_beside_kernel(settings: Settings) -> Plan:
    """That of `hpga run`, unless it leaves too little of the LDM. Raises InputError."""
    plan, machine = make_plan(settings), settings.machine
    room_bytes = machine.cpe.ldm_bytes - KERNEL_BYTES
    if sum(plan.ldm.sizes.values()) <= room_bytes:
        return plan
    note(f"the kernel needs {KERNEL_BYTES} bytes of the LDM, so its plan is not the predicted one")
    cpe = machine.cpe.model_copy(update={"ldm_bytes": room_bytes})
    smaller = machine.model_copy(update={"cpe": cpe})
    return make_plan(settings.model_copy(update={"machine": smaller}))


def job_bytes(plan: Plan, predicted: hpga.Result) -> bytes:
    """The signature, Sizes, the image of the LDM, the streamed tables, Settings and Prediction."""
    settings, wire, migration = plan.settings, plan.wire, plan.settings.migration
    image, streamed = ldm_image(plan, 0, 0, 0), streamed_tables(plan)
    by_phase = predicted.cycles.by_phase
    parts = [
        SIGNATURE,
        longs(plan.cells, wire.genes, wire.bits_per_gene, wire.is_packed),
        longs(len(plan.evaluation.tables), plan.record_bytes),
        longs(stored_bytes(plan.record_bytes, plan.machine), plan.best_bytes),
        longs(plan.ldm.arena_bytes, image.size, streamed.size),
        image.tobytes(),
        streamed.tobytes(),
        longs(settings.seed, settings.islands, settings.generations),
        longs(settings.mutation.when == "before"),
        longs(migration.size if settings.migrates else 0, migration.every),
        longs(*(int(by_phase[name]) for name in PHASES if name not in RARE_PHASES)),
        predicted.population_sha256.encode(),
    ]
    return b"".join(parts)


def longs(*values: int) -> bytes:
    """As the chip stores them."""
    return struct.pack(f"<{len(values)}q", *values)


def note(text: str) -> None:
    """Tell the user why the program may stray from the prediction."""
    print(f"Note: {text}.", file=sys.stderr)


if __name__ == "__main__":
    run_app(app)
