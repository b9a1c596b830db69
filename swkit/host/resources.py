"""What the host can spare for this process: threads and memory."""

import os
import socket
from collections import Counter
from contextlib import suppress
from fractions import Fraction
from pathlib import Path

import psutil

from swkit.host.launchers import granted_cpus
from swkit.host.ranks import Ranks

_CGROUP_ROOT = Path("/sys/fs/cgroup")
# `ulimit -v` counts what libraries and threads map and never touch.
_UNTOUCHED_BYTES = 250_000_000


def thread_share(ranks: Ranks) -> int:
    """The CPUs that this rank may use, each split among the ranks that may use it too.

    They are no more than its part of what Slurm granted, which need not show in its affinity.
    """
    host = socket.gethostname()
    everyone = ranks.gather((host, _usable_cpus()))
    users = Counter(cpu for other, cpus in everyone if other == host for cpu in cpus)
    share = max(1, int(sum(Fraction(1, users[cpu]) for cpu in everyone[ranks.rank][1])))
    granted = granted_cpus(os.environ, sum(other == host for other, _ in everyone))
    return min(share, granted or share)


def memory_share_bytes(ranks: Ranks) -> int:
    """What the host has free, split among its ranks, and within any limit on this process."""
    host = socket.gethostname()
    free_bytes: int = min(psutil.virtual_memory().available, *_cgroup_limits_bytes(), 2**62)
    share_bytes = free_bytes // ranks.gather(host).count(host)
    if hasattr(psutil, "RLIMIT_AS"):
        process = psutil.Process()
        limit_bytes = process.rlimit(psutil.RLIMIT_AS)[0]
        if limit_bytes != psutil.RLIM_INFINITY:
            left_bytes = limit_bytes - process.memory_info().vms - _UNTOUCHED_BYTES
            share_bytes = min(share_bytes, max(0, left_bytes))
    return share_bytes


def _usable_cpus() -> set[int]:
    if hasattr(os, "sched_getaffinity"):
        return os.sched_getaffinity(0)
    return set(range(os.cpu_count() or 1))


def _cgroup_limits_bytes() -> list[int]:
    """The limits that a container or a batch job sets on Linux, in either version of cgroups."""
    files = []
    with suppress(OSError):
        for line in Path("/proc/self/cgroup").read_text("utf-8", "replace").splitlines():
            _, controllers, place = line.split(":", 2)
            if controllers in ("", "memory"):
                group = Path(place.lstrip("/"))
                name = "memory.limit_in_bytes" if controllers else "memory.max"
                files += [_CGROUP_ROOT / controllers / up / name for up in (group, *group.parents)]
    limits = []
    for file in files:
        with suppress(OSError, ValueError):  # It may be missing, or say "max".
            limits.append(int(file.read_bytes()))
    return limits
