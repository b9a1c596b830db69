"""Print the host's microseconds for a DMA command: 64 CPEs each get a chunk and put it back.

    python experiments/dma_loop.py python 2048

The Python form uses only names of the first release, so that `benchmark.py dma` can run it there.
"""

import argparse
import time
from pathlib import Path
from typing import Any

import numpy as np

import swsim

CPES = 64
SOURCE = Path(__file__).parent / "c" / "transfers.c"


def in_python(chunk_bytes: int, turns: int) -> None:
    memory = np.ones((CPES, chunk_bytes), np.uint8)

    async def kernel(cpe: Any) -> None:
        chunk = cpe.ldm.alloc(chunk_bytes, np.uint8)
        for _ in range(turns):
            await cpe.dma_get(memory[cpe.id], chunk)
            await cpe.dma_put(chunk, memory[cpe.id])

    swsim.run(kernel)


def in_c(chunk_bytes: int, turns: int) -> None:
    swsim.run(swsim.CProgram(SOURCE, SOURCE, arguments=[chunk_bytes, turns]))


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("language", choices=["python", "c"])
    parser.add_argument("chunk_bytes", type=int)
    options = parser.parse_args()
    run, turns = (in_c, 2000) if options.language == "c" else (in_python, 100)
    run(options.chunk_bytes, 1)  # Imports, and any compiling.
    began = time.perf_counter()
    run(options.chunk_bytes, turns)
    print((time.perf_counter() - began) / (2 * CPES * turns) * 1e6)


if __name__ == "__main__":
    main()
