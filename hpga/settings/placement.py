"""Which simulated core groups run which islands. The host's ranks play no part."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from swsim import Machine


@dataclass(frozen=True)
class Placement:
    """A home is `width` core groups in a row. The first runs islands, and the rest help it.

    Each home has consecutive islands, and runs them in turn if it has several.
    """

    islands: int
    core_groups: int
    width: int

    @property
    def homes(self) -> int:
        """The number of homes."""
        return self.core_groups // self.width

    @property
    def is_shared(self) -> bool:
        """Whether some islands must take turns on a home."""
        return self.homes < self.islands

    def home_of(self, islands: NDArray[np.int64]) -> NDArray[np.int64]:
        """The home of each of these islands, by number."""
        return islands * self.homes // self.islands

    def core_groups_of(self, islands: range) -> NDArray[np.int64]:
        """The core group that runs each of these islands: the first of its home."""
        return self.home_of(np.arange(islands.start, islands.stop)) * self.width

    def is_first(self, islands: range) -> NDArray[np.bool_]:
        """Which of these islands is the first of its home."""
        numbers = np.arange(islands.start, islands.stop)
        return np.not_equal(self.home_of(numbers), self.home_of(numbers - 1))

    def representatives(self, islands: range, machine: Machine) -> NDArray[np.int64]:
        """For each island, the lowest core group with the same routes to its helpers.

        A step costs the same there, so one timing serves all the islands that have the same.
        """
        chip = machine.network.core_groups_per_chip
        supernode = chip * machine.network.chips_per_supernode
        own = self.core_groups_of(islands)
        fits = [own % size + self.width <= size for size in (chip, supernode)]
        return np.select(fits, [0, own % chip], own % supernode)
