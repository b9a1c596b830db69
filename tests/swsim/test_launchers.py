"""What a process makes of its launcher, from the variables that real launchers gave.

They are those of Slurm 22.05, Open MPI 5.0 and MPICH 5.0, less the ones that nothing reads.
tests/hpga/test_clusters.py starts the launchers themselves.
"""

import os
from types import SimpleNamespace

import pytest

from swkit.host.launchers import Ancestor, Launch, granted_cpus, launches_in, own_launches
from swkit.host.ranks import Ranks
from swkit.host.resources import thread_share
from swkit.output import progress

MPICH, OPEN_MPI = "MPICH's mpiexec", "Open MPI's mpiexec"


def variables(text):
    return dict(word.split("=") for word in text.split())


def step(tasks, cpus, rank=0, step_id=0):
    return (
        f"SLURM_JOB_ID=3 SLURM_STEP_ID={step_id} SLURM_PROCID={rank} SLURM_NODEID=0 "
        f"SLURM_STEP_NUM_NODES=1 SLURM_STEP_NUM_TASKS={tasks} SLURM_STEP_TASKS_PER_NODE={tasks} "
        f"SLURM_CPUS_ON_NODE={cpus} SLURM_JOB_CPUS_PER_NODE={cpus} "
    )


def pmi2(tasks, rank=0):
    return f"PMI_FD=10 PMI_JOBID=3.0 PMI_RANK={rank} PMI_SIZE={tasks} "


HYDRA = "MPI_LOCALNRANKS=2 PMI_FD=9 PMI_RANK=1 PMI_SIZE=2 "
PRTE = "OMPI_COMM_WORLD_RANK=1 OMPI_COMM_WORLD_SIZE=2 PMIX_NAMESPACE=prterun-n-4776@1 PMIX_RANK=1 "
PROMPT = step(4, 4) + pmi2(4) + "SLURM_PTY_PORT=35057 "

# The variables of the last rank that each line starts. A later value replaces an earlier one.
SEEN = {
    "no launcher": "",
    "mpich -n 2": HYDRA,
    "mpich -pmi-port -n 2": "MPI_LOCALNRANKS=2 PMI_ID=1 PMI_PORT=n:42105",
    "open-mpi -n 2": PRTE,
    "srun -n2 -c3 --mpi=none": step(2, 6, rank=1),
    "srun -n2 --mpi=pmi2": step(2, 2, rank=1) + pmi2(2, rank=1),
    "srun -n2 --mpi=pmix": step(2, 2, rank=1) + "PMIX_NAMESPACE=slurm.pmix.3.0 PMIX_RANK=1",
    "srun -n1 -c2 --mpi=pmi2": step(1, 2) + pmi2(1),
    "srun -n1 -c2 --mpi=pmi2 open-mpi -n 2": step(1, 2) + pmi2(1) + PRTE,
    "srun -n1 -c2 --mpi=pmi2 mpich -n 2": step(1, 2) + pmi2(1) + HYDRA,
    "srun -n1 -c2 --mpi=pmix mpich -n 2": (
        step(1, 2) + "PMIX_NAMESPACE=slurm.pmix.3.0 PMIX_RANK=0 " + HYDRA
    ),
    "srun -n2 -c2 open-mpi -n 2": step(2, 4, rank=1) + PRTE,
    "salloc -n2 -c3": "SLURM_JOB_ID=3 SLURM_JOB_CPUS_PER_NODE=6",
    "salloc -n2 -c3 mpich -n 2": step(1, 6) + HYDRA,
    "sbatch -n1 -c3": (
        "SLURM_JOB_ID=3 SLURM_CPUS_ON_NODE=3 SLURM_JOB_CPUS_PER_NODE=3 SLURM_NODEID=0 "
        "SLURM_PROCID=0"
    ),
    "srun --ntasks-per-node=4 --pty": PROMPT,
    "srun --pty, then srun -n2 --mpi=none": PROMPT + step(2, 4, rank=1, step_id=1),
}


@pytest.mark.parametrize(
    ("line", "launchers"),
    [
        ("no launcher", []),
        ("mpich -n 2", [MPICH]),
        ("mpich -pmi-port -n 2", [MPICH]),
        ("open-mpi -n 2", [OPEN_MPI]),
        ("srun -n2 -c3 --mpi=none", ["srun"]),
        ("srun -n2 --mpi=pmi2", ["srun"]),
        ("srun -n2 --mpi=pmix", ["srun"]),
        ("srun -n1 -c2 --mpi=pmi2", []),
        ("srun -n1 -c2 --mpi=pmi2 open-mpi -n 2", [OPEN_MPI]),
        ("srun -n1 -c2 --mpi=pmi2 mpich -n 2", [MPICH]),
        ("srun -n1 -c2 --mpi=pmix mpich -n 2", [MPICH]),
        ("srun -n2 -c2 open-mpi -n 2", [OPEN_MPI, "srun"]),
        ("salloc -n2 -c3", []),
        ("salloc -n2 -c3 mpich -n 2", [MPICH]),
        ("sbatch -n1 -c3", []),
        ("srun --pty, then srun -n2 --mpi=none", ["srun"]),
    ],
)
def test_each_launcher_is_known_by_its_variables(line, launchers):
    found = own_launches(variables(SEEN[line]), lambda _: [])
    assert [(each.launcher, each.rank, each.size) for each in found] == [
        (launcher, 1, 2) for launcher in launchers
    ]


