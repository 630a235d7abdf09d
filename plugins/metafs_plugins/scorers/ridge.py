"""`Ridge` and `RidgeClassifier`, in closed form."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.linear_model import Ridge, RidgeClassifier

from metafs.arrays import Bools, Floats
from metafs_plugins.scorers import scatter
from metafs_plugins.scorers.base import CompiledScorer, Responder, Subsets, doubt_close_calls
from metafs_plugins.scorers.products import feature_table
from metafs_plugins.scorers.simd import padded
from metafs_plugins.scorers.task import Task, require, require_defaults

_IMPLEMENTED = {"alpha", "class_weight", "solver"}
_WITHOUT_EFFECT = {"copy_X", "max_iter", "random_state", "tol"}
_UNSTABLE_RATIO = 3
# LAPACK is the faster once the matrix has this order and takes this many products to form.
_LARGE_ORDER, _MANY_PRODUCTS = 200, 5e8


class RidgeModel(Responder):
    estimators = (Ridge, RidgeClassifier)
    ranks_by = ("decision_function",)
    resolution = 1e-9

    def __init__(self, task: Task, scoring: Any) -> None:
        model = task.model
        require_defaults(model, but=_IMPLEMENTED | _WITHOUT_EFFECT)
        require(model.solver in ("auto", "cholesky", "svd"))
        require(np.ndim(model.alpha) == 0 and model.alpha > 0)
        super().__init__(task, scoring)
        task.require_room(2 * len(task.trains))

        codes = np.arange(len(task.classes))
        wanted = np.where(task.y[:, None] == codes, 1.0, -1.0) if len(codes) else task.y[:, None]
        trains, weights, targets, means, intercepts = [], [], [], [], []
        self._scatter = np.zeros(task.X.shape[1])
        for fold, train in enumerate(task.trains):
            weight = task.training_weights(train)
            rows, weight = train[weight > 0], weight[weight > 0]
            require(len(rows))
            intercept = np.average(wanted[rows], axis=0, weights=weight)
            centred = np.zeros((len(rows), padded(len(intercept))))
            centred[:, : len(intercept)] = wanted[rows] - intercept
            mean, variance = task.moments(rows, weight)
            mean -= task.centre
            self._scatter = np.maximum(
                self._scatter, weight.sum() * variance * task.fold_scaling(fold)[0] ** 2
            )
            trains.append(rows)
            weights.append(weight)
            targets.append(centred)
            means.append(np.c_[mean, mean])
            intercepts.append(intercept)
        self._intercepts = np.array(intercepts)[:, :, None]
        if len(codes):
            self._intercepts[task.class_counts == 0] = -np.inf
        samples = scatter.stacked(trains)
        if (n_train := samples.shape[1]) > _LARGE_ORDER:
            most = max(_LARGE_ORDER, (_MANY_PRODUCTS / n_train) ** 0.5, _MANY_PRODUCTS / n_train**2)
            self.paying_sizes = range(int(most)) if most <= task.X.shape[1] else None
        self._training = scatter.Training(
            feature_table(task.X, np.arange(len(task.y)), task.centre, np.float64),
            task.scaling[0],
            np.array(means),
            samples,
            np.array([len(rows) for rows in trains]),
            np.zeros_like(samples),
            scatter.stacked(weights),
            scatter.stacked(targets),
            task.tests,
            # The primal form starts afresh in each fold, so the dual overtakes it early.
            n_train * 2 // 3,
            float(model.alpha),
        )

    def respond(self, subsets: Subsets, workspace: Any, out: Floats) -> None:
        forms = scatter.cross_validate(self._training, *subsets, n_probes=out.shape[2])
        np.add(forms[..., -out.shape[3] :], self._intercepts, out=out)
        if len(self.task.classes) and not self.is_ranked:
            doubt_close_calls(out, self.resolution)
        if self.task.X.dtype == np.float32:
            out[self._are_unstable(subsets)] = np.nan

    def _are_unstable(self, subsets: Subsets) -> Bools:
        """scikit-learn solves in the type of X. With a little more features than samples and a
        penalty below its rounding, that rounding decides the result.
        """
        sizes, n_train = np.diff(subsets.starts), self._training.train_sizes
        traces = np.add.reduceat(self._scatter[subsets.features[:-1]], subsets.starts[:-1])
        is_unpenalised = traces * np.finfo(np.float32).eps > self._training.penalty
        return np.asarray(
            is_unpenalised & (sizes > n_train.min()) & (sizes < _UNSTABLE_RATIO * n_train.max())
        )


@dataclass(frozen=True, kw_only=True)
class RidgeScorer(CompiledScorer):
    """Ridge and RidgeClassifier."""

    responder = RidgeModel
