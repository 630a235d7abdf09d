"""What a search minimises."""

from abc import ABC, abstractmethod
from collections.abc import Callable

import numpy as np

from metafs.arrays import Array, Floats, Indices
from metafs.errors import InputError


class Problem(ABC):
    """Scores a batch of solutions, deterministically. Lower is better.

    Solutions are boolean masks, unless `bounds` is set: then they are real vectors.
    """

    # A solution that breaks a constraint costs this, times one plus its violation.
    INFEASIBLE = 1e100

    n_dimensions: int
    bounds: tuple[Floats, Floats] | None = None
    # No mask with fewer or more ones than these reaches `evaluate`.
    min_size: int = 0
    max_size: int | None = None
    # Given a filter's name, the coordinates from most to least promising; may leave some out.
    ranking: Callable[[str], Indices] | None = None

    @abstractmethod
    def evaluate(self, solutions: Array) -> Floats:
        """For (m, d) solutions: (m,) costs, or (m, k) values of k objectives."""

    def combine(self, objectives: Floats) -> Floats:
        """The (m,) costs that stand for (m, k) objectives wherever one number is needed."""
        costs: Floats = objectives.sum(axis=1)
        return costs

    def size_limits(self) -> tuple[int, int]:
        """The fewest and the most ones that a mask may have."""
        d = self.n_dimensions
        fewest, most = max(self.min_size, 0), d if self.max_size is None else min(self.max_size, d)
        if fewest % 1 or most % 1 or most < max(fewest, 1):
            raise InputError(
                f"No mask of {d} bits fits min_size={self.min_size} and max_size={self.max_size}: "
                "give whole numbers in that order, with max_size at least 1."
            )
        return int(fewest), int(most)

    def measure(
        self, solutions: Array, evaluate: Callable[[Array], Floats] | None = None
    ) -> tuple[Floats, Floats]:
        """(m, k) objectives and (m,) costs, checked. NaN counts as the worst."""
        # A copy, so that nothing done to it can change what is stored.
        values = np.array((evaluate or self.evaluate)(solutions.copy()), dtype=np.float64)
        if values.ndim not in (1, 2) or len(values) != len(solutions) or not values.size:
            raise InputError(
                f"The problem returned shape {values.shape} for {len(solutions)} solutions. "
                "It gets an (m, d) array and must return one cost, or one row, for each."
            )
        objectives = values.reshape(len(solutions), -1)
        costs = objectives[:, 0] if objectives.shape[1] == 1 else self.combine(objectives)
        return np.fmin(objectives, np.inf), np.fmin(costs, np.inf)
