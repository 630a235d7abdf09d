"""The unit that hybrids are made of."""

from __future__ import annotations

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import TYPE_CHECKING, ClassVar, Literal

import numpy as np
from pydantic import NonNegativeInt

from metafs.arrays import Bools, Floats, Indices
from metafs.kernel.component import Component
from metafs.kernel.population import Population
from metafs.kernel.proposal import Proposal

if TYPE_CHECKING:
    from metafs.kernel.context import Context

Acceptance = Literal["greedy", "strict", "always"]


@dataclass(frozen=True, kw_only=True)
class Operator(Component, ABC):
    """Proposes candidates. It owns no loop, evaluator, generator or state: the context does."""

    kind = "operator"
    needs_masks: ClassVar[bool] = False  # refused on a continuous problem
    only_selects: ClassVar[bool] = False  # makes no new candidates, so cannot search alone
    only_judges: ClassVar[bool] = False  # does all in `survive`, so needs another's candidates

    accept: Acceptance = "greedy"
    elites: NonNegativeInt = 0

    @abstractmethod
    def propose(self, population: Population, context: Context) -> Proposal | Floats:
        """Candidates. A bare array is a `Move` of every row, or their `Masks` if it is boolean."""

    def accepts(self, costs: Floats, parent_costs: Floats, context: Context) -> Bools:
        """Which candidates replace their parents."""
        if self.accept == "strict":
            return costs < parent_costs
        return (costs <= parent_costs) | (self.accept == "always")

    def survive(
        self, population: Population, candidates: Population, rows: Indices, context: Context
    ) -> Population:
        """The next population: accepted candidates take their rows, then elites the worst."""
        taken = np.flatnonzero(self.accepts(candidates.costs, population.costs[rows], context))
        # Best last, so that it wins when several were proposed for one row.
        taken = taken[np.argsort(-candidates.costs[taken], kind="stable")]
        survivors = population.put(rows[taken], candidates[taken])
        if not self.elites:
            return survivors
        elites = population[population.ranked[: min(self.elites, len(population) - 1)]]
        return survivors.put(survivors.ranked[::-1][: len(elites)], elites)
