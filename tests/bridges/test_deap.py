import random
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from deap import base, tools
from numpy.testing import assert_allclose

import metafs
from metafs import step
from searching import hidden_mask, proposed, sphere, stage

SIMPLE_GA = step(
    "chain",
    step("deap.selTournament", tournsize=3),
    step("deap.cxTwoPoint", probability=0.9),
    step("deap.mutFlipBit", indpb=0.02),
    accept="always",
    elites=1,
)


def test_a_genetic_algorithm_of_stock_functions_solves_and_repeats_in_threads():
    def run(_):
        return metafs.minimize(hidden_mask(), {"search": SIMPLE_GA}, random_state=0)

    state = random.getstate()
    with ThreadPoolExecutor(2) as pool:
        first, second = pool.map(run, range(2))
    assert first.cost == 0
    assert list(first.history) == list(second.history)
    assert random.getstate() == state


@pytest.mark.parametrize("encoding", ["tanh", "real"])
@pytest.mark.parametrize("name", ["cxOnePoint", "cxTwoPoint", "cxUniform"])
def test_crossover_loses_no_gene(name, encoding):
    parents = [[0] * 100, [1] * 100]
    children = proposed(*stage(f"deap.{name}", parents, [1, 2], encoding=encoding))
    assert_allclose(children.sum(axis=0), 1)
    assert 0 < children[0].sum() < 100


def test_bounded_functions_get_the_problems_bounds():
    mutation = step("deap.mutPolynomialBounded", indpb=0.3)
    search = step("chain", "deap.selTournament", "deap.cxSimulatedBinaryBounded", mutation)
    assert metafs.minimize(sphere(), {"search": search}, random_state=0).cost < 0.05


def test_selection_minimises_and_costs_nothing():
    population, context = stage(step("deap.selBest", k=2), [[0.1], [0.2], [0.3]], [3, 1, 2])
    assert context(population).costs.tolist() == [1, 2, 1]
    assert context.evaluations == 0


def test_ones_own_function(fresh_registry):
    def clear(individual, count):
        for place in random.sample(range(len(individual)), count):
            individual[place] = 0
        return (individual,)

    metafs.register("my.clear", metafs.from_deap(clear, genes="bits"))
    children = proposed(*stage(step("my.clear", count=3), np.ones((2, 9)), [1, 2], encoding="v2"))
    assert children.sum(axis=1).tolist() == [6, 6]
    with pytest.raises(metafs.InputError, match="count"):
        metafs.Recipe(search="my.clear")
    with pytest.raises(metafs.InputError, match="first argument"):
        metafs.from_deap(lambda x: x)
    with pytest.raises(metafs.InputError, match="Did you mean 'bits'"):
        metafs.from_deap(clear, genes="bit")


def test_a_function_from_a_deap_toolbox_keeps_its_arguments(fresh_registry):
    toolbox = base.Toolbox()
    toolbox.register("mutate", tools.mutFlipBit, indpb=1.0)
    metafs.register("mine", metafs.from_deap(toolbox.mutate, genes="bits"))
    assert not proposed(*stage("mine", np.ones((2, 9)), [1, 2], encoding="v2")).any()


def test_a_function_that_cannot_work_here_is_named():
    with pytest.raises(metafs.InputError, match="cxTwoPoint' does not work"):
        metafs.minimize(hidden_mask(1), {"search": "deap.cxTwoPoint"})
