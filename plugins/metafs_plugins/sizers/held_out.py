"""Picks the size on held-out rows, and lets resamples vote on what the search starts from."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from typing import Any

import numpy as np
import pandas as pd
from pydantic import NonNegativeFloat, PositiveInt
from threadpoolctl import ThreadpoolController

from metafs import Choice, Job, Sizer, Verdict, judge, on_threads, try_panel
from metafs.arrays import Floats, Indices
from metafs.specs import as_table, build

_LADDER = (1, 2, 3, 5, 8, 13, 20, 35, 60, 100, 170, 300, 550, 1000)
_ENOUGH_HELD_OUT = 400
_MOST_TRAINING_ROWS = 2000
_LOSS_WORTH_A_SECOND_TRY = 0.15
_FOLDS_IN_A_HEAT = 2
_FULL_BUDGET_SIZE = 64
_SMALL_PANEL = 20


@dataclass(frozen=True, kw_only=True)
class HeldOut(Sizer):
    """Ranks the features in each fold, and tries the final model on a ladder of sizes.

    The size with the least held-out loss wins, after adding `price` for each doubling past 20
    features and `share_price` times the share of all features. The search then picks the panel
    from the `breadth` times as many features that the rankings like best.

    If much of the loss is left, the recipe's prefilter and objective are swapped as `second_try`
    says, and the better pair is kept. `ranking` stands in where there is no prefilter.
    """

    price: NonNegativeFloat = 0.012
    share_price: NonNegativeFloat = 0.04
    breadth: PositiveInt = 3
    ranking: str = "ridge-elimination"
    second_try: dict[str, str] = field(default_factory=dict)

    def choose(self, job: Job) -> Choice:
        # Small matrices gain nothing from BLAS threads, whose number would change the rounding.
        with _thread_pools().limit(limits=1, user_api="blas"):
            route = self._best_route(job)
            size = min(route.sizes, key=self._merits(route).__getitem__)
            consensus = route.consensus()
            if job.prefilter is None:
                pool = np.append(consensus, np.setdiff1d(job.columns, consensus))
            else:
                pool = consensus[: self.breadth * size]
            budget = job.recipe.max_evaluations * min(_FULL_BUDGET_SIZE / size, 1)
            found = replace(route.job, pool=pool, min_size=size, max_size=size).search(
                max_evaluations=max(int(budget), 1),
                initial=[ranking[:size] for ranking in (consensus, *route.rankings())],
            )
        chosen = found.columns
        votes = [np.isin(chosen, ranking[:size]) for ranking in route.fold_rankings()]
        return Choice(
            chosen,
            [found],
            frequency=np.mean(votes, axis=0) if votes else None,
            size_curve=route.table() if job.min_size < job.max_size and route.folds else None,
            calibration=route.curve[size].calibration if route.folds else None,
        )

    def _best_route(self, job: Job) -> "_Route":
        selection = job.recipe.selection
        name = self.ranking if job.prefilter is None else as_table(selection.prefilter)["use"]
        first = _Route(replace(job, prefilter=job.prefilter or build(name, "filter")))
        if name not in self.second_try or not first.folds:
            return first
        if min(verdict.loss for verdict in first.curve.values()) < _LOSS_WORTH_A_SECOND_TRY:
            return first
        objective = self.second_try.get(as_table(selection.objective)["use"])
        second = _Route(
            replace(
                job,
                prefilter=build(self.second_try[name], "filter"),
                objective=build(objective, "objective") if objective else job.objective,
            )
        )
        for n_folds in (_FOLDS_IN_A_HEAT, None):
            old, new = (min(self._merits(route, n_folds).values()) for route in (first, second))
            if new > old - (0 if n_folds else first.noise):
                return first
        return second

    def _merits(self, route: "_Route", n_folds: int | None = None) -> dict[int, float]:
        """Each size's loss, evened out with its neighbours', plus its price."""
        if not route.folds:
            return {size: abs(size - len(route.job.training.y)) for size in route.sizes}
        verdicts = route.verdicts(n_folds) if n_folds else route.curve
        losses = np.array([verdict.loss for verdict in verdicts.values()])
        evened = np.convolve(np.pad(losses, 1, "edge"), [0.25, 0.5, 0.25], "valid")
        # A dip that is too deep to be luck stands.
        losses = np.minimum(evened, losses + route.noise)
        sizes = np.array(route.sizes)
        losses += self.price * np.log2(1 + sizes / _SMALL_PANEL)
        losses += self.share_price * sizes / route.job.training.X.shape[1]
        return dict(zip(verdicts, losses, strict=True))


class _Route:
    """One prefilter's rankings in each fold, and what they are worth on the held-out rows."""

    def __init__(self, job: Job) -> None:
        self.job = job
        y = job.training.y
        self.folds = [(train, test) for train, test in job.folds if np.ptp(y[train])]
        held_out = np.cumsum([len(test) for _, test in self.folds])
        self._n_tried = min(int(np.searchsorted(held_out, _ENOUGH_HELD_OUT)) + 1, len(held_out))
        self._rankings: dict[int, Indices] = {}
        self._trials: dict[int, list[Any]] = {}

    @cached_property
    def sizes(self) -> list[int]:
        fewest, most = self.job.min_size, min(self.job.max_size, len(self.job.columns))
        return sorted({int(np.clip(size, fewest, most)) for size in _LADDER})

    @cached_property
    def curve(self) -> dict[int, Verdict]:
        return self.verdicts(self._n_tried)

    @cached_property
    def noise(self) -> float:
        """About how far luck moves one loss from another."""
        return float(0.4 / np.sqrt(sum(len(test) for _, test in self.folds[: self._n_tried])))

    def verdicts(self, n_folds: int) -> dict[int, Verdict]:
        folds = range(min(n_folds, self._n_tried))
        sizes = self.sizes
        by_size = zip(*on_threads(self._fold_trials, folds, self.job.training.n_jobs), strict=True)
        return {size: judge(self.job, trials) for size, trials in zip(sizes, by_size, strict=True)}

    def fold_rankings(self) -> list[Indices]:
        return on_threads(self._ranking, range(len(self.folds)), self.job.training.n_jobs)

    def rankings(self) -> Iterator[Indices]:
        """On all the rows, then on each fold's."""
        yield self.job.columns
        yield from self.fold_rankings()

    def consensus(self) -> Indices:
        """The job's columns by the geometric mean of their places in the rankings."""
        columns = self.job.columns
        total: Floats = np.zeros(len(columns))
        for ranking in self.rankings():
            places = np.full(self.job.training.X.shape[1], len(ranking))
            places[ranking] = np.arange(len(ranking))
            total += np.log(places[columns] + 1)
        return columns[np.argsort(total, kind="stable")]

    def table(self) -> pd.DataFrame:
        rows = [(size, v.score, v.standard_error, v.loss) for size, v in self.curve.items()]
        return pd.DataFrame(rows, columns=["size", "score", "standard_error", "loss"])

    def _ranking(self, fold: int) -> Indices:
        if fold not in self._rankings:
            self._rankings[fold] = self.job.on_rows(self.folds[fold][0]).columns
        return self._rankings[fold]

    def _fold_trials(self, fold: int) -> list[Any]:
        if fold not in self._trials:
            train, test = self.folds[fold]
            rng = np.random.default_rng(self.job.training.seed)
            if len(train) > _MOST_TRAINING_ROWS:
                train = np.sort(rng.choice(train, _MOST_TRAINING_ROWS, replace=False))
            panels = [self._ranking(fold)[:size] for size in self.sizes]
            self._trials[fold] = [try_panel(self.job, train, test, panel) for panel in panels]
        return self._trials[fold]


@cache
def _thread_pools() -> Any:
    return ThreadpoolController()
