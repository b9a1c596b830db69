"""Which simulated core group runs which islands. The host's ranks play no part."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True)
class Placement:
    """Each core group has consecutive islands, and runs them in turn if it has several."""

    islands: int
    core_groups: int

    @property
    def is_shared(self) -> bool:
        return self.core_groups < self.islands

    def core_group_of(self, islands: NDArray[np.int64]) -> NDArray[np.int64]:
        return islands * self.core_groups // self.islands

    def is_first(self, islands: range) -> NDArray[np.bool_]:
        """Which of these islands is the first of its core group."""
        numbers = np.arange(islands.start, islands.stop)
        return np.not_equal(self.core_group_of(numbers), self.core_group_of(numbers - 1))
