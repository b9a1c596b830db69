"""No program may crash the host's process, or keep its memory. Each test has its own process."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

pytestmark = pytest.mark.thorough

TESTS = Path(__file__).parents[2]
MEGABYTE = 2**20

MEASURING = """
import gc, json, sys
from pathlib import Path
import psutil, swsim
from c_helpers import ONE_CPE, assembly_program

gc.disable()

def used():
    memory = psutil.Process().memory_info()
    return memory.rss, memory.vms

def run(text, **options):
    program = assembly_program(Path(sys.argv[1]), ".globl kernel; kernel: " + text)
    return swsim.run(program, **options)

def fill_4_mb(ending):
    try:
        run(f"ldi $1, big; mov 1024, $2; 1: stl $2, 0($1); ldi $1, 4096($1); subl $2, 1, $2;"
            f"bgt $2, 1b; {ending}; .data; big: .skip 1 << 22", set=ONE_CPE)
    except swsim.ProgramFault:
        pass

for ending in ("ret", "getr $1", "stl $1, 0") * 2:
    fill_4_mb(ending)
gc.collect()
before, during = used(), []
run("ret; .data; .skip 1 << 32", observer=lambda event: during or during.append(used()))
for ending in ("ret", "ret", "getr $1", "stl $1, 0") * 50:
    fill_4_mb(ending)
uncollected = used()
gc.collect()
print(json.dumps([before, during[0], uncollected, used()]))
"""


def last_line_of(*arguments):
    path = os.pathsep.join([str(TESTS), str(TESTS.parent)])
    done = subprocess.run(
        [sys.executable, *map(str, arguments)],
        capture_output=True,
        text=True,
        env=os.environ | {"PYTHONPATH": path},
    )
    assert done.returncode == 0, f"after {done.stdout[-20:]!r}: {done.stderr}"
    return json.loads(done.stdout.splitlines()[-1])


def test_random_instructions_end_in_a_fault_of_the_program_at_worst():
    endings = last_line_of(TESTS / "hostile_programs.py", 0, 240)
    assert {"finished", "BadAccess", "BadDma", "Deadlock", "OverBudget"} <= endings.keys()
    assert endings.get("CompileError", 0) < 24  # The rest really ran.


def test_memory_follows_the_data_and_is_given_back(tmp_path):
    before, during, uncollected, after = last_line_of("-c", MEASURING, tmp_path)
    assert during[0] - before[0] < 20 * MEGABYTE  # With 4 GB of variables that it leaves alone.
    assert uncollected[0] - before[0] < 200 * MEGABYTE  # The 200 runs wrote 800 MB.
    assert after[1] - before[1] < 1024 * MEGABYTE  # Each reserved more than 16 GB.
