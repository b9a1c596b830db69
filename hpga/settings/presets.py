"""What each preset changes in the defaults, which are the paper's algorithm read literally."""

from typing import Any, Final

# Chosen by experiments/tune_preset.py.
_TUNED_FLIPS_PER_CHILD: Final = 2.0


def tuned(dim: int) -> dict[str, Any]:
    return {
        "encoding": "gray",
        "selection.weights": "window",
        "bits_per_gene": 24,
        "crossover.kind": "uniform",
        "crossover.rate": 1.0,
        "migration.every": 10,
        "mutation.when": "before",
        "mutation.per": "gene",
        "mutation.rate": min(0.5, _TUNED_FLIPS_PER_CHILD / dim),
    }
