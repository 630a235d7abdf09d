"""Inner products between samples, over a subset of the features.

A table holds one row for each feature and one column for each sample, padded with zeros.
"""

from typing import Any

from metafs.arrays import Array, Floats, Indices
from metafs_plugins.scorers.simd import (
    LANES,
    aligned_zeros,
    filled,
    item,
    lanes,
    load,
    multiply_add,
    padded,
    store,
    subroutine,
)

# Features to a pass: a panel stays in the first-level cache, and rounding errors stay small.
DEPTH = 248
# With fewer features than this, a product is cheaper to compute again than to copy.
_WORTH_MIRRORING = 24
_TRANSPOSED_ROWS = 256


def feature_table(X: Array, samples: Indices, centre: Floats, dtype: Any) -> Floats:
    """These rows of X less `centre`, as a table. A vector may be read from any of its samples."""
    table = aligned_zeros((X.shape[1] + 1, padded(len(samples))), dtype)[:-1]
    for start in range(0, len(samples), _TRANSPOSED_ROWS):
        rows = samples[start : start + _TRANSPOSED_ROWS]
        table[:, start : start + len(rows)] = (X[rows] - centre).T
    return table


def empty_panels(n_samples: int, dtype: Any) -> Floats:
    return aligned_zeros((padded(n_samples) // LANES, DEPTH, LANES), dtype)


@subroutine
def add_tile(
    left: Floats,
    i: int,
    right: Floats,
    j: int,
    depth: int,
    out: Floats,
    row: int,
    column: int,
    sign: float,
    fresh: bool,
) -> None:
    """`out[row:, column:] += sign * left[:depth, i:].T @ right[:depth, j:]`, for 8 by 8 of it.

    If `fresh`, what `out` held is dropped.
    """
    for part in range(0, LANES, lanes(out)):
        s0 = s1 = s2 = s3 = s4 = s5 = s6 = s7 = filled(out, 0)
        for k in range(depth):
            vector = load(right, (k, j + part))
            s0 = multiply_add(item(left, (k, i)), vector, s0)
            s1 = multiply_add(item(left, (k, i + 1)), vector, s1)
            s2 = multiply_add(item(left, (k, i + 2)), vector, s2)
            s3 = multiply_add(item(left, (k, i + 3)), vector, s3)
            s4 = multiply_add(item(left, (k, i + 4)), vector, s4)
            s5 = multiply_add(item(left, (k, i + 5)), vector, s5)
            s6 = multiply_add(item(left, (k, i + 6)), vector, s6)
            s7 = multiply_add(item(left, (k, i + 7)), vector, s7)
        sums = (s0, s1, s2, s3, s4, s5, s6, s7)
        for offset in range(LANES):
            at = (row + offset, column + part)
            before = filled(out, 0) if fresh else load(out, at)
            store(out, at, multiply_add(sums[offset], sign, before))


@subroutine
def pack(
    table: Floats, features: Indices, scale: Floats, first: int, count: int, panels: Floats
) -> None:
    """Copy `count` samples from `first` on, scaled, into panels of 8 samples by the features."""
    for k in range(len(features)):
        feature = item(features, k)
        factor = item(scale, feature)
        for sample in range(0, count, lanes(table)):
            vector = load(table, (feature, first + sample)) * factor
            store(panels, (sample >> 3, k, sample & 7), vector)


@subroutine
def gram(table: Floats, features: Indices, scale: Floats, panels: Floats, out: Floats) -> None:
    """The products of every sample with every other."""
    n_panels = len(panels)
    mirrored = len(features) >= _WORTH_MIRRORING
    for start in range(0, len(features), DEPTH):
        chunk = features[start : start + DEPTH]
        pack(table, chunk, scale, 0, n_panels * LANES, panels)
        for p in range(n_panels):
            for q in range(p + 1 if mirrored else n_panels):
                row, column = p * LANES, q * LANES
                add_tile(panels[p], 0, panels[q], 0, len(chunk), out, row, column, 1.0, start == 0)
    if mirrored:
        for row in range(0, n_panels * LANES, LANES):
            for column in range(row):
                for offset in range(LANES):
                    out[column, row + offset] = item(out, (row + offset, column))
