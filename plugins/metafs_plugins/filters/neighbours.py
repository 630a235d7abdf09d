"""Nearest samples, and their differences, by Manhattan distance over range-scaled columns."""

from typing import Any

import numpy as np
from scipy import sparse

from metafs import Training, compiled, on_threads
from metafs.arrays import Floats, Indices

# Up to this many rows the whole distance matrix is kept, which halves the work.
_MOST_SQUARE_ROWS = 2048
_QUERY_ROWS = 16
# Columns are taken in strips that stay in the cache, and that float32 can sum accurately.
_STRIP = 1024
_TILE = 4
_SPARSE_PAIRS = 4096


class Neighbourhood:
    """Results do not depend on the number of threads, since no sum is shared between two."""

    def __init__(self, training: Training) -> None:
        self._n_jobs = training.n_jobs
        self._n_rows, n_columns = training.X.shape
        self._sparse: Any = None
        self._strips: list[Floats] = []
        if sparse.issparse(training.X):
            X = sparse.csr_array(training.X, dtype=np.float64, copy=True)
            spans = (X.max(axis=0) - X.min(axis=0)).toarray().ravel()
            self._sparse = X @ sparse.diags_array(1 / np.where(spans > 0, spans, 1))
            self._columns, self._lengths = self._sparse.tocsc(), abs(self._sparse).sum(axis=1)
        else:
            # Rows of zeros fill the last tile. One allocation is far quicker than one a strip.
            height = self._n_rows + -self._n_rows % _TILE
            memory = np.zeros(height * n_columns, dtype=np.float32)

            def scaled(start: int) -> Floats:
                strip = memory[start * height : (start + _STRIP) * height].reshape(height, -1)
                _unit_range(training.X[:, start : start + _STRIP], strip[: self._n_rows])
                return strip

            self._strips = on_threads(scaled, range(0, n_columns, _STRIP), self._n_jobs)

    def nearest(
        self, classes: Indices, k: int, one_miss_class: bool = False
    ) -> tuple[Indices, Indices]:
        """Pairs of a row and one of its k nearest others in each class. Ties go to lower rows."""
        n_classes = 2 if one_miss_class else classes.max() + 1
        found = np.full((self._n_rows, n_classes, min(k, self._n_rows)), -1)
        starts = range(0, self._n_rows, _QUERY_ROWS)

        def search(start: int, distances: Floats) -> None:
            part = found[start : start + len(distances)]
            least = np.full(part.shape, np.inf)
            _find_nearest(distances, start, classes, one_miss_class, part, least)

        if self._strips and self._n_rows <= _MOST_SQUARE_ROWS:
            parts = on_threads(lambda i: self._distances(i, first_other=i), starts, self._n_jobs)
            upper = np.triu(np.vstack(parts))
            search(0, np.ascontiguousarray(upper + upper.T))
        else:
            on_threads(lambda i: search(i, self._distances(i)), starts, self._n_jobs)
        return np.nonzero(found >= 0)[0], found[found >= 0]

    def differences(self, rows: Indices, others: Indices, weights: Floats) -> Floats:
        """Each column's weighted sum of absolute differences over the pairs."""
        # A pair found from both of its ends is visited once.
        ends = (np.minimum(rows, others), np.maximum(rows, others))
        pairs = sparse.coo_array((weights, ends), shape=(self._n_rows, self._n_rows)).tocsr()
        if not self._strips:
            return self._sparse_differences(pairs.tocoo())
        starts, partners = pairs.indptr.astype(np.intp), pairs.indices.astype(np.intp)
        single = pairs.data.astype(np.float32)

        def on_strip(strip: Floats) -> Floats:
            totals = np.zeros(strip.shape[1])
            _add_differences(strip, starts, partners, single, totals, np.zeros_like(strip[0]))
            return totals

        return np.concatenate(on_threads(on_strip, self._strips, self._n_jobs))

    def _distances(self, start: int, first_other: int = 0) -> Floats:
        stop = min(start + _QUERY_ROWS, self._n_rows)
        if not self._strips:
            distances = self._lengths[start:stop, None] + self._lengths
            _subtract_overlaps(_parts(self._sparse[start:stop]), _parts(self._columns), distances)
            return np.asarray(distances)
        distances = np.zeros((_QUERY_ROWS, len(self._strips[0])))
        for strip in self._strips:
            _add_distances(strip[start : start + _QUERY_ROWS], strip, first_other, distances)
        return distances[: stop - start, : self._n_rows].copy()

    def _sparse_differences(self, pairs: Any) -> Floats:
        totals = np.zeros(self._sparse.shape[1])
        for start in range(0, pairs.nnz, _SPARSE_PAIRS):
            part = slice(start, start + _SPARSE_PAIRS)
            gaps = abs(self._sparse[pairs.row[part]] - self._sparse[pairs.col[part]])
            totals += pairs.data[part] @ gaps
        return totals


