"""The Jaya algorithm (Rao 2016)."""

from dataclasses import dataclass

import numpy as np

from metafs import Context, Operator, Population
from metafs.arrays import Floats


@dataclass(frozen=True, kw_only=True)
class Jaya(Operator):
    """Jaya: x + u (best - |x|) - u (worst - |x|)."""

    def propose(self, population: Population, context: Context) -> Floats:
        x, n = population.positions, len(population)
        best, worst = x[population.ranked[[0, -1]]]
        size = np.abs(x)
        targets: Floats = (
            x + context.uniform(n) * (best - size) - context.uniform(n) * (worst - size)
        )
        return targets
