"""What each preset changes in the defaults, which are the paper's algorithm read literally."""

from typing import Any, Final

# Chosen by experiments/tune_preset.py.
_TUNED_FLIPS_PER_CHILD: Final = 1.0


def tuned(dim: int) -> dict[str, Any]:
    return {
        "encoding": "gray",
        "selection.weights": "window",
        "mutation.when": "before",
        "mutation.per": "gene",
        "mutation.rate": min(0.5, _TUNED_FLIPS_PER_CHILD / dim),
    }
