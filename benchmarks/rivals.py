"""Classical selectors. Each gives {size: columns} for standardised training rows."""

import warnings

import numpy as np
from sklearn.feature_selection import f_classif
from sklearn.linear_model import LogisticRegression
from sklearn.multiclass import OneVsRestClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC


def linear_svm():
    return make_pipeline(StandardScaler(), SVC(kernel="linear", C=1))


def _f_statistic(Z, y):
    with warnings.catch_warnings(action="ignore"):
        return np.nan_to_num(f_classif(Z, y)[0])


def f_test(Z, y, sizes):
    order = np.argsort(-_f_statistic(Z, y), kind="stable")
    return {size: order[:size] for size in sizes}


def mrmr(Z, y, sizes):
    """F statistic over mean absolute correlation with the chosen columns (Ding and Peng's FCQ)."""
    relevance = _f_statistic(Z, y)
    chosen, redundancy = [relevance.argmax()], np.zeros(Z.shape[1])
    while len(chosen) < min(max(sizes), Z.shape[1]):
        redundancy += np.maximum(np.abs(Z[:, chosen[-1]] @ Z) / len(y), 0.001)
        merit = relevance / redundancy
        merit[chosen] = -1
        chosen.append(merit.argmax())
    return {size: np.array(chosen[:size]) for size in sizes}


def _eliminate(importance, Z, sizes):
    """Drop a tenth of the remaining columns at a time."""
    kept, panels = np.arange(Z.shape[1]), {}
    for size in sorted(sizes, reverse=True):
        while len(kept) > size:
            n_left = max(size, int(0.9 * len(kept)))
            kept = kept[np.argsort(-importance(Z[:, kept]), kind="stable")[:n_left]]
        panels[size] = kept
    return panels


def svm_rfe(Z, y, sizes):
    def importance(part):
        # The same machine as SVC(kernel="linear"), with its kernel from BLAS.
        machine = SVC(kernel="precomputed", C=1).fit(part @ part.T, y)
        vectors, ends = part[machine.support_], np.cumsum([0, *machine.n_support_])
        dual = np.zeros((len(vectors), len(ends) * (len(ends) - 1) // 2))
        for pair, (a, b) in enumerate(zip(*np.triu_indices(len(ends) - 1, 1), strict=True)):
            first, second = slice(ends[a], ends[a + 1]), slice(ends[b], ends[b + 1])
            dual[first, pair] = machine.dual_coef_[b - 1, first]
            dual[second, pair] = machine.dual_coef_[a, second]
        return ((vectors.T @ dual) ** 2).sum(axis=1)

    return _eliminate(importance, Z, sizes)


def ridge_rfe(Z, y, sizes):
    """One-against-rest ridge regression with a penalty of n, on z-scores clipped at 2.5."""
    targets = np.where(y[:, None] == np.unique(y), 1.0, -1.0)
    targets -= targets.mean(axis=0)

    def importance(part):
        dual = np.linalg.solve(part @ part.T + len(y) * np.eye(len(y)), targets)
        return ((part.T @ dual) ** 2).sum(axis=1)

    clipped = np.clip(Z, -2.5, 2.5)
    return _eliminate(importance, clipped - clipped.mean(axis=0), sizes)


def l1_logistic(Z, y, sizes):
    """The largest weights at the strongest penalty, on a grid, that leaves enough columns."""
    panels, C, weights = {}, 0.01, np.zeros(Z.shape[1])
    for size in sorted(sizes):
        while np.count_nonzero(weights) < size and C < 1e4:
            C *= 2 if C < 1 else 8
            lasso = LogisticRegression(l1_ratio=1, solver="liblinear", C=C, random_state=0)
            with warnings.catch_warnings(action="ignore"):
                fits = OneVsRestClassifier(lasso).fit(Z, y).estimators_
            weights = sum(fit.coef_[0] ** 2 for fit in fits)
        panels[size] = np.argsort(-weights, kind="stable")[:size]
    return panels


RIVALS = {
    "F-test": f_test,
    "mRMR": mrmr,
    "SVM-RFE": svm_rfe,
    "ridge-RFE": ridge_rfe,
    "L1 logistic": l1_logistic,
}
