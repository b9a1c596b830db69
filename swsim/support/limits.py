"""The most that swsim accepts. Each is far above real use, and docs/limits.md lists them."""

from typing import Final

MOST_FILE_BYTES: Final = 16 * 2**20
"""Of a file that a person writes: settings, a machine, a program or a sheet."""
MOST_STORED_BYTES: Final = 4 * 2**30
"""Of a result, a history or a trace that is opened again."""
MOST_NESTING: Final = 16
"""Brackets inside brackets, or parts of a dotted key, in TOML."""
MOST_EXTENDS: Final = 32
"""Machine files in one chain of `extends`."""
MOST_MESH_SIDE: Final = 64
MOST_POINTS: Final = 10_000
"""Runs of a sweep, its repeats included."""
MOST_THREADS: Final = 4096
MOST_CORE_GROUPS: Final = 2**18
"""That run one program."""
MOST_CYCLES: Final = 10**18
"""Of a declared cost, or a sum of them, so that it fits 64 bits."""
MOST_BENCH_TRANSFER_BYTES: Final = 2**20
MOST_BENCH_MESSAGE_BYTES: Final = 2**30
