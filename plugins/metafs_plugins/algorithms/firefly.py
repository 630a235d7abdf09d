"""The firefly algorithm (Yang 2009)."""

from dataclasses import dataclass

import numpy as np
from pydantic import NonNegativeFloat

from metafs import Acceptance, Context, Move, Operator, Population


@dataclass(frozen=True, kw_only=True)
class Attraction(Operator):
    """Firefly: a noisy step toward each brighter member in turn, the dimmest of them first."""

    alpha: NonNegativeFloat = 0.5
    decay: NonNegativeFloat = 0.97
    min_attraction: NonNegativeFloat = 0.2
    max_attraction: NonNegativeFloat = 1.0
    absorption: NonNegativeFloat = 1.0
    accept: Acceptance = "always"

    def propose(self, population: Population, context: Context) -> Move:
        generation = context.state["generation"] = context.state.get("generation", -1) + 1
        span, rows = context.space.span, population.ranked
        noise = self.alpha * self.decay**generation * span
        unit = np.where(span > 0, span, 1)
        old, costs = population.positions[rows], population.costs[rows]
        first_dimmer = costs.searchsorted(costs, side="right")
        x = old.copy()
        for j in reversed(range(len(x))):
            dimmer = x[first_dimmer[j] :]
            gap = old[j] - dimmer
            # The mean, not Yang's sum, under which attraction vanishes in many dimensions.
            d2 = np.square(gap / unit).mean(axis=1, keepdims=True)
            fading = (self.max_attraction - self.min_attraction) * np.exp(-self.absorption * d2)
            dimmer += (self.min_attraction + fading) * gap
            dimmer += noise * (context.uniform(len(dimmer)) - 0.5)
        x[: first_dimmer[0]] += noise * (context.uniform(first_dimmer[0]) - 0.5)
        return Move(x, rows)
