"""Mutual information between variables cut into three states, counted on bit planes."""

from typing import Any

import numpy as np
from numba import int64
from numba.extending import intrinsic
from scipy.special import xlogy

from metafs import Training, compiled
from metafs.arrays import Array, Floats
from metafs_plugins.filters.ranking import by_column_blocks, weighted_rows


class States:
    """Each column as low, middle or high: cut at its mean +- `cut` standard deviations.

    A plane holds one bit for each row. The middle state is whatever the other two leave.
    """

    def __init__(self, training: Training, cut: float) -> None:
        training, self._weights = weighted_rows(training)
        self._weighted = training.sample_weight is not None
        counts = np.arange(len(training.y) + 1)
        self._count_terms = xlogy(counts, counts)
        blocks = by_column_blocks(lambda block: _cut(block, self._weights, cut), training)
        self._planes = np.concatenate([planes for planes, _ in blocks])
        self._masses = np.concatenate([masses for _, masses in blocks])
        self._terms = self._margin_terms(self._masses)
        if training.task == "classification":
            members = np.unique(training.y)[1:, None] == training.y
            self._target = _pack(members), members @ self._weights
        else:
            planes, masses = _cut(training.y.astype(np.float64)[:, None].copy(), self._weights, cut)
            self._target = planes[0], masses[0]

    def relevance(self) -> Floats:
        """I(f; y) of every column f, in bits."""
        return self._information(*self._target)

    def redundancy(self, column: int) -> Floats:
        """I(f; column) of every column f, in bits."""
        return self._information(self._planes[column], self._masses[column])

    def _information(self, planes: Array, masses: Floats) -> Floats:
        """N I(a; b) = sum n_ab ln n_ab - sum n_a ln n_a - sum n_b ln n_b + N ln N."""
        total = self._weights.sum()
        if self._weighted:
            terms = _weighted_terms(self._planes, self._masses, planes, masses, self._weights)
        else:
            terms = _counted_terms(self._planes, self._masses, planes, masses, self._count_terms)
        terms -= self._terms
        terms += xlogy(total, total) - self._margin_terms(masses)
        terms /= total * np.log(2)
        return np.asarray(terms)

    def _margin_terms(self, masses: Floats) -> Floats:
        rest = np.maximum(self._weights.sum() - masses.sum(axis=-1), 0)
        return np.asarray(xlogy(masses, masses).sum(axis=-1) + xlogy(rest, rest))


def _pack(members: Array) -> Array:
    padded = np.pad(members, ((0, 0), (0, -members.shape[1] % 64)))
    return np.packbits(padded, axis=1, bitorder="little").view("<u8")


def _cut(block: Floats, weights: Floats, cut: float) -> tuple[Array, Floats]:
    """(columns, 2, words) planes of the low and high states, and (columns, 2) their weights."""
    block -= block[0].copy()  # A constant column becomes exactly zero.
    block -= weights @ block / weights.sum()
    limit = cut * np.sqrt(np.einsum("i,ij,ij->j", weights, block, block) / weights.sum())
    planes = np.zeros((-(-len(block) // 64), 2, block.shape[1]), dtype=np.uint64)
    masses = np.zeros((2, block.shape[1]))
    # A value on the limit belongs to the middle, whichever way the limit was rounded.
    _fill_planes(block, limit * (1 + 1e-12), weights, planes, masses)
    return planes.T.copy(), masses.T.copy()


@compiled
def _fill_planes(
    centred: Floats, limit: Floats, weights: Floats, planes: Array, masses: Floats
) -> None:
    for row in range(centred.shape[0]):
        word, place, weight = row // 64, np.uint64(row % 64), weights[row]
        for column in range(centred.shape[1]):
            low, high = centred[row, column] < -limit[column], centred[row, column] > limit[column]
            planes[word, 0, column] |= np.uint64(low) << place
            planes[word, 1, column] |= np.uint64(high) << place
            masses[0, column] += weight * low
            masses[1, column] += weight * high


@intrinsic  # type: ignore[untyped-decorator]
def _count_ones(_: Any, word: Any) -> Any:
    return int64(word), lambda context, builder, signature, arguments: builder.ctpop(arguments[0])


@compiled
def _counted_terms(
    planes: Array, masses: Floats, other: Array, other_masses: Floats, count_terms: Floats
) -> Floats:
    """For each column, the sum of n ln n over its table against the other variable."""
    terms = np.empty(len(planes))
    for column in range(len(planes)):
        low_left, high_left = int(masses[column, 0]), int(masses[column, 1])
        left = len(count_terms) - 1
        total = 0.0
        for state in range(len(other)):
            low = high = 0
            for word in range(other.shape[1]):
                low += _count_ones(planes[column, 0, word] & other[state, word])
                high += _count_ones(planes[column, 1, word] & other[state, word])
            size = int(other_masses[state])
            total += count_terms[low] + count_terms[high] + count_terms[size - low - high]
            low_left, high_left, left = low_left - low, high_left - high, left - size
        total += count_terms[low_left] + count_terms[high_left]
        terms[column] = total + count_terms[left - low_left - high_left]
    return terms


@compiled
def _weighted_terms(
    planes: Array, masses: Floats, other: Array, other_masses: Floats, weights: Floats
) -> Floats:
    """The same for rows that weigh differently, where counting bits is not enough."""
    terms = np.empty(len(planes))
    everything = weights.sum()
    for column in range(len(planes)):
        low_left, high_left, left = masses[column, 0], masses[column, 1], everything
        total = 0.0
        for state in range(len(other)):
            low = _shared_weight(planes[column, 0], other[state], weights)
            high = _shared_weight(planes[column, 1], other[state], weights)
            total += _term(low) + _term(high) + _term(other_masses[state] - low - high)
            low_left, high_left, left = low_left - low, high_left - high, left - other_masses[state]
        total += _term(low_left) + _term(high_left)
        terms[column] = total + _term(left - low_left - high_left)
    return terms


@compiled
def _shared_weight(first: Array, second: Array, weights: Floats) -> float:
    total = 0.0
    for word in range(len(first)):
        bits = first[word] & second[word]
        while bits:
            below = bits - np.uint64(1)
            total += weights[64 * word + _count_ones(below & ~bits)]
            bits &= below
    return total


@compiled
def _term(mass: float) -> float:
    return float(mass * np.log(mass)) if mass > 0 else 0.0
