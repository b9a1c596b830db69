"""A real Slurm of one node, and the two MPIs, for tests. See docs/install.md for the programs."""

import os
import shutil
import socket
import subprocess
import tempfile
import time
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import psutil
import pytest

from commands import launcher

SLURM_PROGRAMS = ("munged", "slurmctld", "slurmd", "srun", "ip", "nsenter")

# The node claims eight CPUs whatever the host has, and binds no task to any.
_SLURM_CONF = """
ClusterName=swsim
SlurmctldHost={host}(127.0.0.1)
SlurmUser=root
AuthInfo=socket={folder}/munge.socket
StateSaveLocation={folder}
SlurmdSpoolDir={folder}/spool
SlurmctldPidFile={folder}/slurmctld.pid
SlurmdPidFile={folder}/slurmd.pid
TmpFS={folder}
MailProg=/bin/true
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU_Memory
DefMemPerCPU=2000
SchedulerParameters=batch_sched_delay=0,sched_interval=1
SlurmdParameters=config_overrides
ReturnToService=2
NodeName={host} NodeAddr=127.0.0.1 CPUs=8 RealMemory=16000
PartitionName=all Nodes={host} Default=YES State=UP
"""


@dataclass(frozen=True)
class Mpi:
    mpiexec: str
    variables: dict
    """They make mpi4py load its library, and let the launcher run on any host, as any user."""


def mpich():
    mpiexec = launcher(1)[0]
    if "HYDRA" not in subprocess.run([mpiexec, "--version"], capture_output=True, text=True).stdout:
        pytest.skip("needs MPICH's mpiexec: install the `mpi` extra")
    return Mpi(mpiexec, {})


def open_mpi():
    """Debian's, or the one installed in the folder that OPEN_MPI_PREFIX names."""
    mpiexec, library = shutil.which("mpiexec.openmpi"), "libmpi.so.40"
    if prefix := os.environ.get("OPEN_MPI_PREFIX"):
        mpiexec, library = f"{prefix}/bin/mpiexec", f"{prefix}/lib/{library}"
    if not mpiexec:
        pytest.skip("needs Open MPI: install openmpi-bin, or set OPEN_MPI_PREFIX")
    variables = {
        "MPI4PY_LIBMPI": library,
        "OMPI_ALLOW_RUN_AS_ROOT": "1",
        "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
        "OMPI_MCA_rmaps_base_oversubscribe": "1",  # Open MPI 4
        "PRTE_MCA_rmaps_default_mapping_policy": ":oversubscribe",  # Open MPI 5
        "OMPI_MCA_oob_tcp_if_include": "lo",
        "OMPI_MCA_pml": "ob1",
        "OMPI_MCA_btl": "self,vader",
    }
    return Mpi(mpiexec, variables)


@contextmanager
def slurm():
    """Gives the words that run a command on the cluster.

    Its daemons and jobs live in a network namespace that has only loopback, so nothing else can
    reach their ports, and whatever is left in it at the end is killed.
    """
    if missing := [name for name in SLURM_PROGRAMS if not shutil.which(name)]:
        pytest.skip(f"needs Slurm, MUNGE and iproute2: there is no {missing[0]}")
    with ExitStack() as cleanup:
        # Not tmp_path: the name of a Unix socket has at most 107 bytes.
        folder = Path(cleanup.enter_context(tempfile.TemporaryDirectory(prefix="slurm-")))
        namespace = f"swsim-{folder.name}"
        try:
            _ip("netns", "add", namespace)
        except subprocess.CalledProcessError as error:
            pytest.skip(f"cannot make a network namespace (it takes root): {error.stderr.strip()}")
        cleanup.callback(_ip, "netns", "delete", namespace)
        _ip("-n", namespace, "link", "set", "lo", "up")
        # Slurm resolves names with AI_ADDRCONFIG, which finds none if 127.0.0.1 is all there is.
        _ip("-n", namespace, "address", "add", "127.0.0.2/8", "dev", "lo")
        conf, key, log = folder / "slurm.conf", folder / "munge.key", folder / "log"
        conf.write_text(_SLURM_CONF.format(host=socket.gethostname().split(".")[0], folder=folder))
        key.touch(0o600)
        key.write_bytes(os.urandom(128))
        # No cgroup is used, but the plugin for version 2 would ask systemd for one.
        (folder / "cgroup.conf").write_text("CgroupPlugin=cgroup/v1\n")
        inside = ["nsenter", f"--net=/run/netns/{namespace}", "env", f"SLURM_CONF={conf}"]
        output = cleanup.enter_context(log.open("w"))

        def start(*words, is_ready=lambda: True):
            options = {"stdin": subprocess.DEVNULL, "stdout": output, "stderr": output}
            daemon = cleanup.enter_context(subprocess.Popen([*inside, *words], **options))
            cleanup.callback(daemon.kill)
            deadline = time.monotonic() + 30
            while not is_ready():
                if daemon.poll() is not None or time.monotonic() > deadline:
                    pytest.skip(f"{words[0]} does not start here: {log.read_text()[-500:]}")
                time.sleep(0.1)

        def runs_a_job():
            job = [*inside, "timeout", "10", "srun", "--immediate", "true"]
            return (
                subprocess.run(job, capture_output=True, stdin=subprocess.DEVNULL).returncode == 0
            )

        cleanup.callback(_kill_all, namespace)
        files = [f"--{name}-file={folder}/munge.{name}" for name in ("key", "pid", "seed")]
        munge = folder / "munge.socket"
        start("munged", "-F", "--force", f"--socket={munge}", *files, is_ready=munge.exists)
        start("slurmctld", "-D")
        start("slurmd", "-D", is_ready=runs_a_job)
        yield inside


def _ip(*words):
    return subprocess.run(["ip", *words], capture_output=True, text=True, check=True).stdout


def _kill_all(namespace):
    for pid in _ip("netns", "pids", namespace).split():
        with suppress(psutil.NoSuchProcess):
            psutil.Process(int(pid)).kill()
