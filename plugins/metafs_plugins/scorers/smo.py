"""Support vector classifiers by sequential minimal optimisation, in float32 vectors.

Pairs are chosen, ties broken and the search stopped as in LIBSVM (Fan, Chen and Lin, 2005), so
that the solver ends where scikit-learn's does and not merely near it. Samples are sorted by class.
Those outside a fold's training rows stay in the arrays, with bounds of zero.
"""

from math import sqrt
from typing import NamedTuple

import numpy as np

from metafs.arrays import Floats, Indices
from metafs_plugins.scorers.kernel_rows import Rows, fill_row, measure
from metafs_plugins.scorers.simd import (
    LANES,
    aligned_zeros,
    filled,
    if_at_least,
    item,
    kernel,
    lane_numbers,
    lanes,
    largest,
    load,
    maximum,
    multiply_add,
    store,
    subroutine,
)

# Values of `Training.gamma` that stand for a rule.
LINEAR, GAMMA_SCALE, GAMMA_AUTO = 0.0, -1.0, -2.0

_EPSILON = 2.0**-24
_LEAST_CURVATURE = 1e-12
_STEPS_BETWEEN_CHECKS = 1024
_MOST_STEPS_PER_SAMPLE = 2000
# Beyond this, gamma magnifies the rounding of a squared distance to a tenth of the usual tolerance.
_LARGEST_EXPONENT = 1000.0
_LEAST_NORM, _LARGEST_NORM = 1e-20, 1e25
_LEAST_RELATIVE_VARIANCE = 1e-9
_ON_BOUNDARY = 1e-6

# The residual is label less decision. A lock is 0, or infinite if a bound forbids that move.
_RESIDUAL, _RISE_LOCK, _FALL_LOCK, _DIAGONAL, _DECISION = range(5)
_VALUE, _LOWER, _UPPER = range(3)


class Training(NamedTuple):
    table: Floats
    scales: Floats  # a row for each fold, or one for all
    moments: Floats  # by feature: the mean and the mean square in each fold in turn, as scaled
    bounds: Floats  # (folds, samples): C times the weights; 0 outside the training rows
    class_starts: Indices
    class_counts: Indices  # (folds, classes)
    tests: Indices  # (folds, test samples)
    test_sizes: Indices
    gamma: float
    tolerance: float


class Dual(NamedTuple):
    """The problem of two classes, each padded to whole vectors. Coefficients carry their sign."""

    samples: Indices
    state: Floats
    coefficients: Floats


def empty_dual(n_samples: int) -> Dual:
    size = n_samples + 2 * LANES
    return Dual(np.zeros(size, np.intp), aligned_zeros((5, size), np.float32), np.zeros((3, size)))


@kernel
def cross_validate(
    training: Training,
    features: Indices,
    starts: Indices,
    rows: Rows,
    dual: Dual,
    sums: Floats,
    out: Floats,
) -> None:
    """The votes for each class or, of two classes, the decision value of the second."""
    table, scales, moments, _, _, class_counts, tests, test_sizes, rule, tolerance = training
    for subset in range(len(out)):
        chosen = features[starts[subset] : starts[subset + 1]]
        for at in range(0, len(sums), lanes(sums)):
            total = filled(sums, 0)
            for k in range(len(chosen)):
                total = total + load(moments, (item(chosen, k), at))
            store(sums, at, total / len(chosen))
        scale, top_norm, second_norm = scales[0], 0.0, 0.0
        for fold in range(out.shape[1]):
            if fold < len(scales):
                scale = scales[fold]
                top_norm, second_norm = measure(table, chosen, scale, rows)
            mean, square = item(sums, 2 * fold), item(sums, 2 * fold + 1)
            gamma = _gamma(rule, len(chosen), mean, square)
            # One far sample does no harm: a distance is spoilt only between two.
            sound = (
                _LEAST_NORM < top_norm < _LARGEST_NORM and gamma * second_norm < _LARGEST_EXPONENT
            )
            # LIBSVM rounds its kernel to float32 too, and it does not centre the samples first.
            magnitude = 1.0 if gamma else top_norm + square * len(chosen)
            for sample in range(len(rows.slot_of)):
                rows.slot_of[sample] = -1
            for a in range(out.shape[2]):
                for b in range(a + 1, out.shape[2]):
                    if sound and item(class_counts, (fold, a)) and item(class_counts, (fold, b)):
                        size = _pose(training, fold, a, b, rows.norms, gamma, dual)
                        bias = _solve(
                            table, chosen, scale, gamma, rows, dual, size, tolerance, magnitude
                        )
                        samples, votes = tests[fold], out[subset, fold]
                        sound = _vote(dual.state, bias, samples, test_sizes[fold], a, b, votes)
            if not sound:
                out[subset, 0, 0, 0] = np.nan
                break


