"""Which launcher started this process, and with how many others. This needs no MPI library.

A launcher says who it is in environment variables, which all its descendants inherit. So
`launches_in` finds every launch that they name, and `own_launches` keeps those meant for us.
"""

import os
import re
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import PurePath
from typing import Final, Literal

Launcher = Literal["srun", "Open MPI's mpiexec", "MPICH's mpiexec", "a PMIx launcher"]

# A process belongs to a launch if it has the same values for these.
_IDENTITY: Final[Mapping[Launcher, tuple[str, ...]]] = {
    "srun": ("SLURM_JOB_ID", "SLURM_STEP_ID", "SLURM_PROCID"),
    "Open MPI's mpiexec": ("OMPI_COMM_WORLD_SIZE", "OMPI_COMM_WORLD_RANK", "PMIX_NAMESPACE"),
    "MPICH's mpiexec": ("PMI_SIZE", "PMI_RANK", "PMI_FD", "PMI_PORT", "PMI_ID"),
    "a PMIx launcher": ("PMIX_RANK", "PMIX_NAMESPACE"),
}
_SHELL: Final = re.compile(r"-?(ba|da|z|k|c|tc|fi|a)?sh")
_PYTHON: Final = re.compile(r"python[\d.]*t?", re.IGNORECASE)
# Options and nothing else: no script, and no -c.
_PROMPT_OPTIONS: Final = re.compile(r"( (--(rcfile|init-file) \S+|--\S+|-[^c\s]+))*")


@dataclass(frozen=True)
class Launch:
    """One start of several processes by a launcher, and this process's rank in it."""

    launcher: Launcher
    rank: int
    size: int
    is_size_known: bool = True
    """If not, `size` is the least that it can be."""

    @property
    def may_be_many(self) -> bool:
        """Whether the launch has, or might have, more than one process."""
        return self.size > 1 or not self.is_size_known


@dataclass(frozen=True)
class Ancestor:
    """A process between a launcher and this one."""

    words: Sequence[str]
    has_mpi: bool = False
    """Whether it has loaded an MPI library."""

    @property
    def program(self) -> str:
        """The name of its executable, without the folder."""
        return PurePath(self.words[0]).name if self.words else ""

    @property
    def is_shell(self) -> bool:
        """Whether it is sh, bash or the like."""
        return bool(_SHELL.fullmatch(self.program))

    @property
    def is_prompt(self) -> bool:
        """Whether it is a shell that takes its commands from standard input."""
        return self.is_shell and bool(_PROMPT_OPTIONS.fullmatch(" ".join(["", *self.words[1:]])))

    @property
    def is_python(self) -> bool:
        """Whether it is a Python interpreter."""
        return bool(_PYTHON.fullmatch(self.program))


def launches_in(environ: Mapping[str, str]) -> list[Launch]:
    """Every launch that these variables tell of. A step of srun comes last."""

    def number(name: str) -> int:
        return _number(environ, name)

    launches = []
    if size := number("OMPI_COMM_WORLD_SIZE"):
        launches.append(Launch("Open MPI's mpiexec", number("OMPI_COMM_WORLD_RANK"), size))
    if "PMI_PORT" in environ and "PMI_ID" in environ:  # mpiexec -pmi-port
        rank = number("PMI_ID")
        size = max(rank + 1, number("MPI_LOCALNRANKS"))
        launches.append(Launch("MPICH's mpiexec", rank, size, is_size_known=False))
    elif (size := number("PMI_SIZE")) and not _is_pmi_from_srun(environ):
        launches.append(Launch("MPICH's mpiexec", number("PMI_RANK"), size))
    if not launches and "PMIX_RANK" in environ and not is_pmix_from_srun(environ):
        rank = number("PMIX_RANK")
        launches.append(Launch("a PMIx launcher", rank, rank + 1, is_size_known=False))
    size = number("SLURM_STEP_NUM_TASKS")
    # An mpiexec reaches other nodes by a step of its own, with one daemon on each.
    if size and not (launches and size <= number("SLURM_STEP_NUM_NODES")):
        launches.append(Launch("srun", number("SLURM_PROCID"), size))
    return launches


