"""Standard input, for a program that is run more than once."""

import io
import sys
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def empty_input() -> Iterator[None]:
    """Otherwise the first run would take all of it."""
    original, sys.stdin = sys.stdin, io.StringIO()
    try:
        yield
    finally:
        sys.stdin = original
