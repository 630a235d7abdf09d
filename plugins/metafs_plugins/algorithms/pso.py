"""Particle swarm optimisation (Kennedy and Eberhart 1995, 1997)."""

from dataclasses import dataclass

import numpy as np
from pydantic import NonNegativeFloat, PositiveFloat

from metafs import Acceptance, Context, Operator, Population
from metafs.arrays import Floats


@dataclass(frozen=True, kw_only=True)
class Swarm(Operator):
    """PSO: v = w v + c1 u (own best - x) + c2 u (swarm best - x), with w falling over the run.

    `max_velocity` is in units of the range: by default 6 on bits and 0.2 on real positions.
    """

    first_inertia: float = 0.9
    last_inertia: float = 0.4
    cognitive: NonNegativeFloat = 2.0
    social: NonNegativeFloat = 2.0
    max_velocity: PositiveFloat | None = None
    accept: Acceptance = "always"

    def propose(self, population: Population, context: Context) -> Floats:
        x, state, space = population.positions, context.state, context.space
        own_best = state.get("own_best", population)
        improved = np.flatnonzero(population.costs < own_best.costs)
        state["own_best"] = own_best = own_best.put(improved, population[improved])

        inertia = self.first_inertia + (self.last_inertia - self.first_inertia) * context.progress
        v = inertia * state.get("velocity", 0)
        v = v + self.cognitive * context.uniform(len(x)) * (own_best.positions - x)
        v += self.social * context.uniform(len(x)) * (context.best.positions - x)
        limit = (self.max_velocity or (6 if space.encoding.bitwise else 0.2)) * space.span
        state["velocity"] = v.clip(-limit, limit, out=v)
        targets: Floats = x + v
        return targets
