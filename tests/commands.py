"""Running the installed commands as a user would."""

import json
import shutil
import subprocess
import sys
import sysconfig
import time

import pytest

FAILURE = object()


def program(name):
    return shutil.which(name, path=sysconfig.get_path("scripts")) or shutil.which(name)


def launcher(ranks):
    if not program("mpiexec"):
        pytest.skip("no mpiexec: install the `mpi` extra")
    return [program("mpiexec"), "-n", str(ranks)]


def flags(settings):
    return [word for key, value in settings.items() for word in ("--set", f"{key}={value}")]


def words_of(name, *arguments, ranks=None, prelude=None):
    """`prelude` is Python that each process runs before the command."""
    start = [program(name)]
    if prelude:
        start = [sys.executable, "-c", f"{prelude}\nfrom {name}.cli.app import main\nmain()"]
    return [*(launcher(ranks) if ranks else []), *start, *map(str, arguments)]


def command(name, *arguments, ranks=None, prelude=None, status=0, **options):
    """Run a command to its end, and check its exit status."""
    return finished(words_of(name, *arguments, ranks=ranks, prelude=prelude), status, **options)


def finished(words, status=0, **options):
    """`status` may be FAILURE, where the launcher chooses it."""
    done = subprocess.run(
        words, capture_output=True, text=True, timeout=300, stdin=subprocess.DEVNULL, **options
    )
    is_expected = done.returncode != 0 if status is FAILURE else done.returncode == status
    assert is_expected, f"status {done.returncode}\n{done.stdout}{done.stderr}"
    return done


def wait_until(condition):
    deadline = time.monotonic() + 300
    while not condition():
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.02)


def at_generation(generation, statement, rank=0):
    """A prelude under which one rank runs `statement` when that generation is done."""
    return f"""
import os, resource, signal
from hpga.runs import checkpoints
from hpga.runs.loop import Evolution
from swkit.host.ranks import world

def next_generation(self, original=Evolution.next_generation):
    original(self)
    if (self.generation, world().rank) == ({generation}, {rank}):
        {statement}

Evolution.next_generation = next_generation
"""


def json_of(name, *arguments, **options):
    return json.loads(command(name, *arguments, "--json", **options).stdout)
