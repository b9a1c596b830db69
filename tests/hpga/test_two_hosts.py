"""A run across two hosts: network namespaces, joined by a veth pair, that talk over TCP."""

import json
import os
import shutil
import subprocess
from contextlib import ExitStack

import pytest

import hpga
from commands import finished, flags, launcher, wait_until, words_of
from helpers import FOUR_CPES

# Each namespace has this one link and no route, so these addresses lead nowhere else.
HOSTS = {"192.0.2.1": f"swsim-{os.getpid()}-a", "192.0.2.2": f"swsim-{os.getpid()}-b"}
FIRST, SECOND = HOSTS.values()
LINK = "wire0"
ONLY_TCP = {"UCX_TLS": "tcp,self", "UCX_NET_DEVICES": LINK, "FI_PROVIDER": "tcp"}


def ip(*words):
    return subprocess.run(["ip", *words], capture_output=True, text=True, check=True).stdout


def link_of(namespace):
    return json.loads(ip("-n", namespace, "-json", "-stats", "link", "show", LINK))[0]


@pytest.fixture
def mpiexec(tmp_path):
    """The words that start one rank on each host."""
    start = launcher(2)
    if "HYDRA" not in finished([start[0], "--version"]).stdout:
        pytest.skip("needs MPICH's mpiexec: install the `mpi` extra")
    if not shutil.which("ip"):
        pytest.skip("making network namespaces needs Linux and `ip`, from iproute2")
    with ExitStack() as cleanup:
        try:
            for name in HOSTS.values():
                ip("netns", "add", name)
                cleanup.callback(ip, "netns", "delete", name)
            ip("-n", FIRST, "link", "add", LINK, "type", "veth", "peer", LINK, "netns", SECOND)
        except subprocess.CalledProcessError as error:
            pytest.skip(f"cannot make network namespaces (it takes root): {error.stderr.strip()}")
        for address, name in HOSTS.items():
            ip("-n", name, "address", "add", f"{address}/24", "dev", LINK)
            for device in (LINK, "lo"):
                ip("-n", name, "link", "set", device, "up")
        wait_until(lambda: all(link_of(name)["operstate"] == "UP" for name in HOSTS.values()))
        shell = tmp_path / "rsh"
        cases = " ".join(f"{address}) host={name};;" for address, name in HOSTS.items())
        shell.write_text(
            f'#!/bin/sh\ncase $1 in {cases} esac\nshift\nexec ip netns exec $host sh -c "$*"\n'
        )
        shell.chmod(0o755)
        remote = "-launcher", "rsh", "-launcher-exec", shell, "-hosts", ",".join(HOSTS)
        yield ["ip", "netns", "exec", FIRST, *start, *remote, "-iface", LINK]


@pytest.mark.thorough
def test_two_hosts_give_the_same_result_and_send_only_crossing_migrants(mpiexec, tmp_path):
    def bytes_sent(topology):
        settings = {"islands": islands, "generations": generations, "migration.topology": topology}
        settings["machine"] = FOUR_CPES
        words = words_of("hpga", "run", *flags(settings), "--out", tmp_path / topology)
        before = link_of(FIRST)["stats64"]["tx"]["bytes"]
        finished([*mpiexec, *words], env=os.environ | ONLY_TCP)
        assert hpga.load(tmp_path / topology) == hpga.run(set=settings)
        return link_of(FIRST)["stats64"]["tx"]["bytes"] - before

    islands, generations, migrant_bytes = 16, 300, 4 * 100 + 8
    isolated, ring = bytes_sent("isolated") / generations, bytes_sent("ring") / generations
    # Without migrants, a few numbers for each of the host's islands, and the start-up.
    assert isolated < 128 * islands / 2
    # Of its eight migrants, one leaves it. TCP and MPI add their headers.
    assert migrant_bytes < ring - isolated < 2 * migrant_bytes