def _unit_range(columns: Floats, out: Floats) -> None:
    low = columns.min(axis=0)
    spans = columns.max(axis=0) - low
    shifted = np.subtract(columns, low, out=out if columns.dtype == out.dtype else None)
    np.divide(shifted, np.where(spans > 0, spans, 1), out=out)


@compiled(fastmath=True)
def _add_distances(queries: Floats, others: Floats, first_other: int, distances: Floats) -> None:
    """Four queries against two others at a time, so that eight sums share six loads."""
    for j in range(first_other, len(others), 2):
        for i in range(0, len(queries), _TILE):
            ap = aq = bp = bq = cp = cq = dp = dq = np.float32(0)
            for column in range(queries.shape[1]):
                a, b = queries[i, column], queries[i + 1, column]
                c, d = queries[i + 2, column], queries[i + 3, column]
                p, q = others[j, column], others[j + 1, column]
                ap, aq = ap + abs(a - p), aq + abs(a - q)
                bp, bq = bp + abs(b - p), bq + abs(b - q)
                cp, cq = cp + abs(c - p), cq + abs(c - q)
                dp, dq = dp + abs(d - p), dq + abs(d - q)
            for offset, (to_p, to_q) in enumerate(((ap, aq), (bp, bq), (cp, cq), (dp, dq))):
                distances[i + offset, j] += to_p
                distances[i + offset, j + 1] += to_q


def _parts(matrix: Any) -> tuple[Indices, Indices, Floats]:
    return matrix.indptr, matrix.indices, matrix.data


@compiled
def _subtract_overlaps(queries: Any, columns: Any, distances: Floats) -> None:
    """Two sparse rows are as far apart as they are long, except in columns that both fill."""
    query_starts, query_columns, query_values = queries
    starts, rows, values = columns
    for query in range(len(distances)):
        for entry in range(query_starts[query], query_starts[query + 1]):
            a, column = query_values[entry], query_columns[entry]
            for other in range(starts[column], starts[column + 1]):
                b = values[other]
                distances[query, rows[other]] -= abs(a) + abs(b) - abs(a - b)


@compiled
def _find_nearest(
    distances: Floats,
    start: int,
    classes: Indices,
    one_miss_class: bool,
    found: Indices,
    least: Floats,
) -> None:
    """Keeps each class's nearest rows in order, by insertion."""
    for query in range(len(distances)):
        row = start + query
        for other in range(len(classes)):
            cell = int(classes[other] != classes[row]) if one_miss_class else classes[other]
            distance, place = distances[query, other], found.shape[2] - 1
            if other == row or distance >= least[query, cell, place]:
                continue
            while place and distance < least[query, cell, place - 1]:
                least[query, cell, place] = least[query, cell, place - 1]
                found[query, cell, place] = found[query, cell, place - 1]
                place -= 1
            least[query, cell, place] = distance
            found[query, cell, place] = other


@compiled(fastmath=True)
def _add_differences(
    strip: Floats, starts: Indices, partners: Indices, weights: Floats, totals: Floats, sums: Floats
) -> None:
    """Four pairs at a time, since loading and storing the sums costs more than adding to them."""
    for row in range(len(starts) - 1):
        last = starts[row + 1] - 1
        for i in range(starts[row], last + 1, _TILE):
            j, k, m = min(i + 1, last), min(i + 2, last), min(i + 3, last)
            a, b, c, d = partners[i], partners[j], partners[k], partners[m]
            # Past the last pair, it is repeated with no weight.
            wa, wb = weights[i], weights[j] * np.float32(j > i)
            wc, wd = weights[k] * np.float32(k > j), weights[m] * np.float32(m > k)
            for column in range(len(sums)):
                value = strip[row, column]
                sums[column] += (
                    wa * abs(value - strip[a, column])
                    + wb * abs(value - strip[b, column])
                    + wc * abs(value - strip[c, column])
                    + wd * abs(value - strip[d, column])
                )
        for column in range(len(sums)):
            totals[column] += sums[column]
            sums[column] = 0
