"""What `tuned` changes in the defaults, which are the paper's algorithm read literally.

experiments/tune_preset.py has the evidence.
"""

from typing import Final

from hpga.settings.model import Settings

TUNED: Final = {
    "encoding": "gray",
    "selection.weights": "window",
    "bits_per_gene": 24,
    "crossover.kind": "uniform",
    "crossover.rate": 1.0,
    "migration.every": 10,
    "mutation.when": "before",
    "mutation.per": "gene",
    # This changes no gene. It lets five times as many variables fit the LDM.
    "wire": "packed",
}
_FLIPS_PER_CHILD: Final = 2
_MAX_RATE: Final = 0.5


def with_tuned_rate(settings: Settings) -> Settings:
    """The settings with the mutation rate that gives a child two flips, but at most 0.5."""
    genes, mutation = settings.dim, settings.mutation
    units = {"individual": 1, "gene": genes, "bit": genes * settings.bits_per_gene}[mutation.per]
    rate = min(_MAX_RATE, _FLIPS_PER_CHILD / units)
    return settings.model_copy(update={"mutation": mutation.model_copy(update={"rate": rate})})