@subroutine
def _gamma(rule: float, n_features: int, mean: float, square: float) -> float:
    if rule >= 0:
        return rule
    if rule == GAMMA_AUTO:
        return 1 / n_features
    variance = square - mean * mean
    return 1 / (n_features * variance) if variance > _LEAST_RELATIVE_VARIANCE * square else np.nan


@subroutine
def _pose(
    training: Training, fold: int, a: int, b: int, norms: Floats, gamma: float, dual: Dual
) -> int:
    samples, state, coefficients = dual
    size = 0
    for side in range(2):
        code = b if side else a
        first, end = item(training.class_starts, code), item(training.class_starts, code + 1)
        for sample in range(first, first + (end - first + LANES - 1) // LANES * LANES):
            bound = item(training.bounds, (fold, sample)) if sample < end else 0.0
            lower, upper = (-bound, 0.0) if side else (0.0, bound)
            at = np.uintp(size)
            samples[at] = sample
            state[_RESIDUAL, at] = 1 - 2 * side
            state[_DIAGONAL, at] = 1.0 if gamma else item(norms, sample)
            coefficients[_LOWER, at], coefficients[_UPPER, at] = lower, upper
            _set(state, coefficients, at, 0.0)
            size += 1
    return size


@subroutine
def _set(state: Floats, coefficients: Floats, at: np.uintp, value: float) -> None:
    coefficients[_VALUE, at] = value
    state[_RISE_LOCK, at] = 0.0 if value < item(coefficients, (_UPPER, at)) else np.inf
    state[_FALL_LOCK, at] = 0.0 if value > item(coefficients, (_LOWER, at)) else np.inf


@subroutine
def _solve(
    table: Floats,
    chosen: Indices,
    scale: Floats,
    gamma: float,
    rows: Rows,
    dual: Dual,
    size: int,
    tolerance: float,
    magnitude: float,
) -> float:
    """Fill in every sample's decision and return their bias, or NaN if float32 is not enough."""
    samples, state, coefficients = dual
    values, slot_of = rows.values, rows.slot_of
    slot_i = slot_j = n_steps = 0
    step = 0.0
    while True:
        # Apply the last step, and find the largest residual whose coefficient may rise.
        best, best_at, position = filled(state, -np.inf), lane_numbers(), lane_numbers()
        for at in range(0, size, LANES):
            sample = item(samples, at)
            change = load(values, (slot_j, sample)) - load(values, (slot_i, sample))
            residual = multiply_add(change, step, load(state, (_RESIDUAL, at)))
            store(state, (_RESIDUAL, at), residual)
            candidate = residual - load(state, (_RISE_LOCK, at))
            best_at = if_at_least(candidate, best, position, best_at)
            best = maximum(candidate, best)
            position = position + LANES
        top = largest(best)
        i = np.uintp(np.int32(largest(if_at_least(best, top, best_at, 0))))
        slot_i = item(slot_of, item(samples, i))
        if slot_i < 0:
            slot_i = fill_row(table, chosen, scale, gamma, rows, item(samples, i), slot_i)

        # Find the partner that gains most by falling.
        best = slopes = filled(state, 0)
        position, diagonal = lane_numbers(), item(state, (_DIAGONAL, i))
        for at in range(0, size, LANES):
            floor = load(state, (_RESIDUAL, at)) + load(state, (_FALL_LOCK, at))
            slope = maximum(top - floor, 0)
            row = load(values, (slot_i, item(samples, at)))
            curvature = multiply_add(row, -2, load(state, (_DIAGONAL, at)) + diagonal)
            gain = slope * slope / maximum(curvature, _LEAST_CURVATURE)
            best_at = if_at_least(gain, best, position, best_at)
            best, slopes = maximum(gain, best), maximum(slope, slopes)
            position = position + LANES
        n_steps += 1
        converged = largest(slopes) < tolerance
        if converged or n_steps % _STEPS_BETWEEN_CHECKS == 0:
            length = 0.0
            for at in range(size):
                length += item(coefficients, (_VALUE, at)) * item(coefficients, (_VALUE, at))
            noise = _EPSILON * magnitude * sqrt(length)
            if not noise < tolerance or n_steps > _MOST_STEPS_PER_SAMPLE * size:
                return np.nan
            if converged:
                break
        j = np.uintp(np.int32(largest(if_at_least(best, largest(best), best_at, 0))))
        slot_j = item(slot_of, item(samples, j))
        if slot_j < 0:
            slot_j = fill_row(table, chosen, scale, gamma, rows, item(samples, j), slot_i)

        # Move both as far as the optimum, or the nearer bound.
        between = item(values, (slot_i, item(samples, j)))
        bend = diagonal + item(state, (_DIAGONAL, j)) - (between + between)
        step = (top - item(state, (_RESIDUAL, j))) / (bend if bend > 0 else _LEAST_CURVATURE)
        value_i, upper = item(coefficients, (_VALUE, i)), item(coefficients, (_UPPER, i))
        value_j, lower = item(coefficients, (_VALUE, j)), item(coefficients, (_LOWER, j))
        step = min(step, upper - value_i, value_j - lower)
        _set(state, coefficients, i, upper if step == upper - value_i else value_i + step)
        _set(state, coefficients, j, lower if step == value_j - lower else value_j - step)

    for at in range(0, table.shape[1], LANES):
        store(state, (_DECISION, at), filled(state, 0))
    n_free, free_total, bottom = 0, 0.0, np.inf
    for k in range(size):
        value, own = item(coefficients, (_VALUE, k)), item(state, (_RESIDUAL, k))
        bottom = min(bottom, own + item(state, (_FALL_LOCK, k)))
        if value:
            is_free = item(state, (_RISE_LOCK, k)) == item(state, (_FALL_LOCK, k))
            n_free, free_total = n_free + is_free, free_total + own * is_free
            slot = item(slot_of, item(samples, k))
            if slot < 0:
                slot = fill_row(table, chosen, scale, gamma, rows, item(samples, k), slot)
            for at in range(0, table.shape[1], LANES):
                total = multiply_add(load(values, (slot, at)), value, load(state, (_DECISION, at)))
                store(state, (_DECISION, at), total)
    return free_total / n_free if n_free else (top + bottom) / 2


@subroutine
def _vote(
    state: Floats, bias: float, tests: Indices, n_tests: int, a: int, b: int, votes: Floats
) -> bool:
    """False if rounding could decide more than a stray sample, as when the model is constant."""
    n_on_boundary = 0
    for t in range(len(tests)):
        decision = item(state, (_DECISION, item(tests, t))) + bias
        n_on_boundary += (t < n_tests) * ((abs(decision) < _ON_BOUNDARY) + (decision == 0))
        if len(votes) == 2:
            votes[1, t] = -decision
        else:
            votes[a, t] += decision > 0
            votes[b, t] += decision <= 0
    return bias == bias and n_on_boundary < 2
