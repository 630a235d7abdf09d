"""`SVC` with a linear or an RBF kernel."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.svm import SVC

from metafs.arrays import Floats
from metafs_plugins.scorers import smo
from metafs_plugins.scorers.base import CompiledScorer, Responder, Subsets
from metafs_plugins.scorers.kernel_rows import empty_rows
from metafs_plugins.scorers.products import feature_table
from metafs_plugins.scorers.simd import padded
from metafs_plugins.scorers.task import Task, require, require_defaults

_IMPLEMENTED = {"C", "cache_size", "class_weight", "gamma", "kernel", "probability", "tol"}
_WITHOUT_EFFECT = {"coef0", "decision_function_shape", "degree", "random_state", "shrinking"}
_LEAST_TOLERANCE = 1e-5


class SupportVectors(Responder):
    estimators = (SVC,)
    ranks_by = ("decision_function",)
    resolution = 1e-6

    def __init__(self, task: Task, scoring: Any) -> None:
        model = task.model
        require_defaults(model, but=_IMPLEMENTED | _WITHOUT_EFFECT)
        require(model.kernel in ("linear", "rbf") and model.gamma != 0 and np.isfinite(model.C))
        require(model.probability in (False, "deprecated") and model.tol >= _LEAST_TOLERANCE)
        super().__init__(task, scoring)
        task.require_room(2 * len(task.trains))

        order = np.argsort(task.y, kind="stable")
        place = np.argsort(order)
        bounds = np.zeros((len(task.trains), len(order)))
        moments = np.zeros((task.X.shape[1], padded(2 * len(task.trains))))
        for fold, train in enumerate(task.trains):
            weights = task.training_weights(train)
            # LIBSVM drops weightless samples, and mislabels the classes if one goes with them.
            require(set(task.y[train[weights > 0]]) == set(task.y[train]))
            bounds[fold, place[train]] = model.C * weights
            scale, shift = task.fold_scaling(fold)
            mean, variance = task.moments(train)
            mean = mean * scale + shift
            moments[:, 2 * fold], moments[:, 2 * fold + 1] = mean, variance * scale**2 + mean**2
        rules = {"scale": smo.GAMMA_SCALE, "auto": smo.GAMMA_AUTO}
        self._training = smo.Training(
            feature_table(task.X, order, task.centre, np.float32),
            task.scaling[0],
            moments,
            bounds,
            np.searchsorted(task.y[order], np.arange(len(task.classes) + 1)),
            task.class_counts,
            place[task.tests],
            task.test_sizes,
            smo.LINEAR if model.kernel == "linear" else float(rules.get(model.gamma, model.gamma)),
            float(model.tol),
        )

    def workspace(self) -> Any:
        n_samples = self._training.table.shape[1]
        sums = np.zeros(self._training.moments.shape[1])
        return empty_rows(n_samples, self.task.model.cache_size), smo.empty_dual(n_samples), sums

    def respond(self, subsets: Subsets, workspace: Any, out: Floats) -> None:
        rows, dual, sums = workspace
        smo.cross_validate(self._training, *subsets, rows, dual, sums, out)


@dataclass(frozen=True, kw_only=True)
class SvmScorer(CompiledScorer):
    """SVC with a linear or an RBF kernel."""

    responder = SupportVectors
