"""Compiles kernels, and runs them."""

from functools import partial
from typing import Any

from numba import njit

compiled: Any = partial(njit, cache=True, nogil=True)


def on_threads(work: Any, parts: Any, n_jobs: int | None) -> list[Any]:
    return [work(part) for part in parts]
