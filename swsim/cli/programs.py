"""How a command line names a program: a Python file, files of C, or what `swsim cc` linked."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Final

import typer
from typer.core import TyperCommand

from swkit.cli.flags import text_option
from swkit.errors import InputError
from swkit.storage.files import user_path

if TYPE_CHECKING:
    from swsim.runtime.athread.program import CProgram

_ARGUMENT: Final = "--program-argument"
_PROGRAM_HELP: Final = (
    "A Python file that defines `async def main(mpe)` or `async def kernel(cpe)`, a C file for the "
    "MPE, or what `swsim cc` linked. A C program's own arguments follow --."
)


def _repeatable(flag: str, metavar: str, help_text: str) -> Any:
    option = typer.Option(flag, metavar=metavar, help=f"{help_text} Repeatable.")
    return Annotated[list[str] | None, option]


PROGRAM: Final = {
    "program": Annotated[Path | None, typer.Argument(metavar="PROGRAM", help=_PROGRAM_HELP)]
}
SPAWNS: Final = text_option("N", "Stop a C program after its Nth join.")
C_OPTIONS: Final = {
    "host": _repeatable("--host", "FILE", "C or assembly for the MPE."),
    "slave": _repeatable("--slave", "FILE", "C or assembly for the CPEs."),
    "define": _repeatable("-D", "NAME[=VALUE]", "A macro, which program.NAME then sets."),
    "include": _repeatable("-I", "DIR", "A folder of headers."),
    "spawns": SPAWNS,
    "ranks_per_chip": text_option("N", "Put only N ranks of a C program on each chip."),
    "arguments": Annotated[
        list[str] | None, typer.Option(_ARGUMENT, hidden=True, help="What follows --.")
    ],
}
_TYPED: Final = {"define": "-D", "include": "-I", "arguments": "what follows --"}


class ProgramCommand(TyperCommand):
    """What follows `--` is the program's. Typer would mix it with the command's own arguments."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        """Pass each of those words as the value of a hidden option."""
        end = args.index("--") if "--" in args else len(args)
        own = [word for argument in args[end + 1 :] for word in (_ARGUMENT, argument)]
        ctx.allow_extra_args = True
        if extra := super().parse_args(ctx, [*own, *args[:end]]):
            ctx.fail(
                f"Got unexpected extra arguments ({' '.join(extra)}). More files of C need --host "
                "or --slave, and a C program's own arguments follow --."
            )
        return []


def take_program(flags: dict[str, Any]) -> "Path | CProgram":
    """Remove the `PROGRAM` and `C_OPTIONS` from `flags`, and give the program that they name.

    Raises `InputError` if there is none, or if options for C come with another kind.
    """
    from swsim.running import c_program
    from swsim.runtime.athread.program import CProgram

    given = {name: flags.pop(name) for name in C_OPTIONS if name in flags}
    path: Path | None = flags.pop("program", None)
    if path is None and "host" not in given:
        if "slave" in given:
            raise InputError("name a program: --slave needs --host FILE, the file with main")
        if given.keys() != {"arguments"}:
            raise InputError("name a program: a Python file, or for C, --host FILE --slave FILE")
        path = user_path(given["arguments"].pop(0))  # As in `swsim run -- -odd.py`.
    given = {name: value for name, value in given.items() if value != []}
    if path and not c_program(path):
        if not given:
            return path
        if not path.exists():
            raise InputError(f"cannot read {path}: there is no such file")
        name = next(iter(given))
        flag = _TYPED.get(name, f"--{name.replace('_', '-')}")
        raise InputError(f"{flag} is for a C program, and {path} is not one")
    for name in ("host", "slave", "include"):
        given[name] = [user_path(each) for each in given.get(name, ())]
    given["host"][:0] = [path] if path else []
    macros = (text.partition("=") for text in given.get("define", ()))
    given["define"] = {name: value if sign else "1" for name, sign, value in macros}
    return CProgram(**given)
