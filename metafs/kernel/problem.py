"""What a search minimises."""

from abc import ABC, abstractmethod
from collections.abc import Callable

from metafs.arrays import Array, Floats, Indices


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
        return objectives.sum(axis=1)
