"""The programs that `swsim env` puts first on the PATH, and what each of them does."""

import os
import shlex
import shutil
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Final

from swkit.errors import InputError

_SW5CC: Final = ("sw5cc", "sw5cc.new", "sw5cc.old")
_HOST_COMPILERS: Final = ("mpicc", "swcc", "sw5gcc", "swgcc", "sw5ld", "swld")
# They refuse their languages file by file, since Makefiles link C with them too.
_OTHER_COMPILERS: Final = (
    *("sw5CC", "sw5CC.new", "sw5g++", "swCC", "swg++", "mpiCC", "mpicxx", "mpic++"),
    *("sw5f90", "sw5f90.new", "sw5gfortran", "swf90", "mpif90", "mpif77", "mpifort"),
)
_OPENACC: Final = ("swacc", "swafort")
_LAUNCHERS: Final = ("bsub", "mpirun", "mpiexec")
_ARCHIVERS: Final = {"swar": "ar", "sw5ar": "ar", "swranlib": "ranlib", "sw5ranlib": "ranlib"}
# A linked program starts with a call of `swsim`, which may not be on the PATH.
_NAMES: Final = (
    *(*_SW5CC, *_HOST_COMPILERS, *_OTHER_COMPILERS, *_OPENACC),
    *(*_LAUNCHERS, *_ARCHIVERS, "swsim"),
)


def install(folder: Path) -> None:
    """Write a script for each, which calls this Python."""
    for name in _NAMES:
        # Without -P, a file in the user's folder could take the place of a module.
        command = shlex.join([sys.executable, "-P", "-m", str(__package__), name])
        script = folder / name
        script.write_bytes(os.fsencode(f'#!/bin/sh\nexec {command} "$@"\n'))
        script.chmod(0o755)


def act_as(name: str, words: Sequence[str]) -> None:
    """Do what the program of that name does. It may exit, or raise what a command does."""
    if name == "swsim":
        from swsim.cli.app import main

        sys.argv = [name, *words]
        sys.modules["__main__"].__package__ = None  # Or the help names this module.
        main()
    elif name in _LAUNCHERS:
        from swsim.cli.toolchain.launching import launch

        sys.exit(launch(name, words))
    elif name in _ARCHIVERS:
        if not (program := shutil.which(_ARCHIVERS[name])):
            raise InputError(f"{name} needs the host's {_ARCHIVERS[name]}: install binutils")
        os.execv(program, [program, *words])
    elif name in _OPENACC:
        raise InputError(
            f"{name}: OpenACC is not supported. swsim compiles athread C and assembly."
        )
    else:
        from swsim.cli.toolchain.compiling import compile_and_link

        compile_and_link(
            name, words, is_for_host=name not in _SW5CC, is_c=name not in _OTHER_COMPILERS
        )
