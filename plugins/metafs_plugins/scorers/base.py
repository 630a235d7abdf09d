"""What the built-in scorers share: from masks, through a model's responses, to scores."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple

import numpy as np
from sklearn.metrics import get_scorer, roc_auc_score

from metafs import CrossValidation, Scorer
from metafs.arrays import Bools, Floats, Indices
from metafs_plugins.scorers.metrics import Metric, RocAuc, label_metric
from metafs_plugins.scorers.simd import item, kernel
from metafs_plugins.scorers.task import Task, Unsupported, require, scaler_and_model

# Masks times samples in one call of a kernel. It bounds memory, and the wait after Ctrl-C.
_SAMPLES_AT_ONCE = 2**15


class Subsets(NamedTuple):
    """Subset `s` is `features[starts[s]:starts[s + 1]]`. One spare entry follows the last."""

    features: Indices
    starts: Indices


class Responder(ABC):
    """Cross-validates one kind of model. Its constructor raises `Unsupported` to decline."""

    estimators: ClassVar[tuple[type, ...]]
    # How scikit-learn ranks this model's samples for ROC AUC, in order of preference.
    ranks_by: ClassVar[tuple[str, ...]]
    # Values to rank that are nearer than this may be in another order in scikit-learn.
    resolution = 0.0
    # If set, scikit-learn is the faster for subsets of other sizes.
    paying_sizes: range | None = None

    def __init__(self, task: Task, scoring: Any) -> None:
        self.task = task
        scorer = get_scorer(scoring)
        require(scorer is None or type(scorer) is type(get_scorer("accuracy")))
        self._sign = 1 if scorer is None else scorer._sign
        self.is_ranked = scorer is not None and scorer._score_func is roc_auc_score
        self._metric = self._ranking(scorer) if self.is_ranked else label_metric(task, scorer)
        self._idle_workspaces: list[Any] = []

    def workspace(self) -> Any:
        """Scratch arrays for one thread."""
        return None

    @abstractmethod
    def respond(self, subsets: Subsets, workspace: Any, out: Floats) -> None:
        """Fill zeroed (subsets, folds, classes, test samples) responses. NaN marks a doubt."""

    def values_to_rank(self, responses: Floats) -> Floats:
        """What the first of `ranks_by` gives, or something in the same order."""
        return responses[:, :, 1:] - responses[:, :, :1]

    def __call__(self, masks: Bools) -> Floats:
        if self.paying_sizes is None:
            return self._score_in_parts(masks)
        sizes, scores = masks.sum(axis=1), np.full(len(masks), np.nan)
        pays = (sizes >= self.paying_sizes.start) & (sizes < self.paying_sizes.stop)
        if pays.any():
            scores[pays] = self._score_in_parts(masks[pays])
        return scores

    def _score_in_parts(self, masks: Bools) -> Floats:
        step = max(1, _SAMPLES_AT_ONCE // self.task.tests.size)
        try:
            workspace = self._idle_workspaces.pop()
        except IndexError:
            workspace = self.workspace()
        scores = [
            self._score(masks[at : at + step], workspace) for at in range(0, len(masks), step)
        ]
        self._idle_workspaces.append(workspace)
        return np.concatenate(scores)

    def _score(self, masks: Bools, workspace: Any) -> Floats:
        n_folds, width = self.task.tests.shape
        subsets = Subsets(
            np.empty(np.count_nonzero(masks) + 1, np.intp), np.zeros(len(masks) + 1, np.intp)
        )
        _list_features(np.ascontiguousarray(masks), *subsets)
        responses = np.zeros((len(masks), n_folds, len(self.task.classes) or 1, width))
        self.respond(subsets, workspace, responses)
        doubtful = np.isnan(responses.reshape(len(masks), -1).max(axis=1))
        responses[doubtful] = 0
        by_fold = self._metric(self.values_to_rank(responses) if self.is_ranked else responses)
        scores = by_fold.sum(axis=1) / (self._sign * n_folds)
        scores[doubtful] = np.nan
        return np.asarray(scores)

    def _ranking(self, scorer: Any) -> Metric:
        asked = np.atleast_1d(scorer._response_method)
        method = next((name for name in asked if name in self.ranks_by), None)
        require(method in self.ranks_by[:1])
        require(len(self.task.classes) == 2 or method == "predict_proba")
        return RocAuc(self.task, self.resolution, scorer._kwargs)


@dataclass(frozen=True, kw_only=True)
class CompiledScorer(Scorer):
    responder: ClassVar[type[Responder]]

    def prepare(self, validation: CrossValidation) -> Callable[[Bools], Floats] | None:
        try:
            require(type(scaler_and_model(validation.estimator)[1]) in self.responder.estimators)
            # Values that overflow are caught later, subset by subset.
            with np.errstate(all="ignore"):
                return self.responder(Task(validation), validation.scoring)
        except Unsupported:
            return None


def doubt_close_calls(responses: Floats, resolution: float, relative: float = 0.0) -> None:
    """Mark the subsets in which rounding could decide which class a sample gets."""
    top = responses.max(axis=2, keepdims=True)
    near_top = responses >= top - (resolution + relative * abs(top))
    n_samples = responses.shape[1] * responses.shape[3]
    responses[near_top.sum(axis=(1, 2, 3)) != n_samples] = np.nan


@kernel
def _list_features(masks: Bools, features: Indices, starts: Indices) -> None:
    count = 0
    for subset in range(len(masks)):
        for feature in range(masks.shape[1]):
            features[np.uintp(count)] = feature
            count += item(masks, (subset, feature))
        starts[subset + 1] = count
