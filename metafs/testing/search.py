"""Checks of operators, strategies, encodings and recipes, on small made-up problems."""

from collections.abc import Callable
from typing import Any

import numpy as np

from metafs.arrays import Array, Floats
from metafs.errors import InputError
from metafs.function_problem import FunctionProblem
from metafs.kernel.context import Context
from metafs.kernel.encoding import Space
from metafs.kernel.population import Population
from metafs.recipes.recipe import Recipe
from metafs.recipes.tree import step
from metafs.search import Search, minimize
from metafs.specs import Spec, as_table, build
from metafs.testing.faults import (
    Fault,
    expect_shape,
    global_randomness_untouched,
    repeatable,
    unchanged,
)

# An odd population and a budget that it does not divide, so that the last batch is cut.
_POPULATION, _BUDGET, _DIMENSIONS = 13, 150, 23
_BIAS_BITS, _BIAS_BUDGET, _BIAS_SEEDS, _BIAS_SHIFT = 100, 300, 3, 100.0


def _problem(continuous: bool, max_size: int | None = None) -> FunctionProblem:
    if continuous:
        upper = np.arange(_DIMENSIONS) + 1.0
        return FunctionProblem(lambda x: np.square(x - 0.5).sum(axis=1), bounds=(-2, upper))
    hidden = np.arange(_DIMENSIONS) % 3 == 0
    problem = FunctionProblem(lambda m: (m != hidden).sum(axis=1), _DIMENSIONS, max_size=max_size)
    problem.ranking = lambda _: np.arange(_DIMENSIONS)
    return problem


def _exercise(recipe: Recipe, problem: FunctionProblem) -> None:
    def evaluated() -> Array:
        search = Search(problem, recipe, max_evaluations=_BUDGET, random_state=0)
        batches: list[Array] = []

        def evaluate(solutions: Array) -> Floats:
            batches.append(solutions)
            return problem.evaluate(solutions)

        search.toolbox.register("evaluate", evaluate)
        for root in recipe.plan():
            for inner in root.walk():
                search.toolbox.decorate(inner.alias, _watched)
        result = search.run()
        if not np.array_equal(
            problem.evaluate(result.population.solutions), result.population.costs
        ):
            raise Fault("leaves members whose costs are not those of their solutions.")
        return np.concatenate(batches)

    with global_randomness_untouched():
        repeatable(evaluated)


def _watched(function: Callable[[Population, Context], Any]) -> Callable[..., Any]:
    def call(population: Population, context: Context) -> Any:
        if np.isnan(population.positions).any():
            raise Fault("leaves members at NaN positions.")
        with unchanged([population.positions, population.solutions, population.costs]):
            return function(population, context)

    return call


def _check_operator(spec: Spec) -> None:
    # Beside a step that always evaluates, since a selection alone never ends.
    operator = build(spec, "operator")
    search = step("cycle", spec, "random.sample")
    if operator.only_judges:
        search = step("chain", "random.sample", spec)
    encodings: list[Spec] = ["threshold", "tanh", step("top-k", k=5)]
    for encoding in encodings if operator.needs_masks else [*encodings, "real"]:
        recipe = Recipe(search=search, encoding=encoding, population=_POPULATION)
        _exercise(recipe, _problem(encoding == "real"))


def _check_strategy(spec: Spec) -> None:
    try:
        search = {"steps": ["tlbo.teacher", "tlbo.learner"], **as_table(spec)}
        recipe = Recipe(search=search, population=_POPULATION)
    except InputError:  # a stage that takes no steps
        recipe = Recipe(search=spec, population=_POPULATION)
    for continuous in (False, True):
        _exercise(recipe, _problem(continuous))


def _check_encoding(spec: Spec) -> None:
    encoding = build(spec, "encoding")
    problem = _problem(True) if encoding.continuous else _problem(False, max_size=9)
    space, rng = Space(encoding, problem), np.random.default_rng(0)
    positions = encoding.place(encoding.sample(_POPULATION, space, rng), space)
    solutions = repeatable(lambda: encoding.decode(positions, space), [positions])
    expect_shape(solutions, positions.shape)
    if space.binary:
        if solutions.dtype != bool:
            raise Fault(f"decodes to {solutions.dtype}; masks are boolean.")
        masks = rng.permuted(np.tile(np.arange(_DIMENSIONS) < 9, (_POPULATION, 1)), axis=1)
        encoded = repeatable(lambda: encoding.encode(masks, positions, space), [masks, positions])
        if not np.array_equal(encoding.decode(encoded, space), masks):
            raise Fault("`encode` gives positions that do not decode to the masks.")
    _exercise(Recipe(extends="tlbo", encoding=spec, population=_POPULATION), problem)


def _check_recipe(name: str) -> None:
    recipe = Recipe.load(name).with_parameters(stop__seconds=None)
    continuous = any(inner.encoding.continuous for inner in recipe.plan()[-1].walk())
    _exercise(recipe, _problem(True) if continuous else _problem(False, max_size=9))


def biases(spec: Spec) -> tuple[float | None, float | None]:
    """Toward the origin and toward the empty mask; None for what the operator cannot do alone."""
    operator = build(spec, "operator")
    if operator.only_selects:
        return None, None
    recipe = Recipe(search=spec, max_evaluations=_BIAS_BUDGET)

    def mean_cost(problem: FunctionProblem) -> float:
        runs = [minimize(problem, recipe, random_state=seed) for seed in range(_BIAS_SEEDS)]
        return float(np.mean([run.cost for run in runs]))

    def sphere(shift: float) -> float:
        centre = np.resize([shift, -shift], 10)
        bounds = centre - 5, centre + 5
        problem = FunctionProblem(lambda x: np.square(x - centre).sum(axis=1), bounds=bounds)
        return float(np.log10(mean_cost(problem) + 1e-12))

    def wrong_bits(hidden: Array) -> float:
        return mean_cost(FunctionProblem(lambda m: (m != hidden).mean(axis=1), _BIAS_BITS))

    sparse = np.arange(_BIAS_BITS) % 10 == 0
    try:
        empty = wrong_bits(~sparse) - wrong_bits(sparse)
    except InputError:  # it needs data
        return None, None
    return None if operator.needs_masks else sphere(_BIAS_SHIFT) - sphere(0), empty


CHECKS: dict[str, Callable[[Any], None]] = {
    "operator": _check_operator,
    "strategy": _check_strategy,
    "encoding": _check_encoding,
    "recipe": _check_recipe,
}
