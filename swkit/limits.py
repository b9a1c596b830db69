"""The most that is accepted of files, of a grid and of the host. docs/limits.md lists them."""

from typing import Final

MAX_FILE_BYTES: Final = 16 * 2**20
"""Of a file that a person writes: settings, a machine, a program or a sheet."""
MAX_STORED_BYTES: Final = 4 * 2**30
"""Of a result, a history or a trace that is opened again."""
MAX_NESTING: Final = 16
"""Brackets inside brackets, or parts of a dotted key, in TOML."""
MAX_THREADS: Final = 4096
MAX_POINTS: Final = 10_000
"""Runs of a sweep, its repeats included."""
