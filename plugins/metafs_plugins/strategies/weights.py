"""Lists that give each of a strategy's steps a weight."""

from collections.abc import Sized

import numpy as np

from metafs import InputError
from metafs.arrays import Floats


def proportions(weights: tuple[float, ...] | None, steps: Sized, name: str) -> Floats:
    """The weights scaled to sum to 1; equal ones for None."""
    if weights is not None and len(weights) != len(steps):
        raise InputError(f"`{name}` has {len(weights)} entries for {len(steps)} steps.")
    values = np.array(weights or [1.0] * len(steps))
    scaled: Floats = np.divide(values, values.sum())
    return scaled
