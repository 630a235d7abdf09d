"""The faults that any kind of component can have."""

import random
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np

from metafs.arrays import Array


class Fault(Exception):
    """Something that a component must not do."""


def repeatable(run: Callable[[], Any], inputs: Sequence[Array] = ()) -> Array:
    """What `run` gives, provided that it gives it twice, without NaN, and spares its inputs."""
    with unchanged(inputs):
        first, second = np.asarray(run()), np.asarray(run())
    if first.dtype.kind == "f" and np.isnan(first).any():
        raise Fault("gives NaN.")
    if not np.array_equal(first, second):
        raise Fault(
            "is not deterministic: two runs with one seed differ. "
            "Use only the generator or seed that it is given, and keep no state between runs."
        )
    return first


@contextmanager
def unchanged(inputs: Sequence[Array]) -> Iterator[None]:
    originals = [array.tobytes() for array in inputs]
    yield
    if [array.tobytes() for array in inputs] != originals:
        raise Fault("writes to its input. Change a copy.")


def expect_shape(values: Array, shape: tuple[int, ...]) -> None:
    if values.shape != shape:
        raise Fault(f"gives shape {values.shape}; expected {shape}.")


@contextmanager
def global_randomness_untouched() -> Iterator[None]:
    def states() -> str:
        return repr((random.getstate(), np.random.get_state()))  # noqa: NPY002

    before = states()
    yield
    if states() != before:
        raise Fault("uses or seeds a global random generator. Use the one that it is given.")