def own_launches(
    environ: Mapping[str, str],
    ancestors_of: Callable[[Launch], Iterable[Ancestor]],
    *,
    python_wraps: bool = False,
) -> list[Launch]:
    """The launches of many ranks in which this process is a rank. More than one is a mistake.

    A wrapper, such as a shell script or `time`, passes its rank on. A program that has loaded MPI
    keeps it, and so does a Python program unless `python_wraps`. The prompt of `srun --pty` has
    none to give, since the other tasks got no input and are gone.
    """

    def keeps_rank(ancestor: Ancestor, launch: Launch) -> bool:
        if ancestor.is_shell:
            return ancestor.is_prompt and launch.launcher == "srun" and "SLURM_PTY_PORT" in environ
        return ancestor.has_mpi or (ancestor.is_python and not python_wraps)

    return [
        launch
        for launch in launches_in(environ)
        if launch.may_be_many and not any(keeps_rank(each, launch) for each in ancestors_of(launch))
    ]


def ancestors_of(launch: Launch) -> Iterator[Ancestor]:
    """Our parent, its parent and so on, up to the launcher, as far as the system shows them."""
    if os.name != "posix":  # On Windows, a virtual environment's Python is itself a wrapper.
        return
    import psutil

    if hasattr(sys, "ps1"):  # Python's own prompt is as good as a shell's.
        yield Ancestor(["sh"])
    names = _IDENTITY[launch.launcher]
    with suppress(psutil.Error):
        for process in psutil.Process().parents():
            theirs = process.environ()
            if any(theirs.get(name) != os.environ.get(name) for name in names):
                return
            # An mpiexec that a rank started may give the very values that it inherited.
            if launch.launcher == "MPICH's mpiexec" and "pmi_proxy" in process.name():
                return
            mapped = process.memory_maps() if hasattr(process, "memory_maps") else []
            yield Ancestor(process.cmdline(), any("/libmpi" in each.path for each in mapped))


def is_in_a_job(environ: Mapping[str, str]) -> bool:
    """Whether any launcher or batch system is above this process, even for a single rank."""
    return "SLURM_JOB_ID" in environ or bool(launches_in(environ))


def granted_cpus(environ: Mapping[str, str], ranks_on_host: int) -> int | None:
    """This process's part of the CPUs that Slurm granted on this node, if it granted any."""
    # The shell of salloc is told only the list for all the nodes.
    listed = _by_node(environ.get("SLURM_JOB_CPUS_PER_NODE", ""), 0)
    if not (cpus := _number(environ, "SLURM_CPUS_ON_NODE") or listed):
        return None
    # Tasks that each run alone share the node too, unless `srun --pty` has left only one.
    tasks = "" if "SLURM_PTY_PORT" in environ else environ.get("SLURM_STEP_TASKS_PER_NODE", "")
    return max(1, cpus // max(ranks_on_host, _by_node(tasks, _number(environ, "SLURM_NODEID"))))


def is_pmix_from_srun(environ: Mapping[str, str]) -> bool:
    """Whether the PMIx variables were set by srun, and not by an mpiexec."""
    return environ.get("PMIX_NAMESPACE", "").startswith("slurm.")


def _is_pmi_from_srun(environ: Mapping[str, str]) -> bool:
    """`srun --mpi=pmi2` sets MPICH's variables too, and a step inside that one inherits them."""
    if "MPI_LOCALNRANKS" in environ or "SLURM_STEP_NUM_TASKS" not in environ:
        return False
    job, _, step = environ.get("PMI_JOBID", "").partition(".")
    is_of_outer_step = job == environ.get("SLURM_JOB_ID") and step != environ.get("SLURM_STEP_ID")
    return is_of_outer_step or environ["PMI_SIZE"] == environ["SLURM_STEP_NUM_TASKS"]


def _by_node(counts: str, node: int) -> int:
    """One node's entry in a list such as `4(x2),3`, which is 4, 4 and 3. It is 0 if absent."""
    for count, repeats in re.findall(r"(\d+)(?:\(x(\d+)\))?", counts):
        node -= int(repeats or 1)
        if node < 0:
            return int(count)
    return 0


def _number(environ: Mapping[str, str], name: str) -> int:
    value = environ.get(name, "")
    return int(value) if value.isdecimal() else 0
