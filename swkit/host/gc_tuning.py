"""Python's garbage collector, as the commands set it. A library must leave it alone."""

import atexit
import gc


def collect_less_often() -> None:
    """Imports and simulated cores make many objects and little garbage.

    Collecting seldom, and not at all on the way out, saves a third of a small run.
    """
    gc.set_threshold(100_000, 2, 2)
    atexit.register(gc.freeze)
