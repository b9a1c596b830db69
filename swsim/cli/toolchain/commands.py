"""The subcommands `cc` and `env`."""

import os
import signal
import subprocess
import tempfile
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

import typer
from typer.core import TyperCommand

from swkit.cli.flags import with_options
from swkit.errors import InputError
from swsim.cli.options import MACHINE_OPTIONS, RUNNING, TRACING
from swsim.cli.programs import SPAWNS
from swsim.cli.toolchain import stand_ins
from swsim.cli.toolchain.session import ToolSession

app = typer.Typer()

Words = Annotated[list[str], typer.Argument(metavar="WORD", help="Flags and files.")]
Command = Annotated[list[str], typer.Argument(metavar="COMMAND", help="With its arguments.")]
_OUT_HELP = "Save the first run in DIR, and later ones in DIR/2, DIR/3 and so on."
_ENV_OPTIONS = MACHINE_OPTIONS | {
    "max_cycles": RUNNING["max_cycles"],
    "spawns": SPAWNS,
    "out": Annotated[Path | None, typer.Option(metavar="DIR", help=_OUT_HELP)],
    "overwrite": RUNNING["overwrite"],
    "trace": TRACING["trace"],
}


class _Verbatim(TyperCommand):
    """Typer would read -host as -h, -o, -s and -t."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        wants_help = not args or bool({"-h", "--help"} & set(args))
        return super().parse_args(ctx, ["--help"] if wants_help else ["--", *args])


@app.command(cls=_Verbatim, epilog="Example: swsim cc -slave -S slave.c -o -")
def cc(words: Words) -> None:
    """Compile and link C and assembly, as sw5cc does.

    \b
    -host, -slave   Compile for the MPE, or for the CPEs. With neither, -c, -S and -E
                    are for the CPEs, and a source that is linked at once is for the MPE.
    -c              Write NAME.o for each source.
    -S              Write NAME.s: the listing, with the cycle planned for each instruction.
    -E              Print the preprocessed source.
    -hybrid         Link objects, archives and sources into a.out, for `swsim run`.
    -o FILE         Write FILE instead. - is standard output.
    -D -U -I -include -std= -O0 to -O3 -l -L -M -MM -MD -MMD -MF -MT -MP
                    As in any C compiler, as are -funroll-loops, -ffast-math and the like.

    Flags that change nothing here, such as -msimd, -g, -Wall and -OPT:..., are accepted. Any other
    gets a note.
    """
    from swsim.cli.toolchain.compiling import compile_and_link

    compile_and_link("swsim cc", words)


@app.command(
    context_settings={"allow_interspersed_args": False},
    epilog="Example: swsim env --out results make run",
)
@with_options(_ENV_OPTIONS)
def env(flags: dict[str, Any], command: Command) -> None:
    """Run a command, such as make, with stand-ins for the chip's tools.

    sw5cc, mpicc, swar, bsub, mpirun and their kin come first on its PATH, and obey the options,
    which go before COMMAND. bsub runs its program at once, with the summary on standard error. The
    exit status is that of COMMAND.

    \b
    A Makefile with CC = /usr/sw-mpp/bin/sw5cc misses the stand-in.
    Override that variable: swsim env make CC=sw5cc
    """
    with tempfile.TemporaryDirectory(prefix="swsim-") as folder:
        stand_ins.install(Path(folder))
        path = os.pathsep.join([folder, *os.get_exec_path()])
        status = _run(command, os.environ | _session(flags, folder).variables() | {"PATH": path})
    raise typer.Exit(status if status >= 0 else 128 - status)


def _session(flags: dict[str, Any], scratch: str) -> ToolSession:
    """That of any `swsim env` around this one, with these options. Raises `InputError`."""
    session = ToolSession.current()
    if not flags:
        return session
    from swkit.inputs.units import whole_number
    from swkit.storage.files import claim_folder, user_path
    from swkit.storage.results import RESULT
    from swsim.analysis.options import TRACE

    changes = session.changes | flags.pop("set", {})
    if machine := changes.pop("machine", flags.get("machine")):
        path = user_path(machine)
        flags["machine"] = str(path.absolute()) if path.is_file() else machine
    for name in flags.keys() & {"max_cycles", "spawns"}:
        whole_number(name, flags[name])
    if out := flags.get("out"):
        flags |= {"out": str(out.absolute()), "scratch": scratch}
    session = replace(session, changes=changes, **flags)
    session.load_machine()
    if out:
        claim_folder(out, [RESULT, TRACE], overwrite=session.overwrite)
    return session


def _run(command: list[str], variables: dict[str, str]) -> int:
    try:
        # make finds its job server through descriptors that it left open.
        child = subprocess.Popen(command, env=variables, close_fds=False)
    except OSError as error:
        raise InputError(f"cannot run {command[0]}: {error.strerror}") from None
    # The command decides how to stop, and needs the stand-ins until it has. A terminal sends
    # Ctrl-C to both of us.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, lambda number, _: child.send_signal(number))
    return child.wait()
