"""The function problems of a study: the standard ones by name, and from Python any `Problem`."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Annotated, Any

import numpy as np
from deap import benchmarks
from pydantic import Field

from metafs.arrays import Array, Bools, Floats
from metafs.errors import InputError, unknown
from metafs.function_problem import FunctionProblem
from metafs.kernel.problem import Problem
from metafs.recipes.tree import located
from metafs.studies.study import Section

MAX_DIMENSIONS = 1_000_000
_HIDDEN_MASK = "hidden-mask"
# Half the width of each function's usual box.
_HALF_WIDTHS = {
    "sphere": 100.0,
    "rosenbrock": 30.0,
    "rastrigin": 5.12,
    "ackley": 32.0,
    "griewank": 600.0,
}


class _Entry(Section):
    name: str | None = None
    use: str | None = None
    problem: Any = None
    dimensions: Annotated[int, Field(ge=2, le=MAX_DIMENSIONS)] = 30
    # Several algorithms drift to the origin, which flatters them if the optimum lies there.
    shifted: bool = True
    share: Annotated[float, Field(ge=0, le=1)] = 0.5


def read_problem(given: Any, place: int) -> tuple[str, Problem]:
    if not isinstance(given, Mapping):
        given = {"use" if isinstance(given, str) else "problem": given}
    with located(f"problems[{place}]"):
        entry = _Entry.of(given)
        if entry.use is not None and entry.problem is None:
            return entry.name or entry.use, _standard(entry.use, entry)
        if entry.use is not None or not isinstance(entry.problem, Problem):
            raise InputError("Give a function's name as `use`, or from Python a metafs.Problem.")
    return entry.name or f"problem-{place + 1}", entry.problem


def _standard(name: str, entry: _Entry) -> Problem:
    rng, size = np.random.default_rng(0), entry.dimensions
    if name == _HIDDEN_MASK:
        hidden = rng.permutation(size) < round(entry.share * size)
        return FunctionProblem(partial(_wrong_bits, hidden), n_bits=size)
    if name not in _HALF_WIDTHS:
        raise unknown("function", name, [*_HALF_WIDTHS, _HIDDEN_MASK])
    edge = np.full(size, _HALF_WIDTHS[name])
    shift = rng.uniform(-0.8, 0.8, size) * edge * entry.shifted
    return FunctionProblem(partial(_costs, getattr(benchmarks, name), shift), bounds=(-edge, edge))


def _wrong_bits(hidden: Bools, masks: Array) -> Floats:
    return np.asarray((masks != hidden).sum(axis=1), dtype=float)


def _costs(function: Callable[[list[float]], tuple[float]], shift: Floats, points: Array) -> Floats:
    return np.array([function(point)[0] for point in (points - shift).tolist()])
