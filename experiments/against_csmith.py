"""Compare swsim with gcc on csmith's random programs. It needs both, and csmith's headers.

python experiments/against_csmith.py --seeds 200
"""

import argparse
import contextlib
import io
import subprocess
import tempfile
from collections import Counter
from pathlib import Path

import swsim

HEADERS = "/usr/include/csmith"


def verdict(seed: int) -> str:
    """Each seed has its own level of optimisation."""
    subprocess.run(["csmith", "--seed", str(seed), "--no-argc", "-o", "p.c"], check=True)
    subprocess.run(["gcc", "-w", f"-I{HEADERS}", "p.c", "-o", "native"], check=True)
    try:
        expected = subprocess.run(["./native"], capture_output=True, text=True, timeout=0.5).stdout
    except subprocess.TimeoutExpired:
        return "too long for gcc"
    build = ["swsim", "cc", "-host", f"-O{seed % 4}", f"-I{HEADERS}", "p.c", "-o", "simulated"]
    if subprocess.run(build).returncode:
        return "NOT COMPILED"
    with contextlib.redirect_stdout(io.StringIO()) as output:
        try:
            swsim.run(Path("simulated"))
        except swsim.ProgramFault as fault:
            return f"FAULT: {fault}"
    return "equal" if output.getvalue() == expected else "DIFFERENT"


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=100)
    verdicts: Counter[str] = Counter()
    seeds = range(1, parser.parse_args().seeds + 1)
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        for seed in seeds:
            verdicts[said := verdict(seed)] += 1
            print(seed, said, flush=True)
    print(dict(verdicts))
