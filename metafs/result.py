"""What a search found."""

from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any

import numpy as np
from deap.tools import Logbook

from metafs.arrays import Array, Floats
from metafs.kernel.ledger import Event
from metafs.kernel.population import Population
from metafs.kernel.problem import Problem

if TYPE_CHECKING:
    from pandas import DataFrame


@dataclass(frozen=True, eq=False)
class Result:
    """`x` is the best solution ever evaluated, and `cost` what it scored."""

    x: Array
    cost: float
    objectives: Floats
    feasible: bool
    n_evaluations: int
    stopped_by: str
    history: Logbook = field(repr=False)
    events: list[Event] = field(repr=False)
    population: Population = field(repr=False)
    best: Population = field(repr=False)

    @property
    def front(self) -> Population:
        """The last members and the best one, less those that another dominates.

        In order of the first objective. Masks with a single cost are set against their size.
        """
        members = self.best.join(replace(self.population, space=self.best.space))
        members = replace(members, objectives=trade_offs(members))
        criteria, rows = np.unique(members.objectives, axis=0, return_index=True)
        dominated = [(criteria <= point).all(axis=1).sum() > 1 for point in criteria]
        return members[rows[np.logical_not(dominated)]]

    def contributions(self) -> "DataFrame":
        """Per step: evaluations, candidates that beat their parents, and the best cost's fall."""
        return contributions(self.history)


def trade_offs(members: Population) -> Floats:
    """The objectives; for masks with a single cost, that cost and the number of ones.

    An infeasible member, or one without a cost, has its penalty in every column, so that being
    small cannot keep it on a front.
    """
    values, costs = members.objectives, members.costs[:, None]
    if values.shape[1] == 1 and members.space.binary:
        values = np.column_stack([costs, [*map(np.count_nonzero, members.solutions)]])
    return np.where(costs < Problem.INFEASIBLE, values, costs)


def contributions(history: list[dict[str, Any]]) -> "DataFrame":
    import pandas as pd

    by_step = pd.DataFrame(list(history)).groupby("step", sort=False)
    return by_step[["spent", "improvements", "gain"]].sum().rename(columns={"spent": "evaluations"})