def test_a_launcher_that_gives_no_size_may_have_started_many():
    (launch,) = own_launches({"PMIX_RANK": "0", "PMIX_NAMESPACE": "other"}, lambda _: [])
    assert launch == Launch("a PMIx launcher", 0, 1, is_size_known=False)


@pytest.mark.parametrize("value", ["", "two", "-2", "2.0"])
def test_a_size_that_is_no_count_is_no_launch(value):
    names = "OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "SLURM_STEP_NUM_TASKS"
    assert launches_in(dict.fromkeys(names, value)) == []


@pytest.mark.parametrize(
    ("environ", "parents", "python_wraps", "is_a_rank"),
    [
        (PROMPT, ["/bin/bash"], False, False),
        (PROMPT, ["bash job.sh", "-zsh"], False, False),
        (PROMPT, ["bash --rcfile typed -i"], False, False),
        (PROMPT, ["bash job.sh"], False, True),
        (PROMPT, ["bash -lc hpga"], False, True),
        (step(4, 4), ["bash"], False, True),  # Every task reads the script from its input.
        (PRTE, ["bash job.sh", "timeout 200 bash job.sh"], False, True),
        (PRTE, ["sh -c hpga", "python3.11 parent.py"], False, False),
        (PRTE, ["python3.11 wrapper.py"], True, True),
        (HYDRA, ["python mpi_parent.py"], True, False),
        (HYDRA, ["sh -c hpga", "./mpi_solver"], False, False),
    ],
)
def test_a_wrapper_passes_its_rank_on_and_a_rank_does_not(
    environ, parents, python_wraps, is_a_rank
):
    ancestors = [Ancestor(line.split(), has_mpi="mpi_" in line) for line in parents]
    found = own_launches(variables(environ), lambda _: ancestors, python_wraps=python_wraps)
    assert len(found) == (1 if is_a_rank else 0)


@pytest.fixture
def started_by(monkeypatch):
    def start(line):
        for name in [name for name in os.environ if name.startswith(("SLURM_", "PMI", "OMPI_"))]:
            monkeypatch.delenv(name)
        for name, value in variables(SEEN[line]).items():
            monkeypatch.setenv(name, value)

    return start


class RanksOnOneHost(Ranks):
    def __init__(self, size):
        self.size = size

    def gather(self, value):
        return [value] * self.size


@pytest.mark.parametrize(
    ("line", "ranks", "usable_cpus", "threads"),
    [
        ("no launcher", 1, 64, 64),
        ("open-mpi -n 2", 2, 64, 32),
        ("sbatch -n1 -c3", 1, 64, 3),
        ("sbatch -n1 -c3", 1, 2, 2),
        ("sbatch -n1 -c3", 4, 64, 1),
        ("srun -n2 -c3 --mpi=none", 2, 64, 3),
        ("srun -n2 -c3 --mpi=none", 1, 64, 3),  # Each task runs alone.
        ("srun -n1 -c2 --mpi=pmi2 open-mpi -n 2", 2, 64, 1),
        ("salloc -n2 -c3", 1, 64, 6),
        ("salloc -n2 -c3 mpich -n 2", 2, 64, 3),
        ("srun --ntasks-per-node=4 --pty", 1, 64, 4),
    ],
)
def test_threads_stay_within_the_grant(line, ranks, usable_cpus, threads, started_by, monkeypatch):
    started_by(line)
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: set(range(usable_cpus)), raising=False)
    assert thread_share(RanksOnOneHost(ranks)) == threads


@pytest.mark.parametrize(("node", "cpus"), [(0, 3), (1, 3), (2, 4)])
def test_nodes_may_have_unequal_numbers_of_tasks(node, cpus):
    environ = f"SLURM_CPUS_ON_NODE=12 SLURM_STEP_TASKS_PER_NODE=4(x2),3 SLURM_NODEID={node}"
    assert granted_cpus(variables(environ), ranks_on_host=1) == cpus


def logged_in_an_hour(monkeypatch, capsys, *, done_before=0, visible=True):
    """The lines of a run that does one generation a second."""
    with progress.progress_bar("Generation", done_before + 3600, visible=visible) as update:
        for second in range(3601):
            monkeypatch.setattr(progress, "time", SimpleNamespace(monotonic=lambda s=second: s))
            update(done_before + second)
    printed = capsys.readouterr()
    assert not printed.out
    return printed.err.splitlines()


@pytest.mark.parametrize("line", ["mpich -n 2", "open-mpi -n 2", "sbatch -n1 -c3"])
def test_a_job_logs_its_progress_ever_less_often(line, started_by, monkeypatch, capsys):
    started_by(line)
    lines = logged_in_an_hour(monkeypatch, capsys)
    assert lines[0] == "Generation 10 of 3,600, about 0:59:50 left"
    seconds = [int(line.split()[1].replace(",", "")) for line in lines]
    assert seconds == [10, 20, 40, 80, 160, *range(320, 3600, 300)]


def test_the_time_left_leaves_out_what_a_resume_skips(started_by, monkeypatch, capsys):
    started_by("mpich -n 2")
    lines = logged_in_an_hour(monkeypatch, capsys, done_before=5000)
    assert lines[0] == "Generation 5,010 of 8,600, about 0:59:50 left"


@pytest.mark.parametrize(("line", "visible"), [("no launcher", True), ("mpich -n 2", False)])
def test_a_pipe_and_the_other_ranks_get_no_lines(line, visible, started_by, monkeypatch, capsys):
    started_by(line)
    assert logged_in_an_hour(monkeypatch, capsys, visible=visible) == []
