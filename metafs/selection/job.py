"""One request for a panel: the rows, the recipe's parts and the limits."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from metafs.arrays import Array, Bools, Indices
from metafs.folds import Split, make_folds
from metafs.kernel.ledger import Callback
from metafs.kernel.problem import Problem
from metafs.recipes.recipe import Recipe
from metafs.result import Result
from metafs.search import minimize
from metafs.selection.filter import Filter
from metafs.selection.free_columns import FreeColumns
from metafs.selection.objective import Objective
from metafs.selection.panel_model import PanelModel, is_spec
from metafs.selection.training import Training
from metafs.specs import build

_SCORERS_OF_CLASS_ONE = ("f1", "precision", "recall", "jaccard", "average_precision")


@dataclass(frozen=True)
class Found:
    """One search. Its masks are over the columns `pool`; its panel also holds those in `fixed`."""

    job: "Job"
    fixed: Indices
    pool: Indices
    result: Result
    n_distinct_evaluations: int

    @property
    def columns(self) -> Indices:
        return self.panel(self.result.x)

    def score(self, columns: Indices) -> float:
        """What this search's objective makes of a panel. Optimistic."""
        return self.job.objective.score(self.job, self.job.mask(columns))

    def panel(self, mask: Bools) -> Indices:
        return np.concatenate([self.fixed, self.pool[mask]])


@dataclass(frozen=True, eq=False)
class Job:
    """What objectives and sizers work from. Columns are numbered as in the user's table.

    `min_size` and `max_size` count the `required` columns. `model` is the unfitted final model.
    A `pool` of columns, best first, takes the place of the prefilter's.
    """

    training: Training
    classes: Array | None
    recipe: Recipe
    model: PanelModel
    prefilter: Filter | None
    objective: Objective
    scoring: Any
    cv: int | list[Split]
    required: Indices
    min_size: int
    max_size: int
    callbacks: Sequence[Callback] = ()
    pool: Indices | None = None

    @cached_property
    def folds(self) -> list[Split]:
        if isinstance(self.cv, list):
            return self.cv
        rows = self.training
        # Copies are in the groups already, so a stand-in for the table saves reading it again.
        distinct = np.arange(len(rows.y))[:, None]
        return make_folds(
            self.cv, distinct, rows.y, groups=rows.groups, task=rows.task, seed=rows.seed
        )

    @cached_property
    def columns(self) -> Indices:
        """The required columns, then those that the prefilter lets through, best first."""
        n_columns = self.training.X.shape[1]
        if self.pool is not None:
            pool = self.pool
        elif self.prefilter is None:
            pool = np.arange(n_columns)
        else:
            pool = self.prefilter.select(self.training)
            # A pool no larger than the panel would leave the search nothing to choose.
            if len(pool) < (enough := min(2 * self.min_size, n_columns)):
                pool = self.prefilter.select(self.training, enough)
        return np.concatenate([self.required, pool[~np.isin(pool, self.required)]])

    @cached_property
    def scaled(self) -> Training:
        """The training rows of `columns`, through the recipe's scaler."""
        return self.model.scale(self.training.with_table(self.training.X[:, self.columns]))[1]

    @cached_property
    def problem(self) -> Problem:
        """The objective, over masks of `columns`."""
        return self.objective.problem(self)

    @property
    def is_ranked(self) -> bool:
        """Whether the order of `columns` says anything of their worth."""
        return self.pool is not None or self.prefilter is not None

    @cached_property
    def target(self) -> Array:
        """y for estimators and scorers: the user's labels wherever they could matter."""
        if self.classes is None:
            return self.training.y
        names_one = self.scoring in _SCORERS_OF_CLASS_ONE and 1 in self.classes.tolist()
        if is_spec(self.model.model) and not callable(self.scoring) and not names_one:
            return self.training.y
        return np.asarray(self.classes[self.training.y])

    @property
    def metric(self) -> str:
        """The name of `scoring`."""
        if self.scoring is None:
            return "r2" if self.classes is None else "accuracy"
        return self.scoring if isinstance(self.scoring, str) else "score"

    def on_rows(self, rows: Indices) -> Self:
        """The same job for some of the rows: its pool and scaler learn from those alone."""
        training, classes = recoded(self.training.rows(rows), self.classes)
        cv = max(len(self.cv), 2) if isinstance(self.cv, list) else self.cv
        return replace(self, training=training, classes=classes, cv=cv)

    def mask(self, columns: Indices) -> Bools:
        """A panel as a mask for `problem`."""
        return np.isin(self.columns, columns)

    def search(
        self, *, max_evaluations: int | None = None, initial: Sequence[Indices] = ()
    ) -> Found:
        """Run the recipe's search. The panels in `initial` join its first population."""
        fixed, free = np.split(np.arange(len(self.columns)), [len(self.required)])
        fewest, most = self.min_size, self.max_size
        fewest, most = (min(limit - len(fixed), len(free)) for limit in (fewest, most))
        if most == 0:
            fixed, free, fewest, most = fixed[:0], fixed, len(fixed), len(fixed)
        if fewest == len(free):
            max_evaluations = 1
        pool = self.columns[free]

        def ranking(name: str) -> Indices:
            rows = self.training.with_table(self.training.X[:, pool])
            return np.asarray(build(name, "filter").select(rows, len(pool)))

        problem = FreeColumns(self.problem, fixed, free, (fewest, most), ranking)
        result = minimize(
            problem,
            self.recipe,
            max_evaluations=max_evaluations,
            random_state=self.training.seed,
            callbacks=self.callbacks,
            initial=[np.isin(pool, panel) for panel in initial] or None,
        )
        n_distinct = len(problem.seen)
        problem.release()
        return Found(self, self.columns[fixed], pool, result, n_distinct)


def recoded(training: Training, classes: Array | None) -> tuple[Training, Array | None]:
    """With codes for just the classes that these rows have."""
    if classes is None:
        return training, None
    present, codes = np.unique(training.y, return_inverse=True)
    return replace(training, y=codes), classes[present]
