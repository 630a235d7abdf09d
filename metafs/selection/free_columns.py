"""Hides from a search the columns that are always in, or always out."""

from collections.abc import Callable

import numpy as np

from metafs.arrays import Array, Bools, Floats, Indices
from metafs.kernel.problem import Problem


class FreeColumns(Problem):
    """`whole` as a problem over its coordinates `free`, with those in `fixed` switched on."""

    def __init__(
        self,
        whole: Problem,
        fixed: Indices,
        free: Indices,
        sizes: tuple[int, int],
        ranking: Callable[[str], Indices],
    ) -> None:
        self.whole, self.fixed, self.free = whole, fixed, free
        self.n_dimensions = len(free)
        self.min_size, self.max_size = sizes
        self.ranking = ranking
        self.seen: set[int] = set()

    def expanded(self, masks: Bools) -> Bools:
        """Masks for the whole problem."""
        if len(self.free) == self.whole.n_dimensions:
            return masks
        result = np.zeros((len(masks), self.whole.n_dimensions), dtype=bool)
        result[:, self.fixed] = True
        result[:, self.free] = masks
        return result

    def evaluate(self, solutions: Array) -> Floats:
        self.seen.update(hash(row.tobytes()) for row in np.packbits(solutions, axis=1))
        return self.whole.evaluate(self.expanded(solutions))

    def combine(self, objectives: Floats) -> Floats:
        return self.whole.combine(objectives)

    def release(self) -> None:
        """Let go of the training rows: a result refers to its problem, and outlives the search."""
        del self.whole, self.seen
        self.ranking = None
