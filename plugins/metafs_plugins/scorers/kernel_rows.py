"""Rows of a linear or RBF kernel matrix, computed when first needed. A gamma of 0 means linear."""

from math import log
from typing import NamedTuple

import numpy as np

from metafs.arrays import Floats, Indices
from metafs_plugins.scorers.products import empty_panels, gram
from metafs_plugins.scorers.simd import (
    LANES,
    aligned_zeros,
    filled,
    item,
    load,
    low_bits_to_exponent,
    maximum,
    multiply_add,
    store,
    subroutine,
)

# With more samples, a matrix of all their products takes too much memory, and most goes unread.
_MOST_FOR_MATRIX = 4096
# Adding this rounds a float32 to a whole number, and leaves that number's exponent in the low bits.
_ROUNDER = 1.5 * 2**23 + 127


class Rows(NamedTuple):
    """When every slot is taken, the oldest row makes way."""

    panels: Floats
    products: Floats  # empty if there are too many samples
    norms: Floats
    values: Floats  # (slots, samples)
    slot_of: Indices  # by sample, or -1; the last entry is the slot filled last
    sample_in: Indices  # by slot


def empty_rows(n_samples: int, megabytes: float) -> Rows:
    in_matrix = n_samples if n_samples <= _MOST_FOR_MATRIX else 0
    n_slots = int(np.clip(megabytes * 2**20 / (4 * n_samples), 2, n_samples))
    return Rows(
        empty_panels(in_matrix, np.float32),
        aligned_zeros((in_matrix, in_matrix + LANES), np.float32),
        aligned_zeros((n_samples + LANES,), np.float32),
        aligned_zeros((n_slots, n_samples + LANES), np.float32),
        np.zeros(n_samples + 1, np.intp),
        np.zeros(n_slots, np.intp),
    )


@subroutine
def measure(table: Floats, chosen: Indices, scale: Floats, rows: Rows) -> tuple[float, float]:
    """Turn to a new subset or scale. Returns the two largest squared norms, or NaN."""
    panels, products, norms = rows[:3]
    if len(products):
        gram(table, chosen, scale, panels, products)
        for sample in range(len(products)):
            norms[sample] = item(products, (sample, sample))
    else:
        for sample in range(0, table.shape[1], LANES):
            total = filled(table, 0)
            for k in range(len(chosen)):
                vector = load(table, (item(chosen, k), sample)) * item(scale, item(chosen, k))
                total = multiply_add(vector, vector, total)
            store(norms, sample, total)
    first = second = 0.0
    for sample in range(table.shape[1]):
        norm = item(norms, sample)
        if norm != norm:
            return np.nan, np.nan
        if norm > second:
            first, second = (norm, first) if norm > first else (first, norm)
    return first, second


@subroutine
def fill_row(
    table: Floats, chosen: Indices, scale: Floats, gamma: float, rows: Rows, sample: int, keep: int
) -> int:
    """Put a sample's kernel row in a slot other than `keep`, and return the slot."""
    _, products, norms, values, slot_of, sample_in = rows
    slot = slot_of[-1] + 1
    slot = 0 if slot == len(values) else slot
    if slot == keep:
        slot = (slot + 1) % len(values)
    if slot_of[sample_in[slot]] == slot:
        slot_of[sample_in[slot]] = -1
    slot_of[-1] = slot_of[sample] = slot
    sample_in[slot] = sample

    n_samples = table.shape[1]
    source, source_row = products, sample
    if not len(products):
        source, source_row = values, slot
        for at in range(0, n_samples, LANES):
            store(values, (slot, at), filled(values, 0))
        for k in range(len(chosen)):
            feature = item(chosen, k)
            factor = item(scale, feature)
            own = item(table, (feature, sample)) * factor
            for at in range(0, n_samples, LANES):
                others = load(table, (feature, at)) * factor
                store(values, (slot, at), multiply_add(others, own, load(values, (slot, at))))
    own_norm, rate = item(norms, sample), gamma / log(2.0)
    for at in range(0, n_samples, LANES):
        value = load(source, (source_row, at))
        if gamma:
            power = maximum(multiply_add(value, 2, (0 - load(norms, at)) - own_norm) * rate, -64)
            whole = power + _ROUNDER
            part = power - (whole - _ROUNDER)
            # 2 ** part on [-0.5, 0.5], with the coefficients of the Cephes library.
            value = multiply_add(part, 1.535336188319500e-4, 1.339887440266574e-3)
            value = multiply_add(value, part, 9.618437357674640e-3)
            value = multiply_add(value, part, 5.550332471162809e-2)
            value = multiply_add(value, part, 2.402264791363012e-1)
            value = multiply_add(value, part, 6.931472028550421e-1)
            value = multiply_add(value, part, 1) * low_bits_to_exponent(whole)
        store(values, (slot, at), value)
    return slot  # type: ignore[no-any-return]
