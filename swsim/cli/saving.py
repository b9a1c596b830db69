"""Running a program for a command, and saving its result in the `--out` folder."""

import sys
from pathlib import Path
from typing import Any

import swsim
from swkit.output.printing import printable


def run_and_save(
    program: Any, out: Path | None = None, overwrite: bool = False, **options: Any
) -> "swsim.Result":
    """As `swsim.run`. With `out`, the result and any trace are saved there."""
    return _run_into(out, overwrite, program, options) if out else swsim.run(program, **options)


def _run_into(out: Path, overwrite: bool, program: Any, flags: dict[str, Any]) -> "swsim.Result":
    """A run that ends early leaves its trace alone in the folder, or else changes nothing."""
    from swkit.errors import Terminated, Unsaved
    from swkit.storage.folders import holding_folder, replacing_result
    from swkit.storage.results import PAGES, RESULT, write_record
    from swsim.analysis.options import TRACE

    result: swsim.Result | None = None
    with holding_folder(out, [RESULT, TRACE], overwrite=overwrite):
        try:
            with replacing_result(out, [RESULT, TRACE, *PAGES]) as stage:
                trace = stage / TRACE if flags.pop("trace", False) else False
                try:
                    result = swsim.run(program, trace=trace, **flags)
                except (swsim.ProgramFault, KeyboardInterrupt, Terminated) as error:
                    if not (stage / TRACE).exists():
                        raise
                    ending = error
                else:
                    write_record(stage / RESULT, result)
        except Unsaved as error:
            error.result = result
            raise
    if result is None:
        end = "the fault" if isinstance(ending, swsim.ProgramFault) else "the interruption"
        print(f"The trace up to {end} is in {printable(out / TRACE)}", file=sys.stderr)
        raise ending
    return result
