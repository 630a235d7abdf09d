"""Mutual information between variables cut into three states, counted on bit planes."""

from typing import Any

import numpy as np
from numba import int64
from numba.extending import intrinsic
from scipy.special import xlogy

from metafs import Training, compiled
from metafs.arrays import Array, Floats
from metafs_plugins.filters.ranking import by_column_blocks, weighted_rows

_CHUNK = 512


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
        self._planes = np.concatenate([planes for planes, _ in blocks], axis=-1)
        self._masses = np.concatenate([masses for _, masses in blocks], axis=-1)
        self._terms = self._margin_terms(self._masses)
        if training.task == "classification":
            members = np.unique(training.y)[1:, None] == training.y
            self._target = _pack(members).T.copy(), members @ self._weights
        else:
            planes, masses = _cut(training.y.astype(np.float64)[:, None].copy(), self._weights, cut)
            self._target = planes[..., 0], masses[:, 0]

    def relevance(self) -> Floats:
        """I(f; y) of every column f, in bits."""
        return self._information(*self._target)

    def redundancy(self, column: int) -> Floats:
        """I(f; column) of every column f, in bits."""
        return self._information(self._planes[..., column].copy(), self._masses[:, column].copy())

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
        rest = np.maximum(self._weights.sum() - masses.sum(axis=0), 0)
        return np.asarray(xlogy(masses, masses).sum(axis=0) + xlogy(rest, rest))


def _pack(members: Array) -> Array:
    padded = np.pad(members, ((0, 0), (0, -members.shape[1] % 64)))
    return np.packbits(padded, axis=1, bitorder="little").view("<u8")


def _cut(block: Floats, weights: Floats, cut: float) -> tuple[Array, Floats]:
    """(words, 2, columns) planes of the low and high states, and (2, columns) their weights."""
    block -= block[0].copy()  # A constant column becomes exactly zero.
    block -= weights @ block / weights.sum()
    limit = cut * np.sqrt(np.einsum("i,ij,ij->j", weights, block, block) / weights.sum())
    planes = np.zeros((-(-len(block) // 64), 2, block.shape[1]), dtype=np.uint64)
    masses = np.zeros((2, block.shape[1]))
    # A value on the limit belongs to the middle, whichever way the limit was rounded.
    _fill_planes(block, limit * (1 + 1e-12), weights, planes, masses)
    return planes, masses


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
    n_columns = planes.shape[2]
    terms = np.empty(n_columns)
    # One row for each of the other's states; the last is what the others leave.
    low = np.empty((other.shape[1] + 1, _CHUNK), np.uint32)
    high = np.empty((other.shape[1] + 1, _CHUNK), np.uint32)
    for start in range(0, n_columns, _CHUNK):
        totals = terms[start : start + _CHUNK]
        low_masses, high_masses = masses[0, start:], masses[1, start:]
        for i in range(len(totals)):
            totals[i], low[-1, i], high[-1, i] = 0, low_masses[i], high_masses[i]
        left = len(count_terms) - 1
        for state in range(len(low)):
            lows, highs, size = low[state], high[state], left
            if state < other.shape[1]:
                size = int(other_masses[state])
                for i in range(len(totals)):
                    lows[i] = highs[i] = 0
                for word in range(len(other)):
                    bits = other[word, state]
                    low_plane, high_plane = planes[word, 0, start:], planes[word, 1, start:]
                    for i in range(len(totals)):
                        lows[i] += _count_ones(low_plane[i] & bits)
                        highs[i] += _count_ones(high_plane[i] & bits)
                for i in range(len(totals)):
                    low[-1, i] -= lows[i]
                    high[-1, i] -= highs[i]
            left -= size
            for i in range(len(totals)):
                middle = np.uint32(size - lows[i] - highs[i])
                totals[i] += count_terms[lows[i]] + count_terms[highs[i]] + count_terms[middle]
    return terms


@compiled
def _weighted_terms(
    planes: Array, masses: Floats, other: Array, other_masses: Floats, weights: Floats
) -> Floats:
    """The same for rows that weigh differently, where counting bits is not enough."""
    terms = np.empty(planes.shape[2])
    everything = weights.sum()
    for column in range(len(terms)):
        low_left, high_left, left = masses[0, column], masses[1, column], everything
        total = 0.0
        for state in range(other.shape[1]):
            low = _shared_weight(planes[:, 0, column], other[:, state], weights)
            high = _shared_weight(planes[:, 1, column], other[:, state], weights)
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
