"""A run that cannot fit in memory is refused, and one that is let through fits."""

import re
import sys

import psutil
import pytest

import hpga
from commands import command
from helpers import FOUR_CPES
from swsim import InputError
from swsim.studies import runner


@pytest.mark.parametrize("settings", [{"islands": 10**7}, {"islands": 10**6, "engine": "packet"}])
def test_a_run_too_large_is_refused_before_any_work(settings, tmp_path, monkeypatch):
    memory = psutil.virtual_memory()._replace(available=16 * 10**9)  # A large node would run it.
    monkeypatch.setattr(psutil, "virtual_memory", lambda: memory)
    with pytest.raises(InputError, match=r"need about [\d,.]+ GB of memory"):
        hpga.run(**settings, out=tmp_path / "out")
    assert not (tmp_path / "out").exists()


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces `ulimit -v`")
@pytest.mark.parametrize("algorithm", ["cellular", "master-slave"])
def test_a_run_fits_in_the_address_space_that_its_refusal_asked_for(algorithm, tmp_path):
    def run(spare_bytes, status):
        # The pool of OpenBLAS, which is idle here, reserves space for every CPU.
        prelude = f"""
import os
os.environ["OPENBLAS_NUM_THREADS"] = "1"
import hpga.api.checked_run, psutil, resource
limit = psutil.Process().memory_info().vms + {spare_bytes}
resource.setrlimit(resource.RLIMIT_AS, (limit, limit))
"""
        arguments = "--islands", 4000, "--generations", 1, "--threads", 2, "--save-population"
        arguments += "--algorithm", algorithm
        return command("hpga", "run", *arguments, "--out", tmp_path, prelude=prelude, status=status)

    refusal = run(500 * 10**6, status=2).stderr
    needed, free = map(int, re.findall(r"(\d+) MB", refusal))
    run((500 + needed - free + 5) * 10**6, status=0)


def test_a_sweep_prices_only_as_many_points_at_once_as_fit(monkeypatch):
    sizes, run_batch = [], runner._run_batch

    def counting(workload, batch, threads):
        sizes.append(len(batch))
        return run_batch(workload, batch, threads)

    monkeypatch.setattr(runner, "_run_batch", counting)
    study = {"machine": FOUR_CPES, "dim": 2, "islands": 2000, "generations": 1, "threads": 1}
    study["vary"] = {"machine.network.latency_ns": [100, 200, 300, 400, 500, 600]}
    roomy = hpga.sweep(**study)
    # The libraries and one point take 355 MB, and each further point 4.7 MB.
    monkeypatch.setattr(runner, "memory_share_bytes", lambda ranks: 367_000_000)
    tight = hpga.sweep(**study)
    assert sizes[0] == sum(sizes[1:]) == 6
    assert 1 < max(sizes[1:]) < 6
    assert [point.value for point in tight.points] == [point.value for point in roomy.points]
