"""A peer's genetic algorithm on one data set. Runs in that peer's environment.

    python genetic_search.py PEER MODE JOB.npz EVALUATIONS

Prints seconds, distinct completed evaluations and their mean subset size. The clock starts after
the imports, and after joblib's workers have started.
"""

import sys
from functools import partial
from pathlib import Path
from time import perf_counter
from zlib import crc32

import numpy as np
from sklearn.model_selection import PredefinedSplit, cross_val_score
from sklearn.svm import SVC

POPULATION = 20


def logged_accuracy(log, model, X, y):
    """Notes each completed fold in a file, which works from any thread or process."""
    with log.open("a") as file:
        print(crc32(X[:2].tobytes()), X.shape[1], file=file)
    return model.score(X, y)


def cost(X, y, options, mask):
    if not mask.any():
        return 1.0
    accuracy = cross_val_score(SVC(C=10), X[:, mask], y, **options).mean()
    return 0.99 * (1 - accuracy) + 0.01 * mask.mean()


def niapy(X, y, options, mode, evaluations):
    from niapy.algorithms.basic import GeneticAlgorithm
    from niapy.problems import Problem
    from niapy.task import Task

    class Subsets(Problem):
        def _evaluate(self, x):
            return cost(X, y, options, x > 0.5)

    task = Task(Subsets(X.shape[1], 0, 1), max_evals=evaluations)
    search = GeneticAlgorithm(POPULATION, 2, mutation_rate=0.01, crossover_rate=0.9, seed=0)
    return partial(search.run, task)


def mafese(X, y, options, mode, evaluations):
    from mafese import MhaSelector
    from mafese.utils.mealpy_util import FeatureSelectionProblem

    # Its process pool pickles the class by name.
    global Subsets

    class Subsets(FeatureSelectionProblem):
        def obj_func(self, solution):
            mask = self.decode_solution(solution)["my_var"] != 0
            fitness = 1 - cost(X, y, options, mask)
            return [fitness, fitness, mask.sum()]

    selector = MhaSelector(
        estimator=SVC(C=10),
        optimizer="BaseGA",
        optimizer_paras={"epoch": evaluations // POPULATION - 1, "pop_size": POPULATION},
        mode=mode,
        n_workers=None,  # mealpy 3.0.3 fails on any number; its default of 4 fills both cores
        seed=0,
        verbose=False,
    )
    # This transfer function keeps about half of the features, as the other searches do.
    return partial(selector.fit, X, y, transfer_func="sstf_04", fs_problem=Subsets)


def sklearn_genetic_opt(X, y, options, mode, evaluations):
    from sklearn_genetic import GAFeatureSelectionCV

    selector = GAFeatureSelectionCV(
        SVC(C=10),
        population_size=POPULATION,
        generations=evaluations // POPULATION - 1,
        crossover_probability=0.9,
        mutation_probability=0.01,
        tournament_size=2,
        algorithm="eaSimple",
        refit=False,
        verbose=False,
        **options,
    )
    return partial(selector.fit, X, y)


def main(peer, mode, job, evaluations):
    with np.load(job) as arrays:
        X, y, folds = arrays["X"], arrays["y"], PredefinedSplit(arrays["fold"])
    log = Path(job).with_name(f"{peer}-{mode}.log")
    scoring = partial(logged_accuracy, log)
    options = {"cv": folds, "scoring": scoring, "n_jobs": 2 if mode == "joblib" else 1}
    search = globals()[peer.replace("-", "_")](X, y, options, mode, int(evaluations))
    cross_val_score(SVC(C=10), X, y, **options)
    log.unlink()
    start = perf_counter()
    search()
    seconds = perf_counter() - start
    completed = np.unique(np.loadtxt(log), axis=0)
    print(seconds, len(completed) / folds.get_n_splits(), completed[:, 1].mean())


if __name__ == "__main__":
    main(*sys.argv[1:])
