"""Starting over when a search has stalled."""

from dataclasses import dataclass

import numpy as np
from pydantic import NonNegativeInt, PositiveInt

from metafs import Context, Jump, Population, Strategy


@dataclass(frozen=True, kw_only=True)
class Restart(Strategy):
    """Cycles its steps, and starts them afresh after `patience` evaluations without progress.

    All but the best `keep` members are drawn anew, and schedules run over the budget that is left.
    """

    patience: PositiveInt = 200
    keep: NonNegativeInt = 0

    def advance(self, population: Population, context: Context) -> Population:
        state = context.state
        if not state:
            self.begin(context, context.window[0])
        elif state["stalled"] >= self.patience:
            context.announce("restart")
            self.begin(context, context.evaluations)
            population = context.adopt(population)
            rows = population.ranked[min(self.keep, len(population) - 1) :]
            fresh, rows = context.decode(Jump(context.sample(len(rows)), rows), population)
            return context.settle(population, fresh, rows, lambda old, new, at, _: old.put(at, new))
        before = context.evaluations
        for step in state["steps"]:
            population = step(population, (state["began"], context.window[1]))
        # Only its steps' own evaluations count: else it could restart before they had a turn.
        state["stalled"] += context.evaluations - before
        if population.costs.min() < state["best"]:
            state.update(best=population.costs.min(), stalled=0)
        return population

    def begin(self, context: Context, began: int) -> None:
        steps = [context.spawn(index) for index in range(len(context.steps))]
        context.state.update(steps=steps, began=began, best=np.inf, stalled=0)
