"""Running the installed commands as a user would."""

import json
import shutil
import subprocess
import sysconfig

import pytest


def program(name):
    return shutil.which(name, path=sysconfig.get_path("scripts")) or shutil.which(name)


def launcher(ranks):
    if not program("mpiexec"):
        pytest.skip("no mpiexec: install the `mpi` extra")
    return [program("mpiexec"), "-n", str(ranks)]


def command(name, *arguments, ranks=None, status=0, **options):
    """Run a command to its end, and check its exit status."""
    words = [*(launcher(ranks) if ranks else []), program(name), *map(str, arguments)]
    done = subprocess.run(
        words, capture_output=True, text=True, timeout=300, stdin=subprocess.DEVNULL, **options
    )
    assert done.returncode == status, done.stdout + done.stderr
    return done


def json_of(name, *arguments, **options):
    return json.loads(command(name, *arguments, "--json", **options).stdout)
