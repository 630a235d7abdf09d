"""The island model."""

from dataclasses import dataclass

import numpy as np
from pydantic import NonNegativeInt, PositiveInt

from metafs import Context, InputError, Population, Strategy
from metafs.arrays import Indices


@dataclass(frozen=True, kw_only=True)
class Islands(Strategy):
    """Splits the population among its steps, `copies` islands each, which share the budget evenly.

    Every `interval` evaluations, each island's best `migrants` replace the next one's worst.
    """

    copies: PositiveInt = 1
    interval: PositiveInt = 100
    migrants: NonNegativeInt = 1

    def advance(self, population: Population, context: Context) -> Population:
        state, n = context.state, len(context.steps) * self.copies
        if len(population) < 2 * n:
            raise InputError(
                f"{n} islands need a population of at least {2 * n}; got {len(population)}."
            )
        if not state:
            state["islands"] = [context.spawn(index // self.copies) for index in range(n)]
            state["spent"], state["migrated"] = np.zeros(n, int), context.evaluations
            state["members"] = {}
        homes = np.array_split(np.arange(len(population)), n)
        if self.migrants and context.evaluations - state["migrated"] >= self.interval:
            context.announce("migration")
            state["migrated"] = context.evaluations
            population = self.migrate(population, homes)
        turn, before = state["spent"].argmin(), context.evaluations
        members = population[homes[turn]]
        # Back in the encoding that the island left them in, so that it finds its own positions.
        last = state["members"].get(turn, members)
        members = last.space.adopt(members, last.positions, context.rng)
        members = state["members"][turn] = state["islands"][turn](members, context.window)
        state["spent"][turn] += max(context.evaluations - before, 1)
        return population.put(homes[turn], population.space.adopt(members, None, context.rng))

    def migrate(self, population: Population, homes: list[Indices]) -> Population:
        count = min(self.migrants, len(homes[-1]) - 1)
        ranked = [rows[population[rows].ranked] for rows in homes]
        leaving = np.concatenate([rows[:count] for rows in ranked])
        replaced = np.concatenate([rows[-count:] for rows in [*ranked[1:], ranked[0]]])
        return population.put(replaced, population[leaving])
