"""The most that swsim accepts. Each is far above real use, and docs/limits.md lists them."""

from typing import Final

MAX_EXTENDS: Final = 32
"""Machine files in one chain of `extends`."""
MAX_MESH_SIDE: Final = 64
MAX_CORE_GROUPS: Final = 2**18
"""That run one program."""
MAX_CYCLES: Final = 10**18
"""Of a declared cost, or a sum of them, so that it fits 64 bits."""
MAX_BENCH_TRANSFER_BYTES: Final = 2**20
MAX_BENCH_MESSAGE_BYTES: Final = 2**30
MAX_SOURCE_BYTES: Final = 2**24
"""Of one file of C or assembly, with all that it includes."""
MAX_INSTRUCTIONS: Final = 10**6
"""Of a linked program."""
MAX_MACRO_DEPTH: Final = 64
"""Of `.macro` and `.rept` in assembly."""
MAX_COMPILE_SECONDS: Final = 300
"""That clang may take for one file."""
