"""What bsub and mpirun do: run a linked program, at once, on the simulator."""

import io
import re
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, redirect_stdout
from pathlib import Path
from typing import Any, BinaryIO, Final

from swkit.cli.app import show
from swkit.errors import InputError
from swkit.host.ranks import Ranks
from swkit.inputs.units import whole_number
from swkit.output.compile_notice import announcing_compilation
from swsim.cli.saving import run_and_save
from swsim.cli.toolchain.session import ToolSession, notice
from swsim.compiler.objects import is_stored
from swsim.machine.description import Machine
from swsim.reports.summary import program_summary
from swsim.runtime.athread.program import CProgram

# What each flag with a value means here. Those of None are about queues, or reserve memory, which
# the simulator gives as it is used.
_BSUB: Final[dict[str, str | None]] = {
    "-n": "ranks",
    "-N": "chips",
    "-np": "per_chip",
    "-cgsp": "cpes",
    "-o": "log",
    **dict.fromkeys(("-q", "-J", "-m", "-node", "-sw3run", "-sw3runarg", "-timelimit")),
    **dict.fromkeys(("-host_stack", "-share_size", "-cross_size", "-priv_size")),
}
_MPIRUN: Final[dict[str, str | None]] = {
    **dict.fromkeys(("-n", "-np", "--np"), "ranks"),
    **dict.fromkeys(("-ppn", "-npernode", "--npernode"), "per_chip"),
    **dict.fromkeys(("-f", "-hostfile", "--hostfile", "-machinefile", "-host", "--host", "-hosts")),
}
_SWITCHES: Final = (
    *("-b", "-I", "-p", "-perf", "-cross"),
    *("--oversubscribe", "--allow-run-as-root"),
)
_FOR_FIRST_RANK: Final = re.compile(r"-(host_stack|(share|cross|priv)_size)0")


def launch(tool: str, words: Sequence[str]) -> int:
    """Run the program, print its summary on standard error, and give its exit status.

    Raises `InputError` or `ProgramFault`.
    """
    given, (name, *arguments) = _read(tool, list(words))
    if not is_stored(path := Path(name)):
        problem = "`swsim cc` did not link it" if path.exists() else "there is no such file"
        raise InputError(f"{tool} cannot run {name}: {problem}")
    session = ToolSession.current()
    machine = session.load_machine()
    ranks, per_chip = _placement(tool, given, machine)
    program = CProgram(name, arguments=arguments, spawns=session.spawns, ranks_per_chip=per_chip)
    options: dict[str, Any] = {"machine": machine, "max_cycles": session.max_cycles}
    options |= {"core_groups": ranks, "trace": session.trace}
    with _copying_output(given.get("log")), announcing_compilation(Ranks().notify):
        out = session.next_folder()
        result = run_and_save(program, out, session.overwrite, **options)
    sys.stdout.flush()
    with redirect_stdout(sys.stderr):
        show(program_summary(result))
    if out:
        Ranks().notify(f"Saved in {out}")
    return (result.exit_status or 0) % 256


def _read(tool: str, words: list[str]) -> tuple[dict[str, str], list[str]]:
    """The values by their meaning, and the program with its arguments."""
    meanings, given = _BSUB if tool == "bsub" else _MPIRUN, {}
    while words and words[0].startswith("-"):
        flag = words.pop(0)
        has_number = bool(words) and words[0].isdecimal()
        glued = re.fullmatch(r"(-\D+?)=?(\d+)", flag)
        if flag in meanings:
            if not words:
                raise InputError(f"{tool}: {flag} needs a value")
            given[meanings[flag]] = words.pop(0)
        elif _FOR_FIRST_RANK.fullmatch(flag) and has_number:
            words.pop(0)
        elif glued and glued[1] in meanings:
            given[meanings[glued[1]]] = glued[2]
        elif flag == "-allmaster":
            notice(tool, f"{flag} has no effect: the first rank shares its chip, as the others do")
        elif flag not in _SWITCHES:
            has_value = len(words) > 1 and not (words[0][:1] == "-" or is_stored(Path(words[0])))
            typed = f"{flag} {words.pop(0)}" if has_value else flag
            notice(tool, f"{typed} is not known to swsim, and has no effect")
    if not words:
        raise InputError(f"{tool} needs a program to run, as in `{tool} -n 1 ./a.out`")
    return {meaning: value for meaning, value in given.items() if meaning}, words


def _placement(tool: str, given: dict[str, str], machine: Machine) -> tuple[int, int | None]:
    """The ranks, and how many are on a chip if that was asked for."""
    flags = {"ranks": "-n", "chips": "-N", "per_chip": "the ranks on a chip", "cpes": "-cgsp"}
    ranks, chips, per_chip, cpes = (
        whole_number(f"{tool}: {flag}", given[key], minimum=int(key != "cpes"))
        if key in given
        else None
        for key, flag in flags.items()
    )
    if cpes and cpes != machine.mesh.size:
        notice(tool, f"-cgsp {cpes} has no effect: a core group has its {machine.mesh.size} CPEs")
    most = machine.network.core_groups_per_chip
    if ranks and chips and not per_chip:
        per_chip = -(-ranks // chips)
    if per_chip and per_chip > most:
        raise InputError(f"{tool}: a chip of {machine.name} holds {most} ranks, not {per_chip}")
    return ranks or (chips * (per_chip or most) if chips else 1), per_chip


class _Copier(io.RawIOBase):
    def __init__(self, *streams: BinaryIO) -> None:
        self._streams = streams

    def writable(self) -> bool:
        return True

    def write(self, data: Any) -> int:
        for stream in self._streams:
            stream.write(data)
            stream.flush()
        return len(data)


@contextmanager
def _copying_output(log: str | None) -> Iterator[None]:
    """What the block prints is also added to the end of `log`, as the chip's bsub does."""
    if log is None:
        yield
        return
    try:
        file = Path(log).open("ab")  # noqa: SIM115
    except OSError as error:
        raise InputError(f"bsub cannot write {log}: {error.strerror}") from None
    both = io.BufferedWriter(_Copier(sys.stdout.buffer, file))
    text = io.TextIOWrapper(both, "utf-8", "replace", line_buffering=True)
    with file, text, redirect_stdout(text):
        yield
