import random
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from deap.base import Toolbox
from deap.tools import Logbook

import metafs
from metafs import FunctionProblem, InputError, minimize
from searching import hidden_mask, sphere, watch


def test_a_seed_fixes_the_run_and_global_state_plays_no_part():
    def history(seed):
        random.seed()
        return list(minimize(sphere(), "btlbo-co", max_evaluations=200, random_state=seed).history)

    with ThreadPoolExecutor(2) as pool:
        first, second, other = pool.map(history, [0, 0, 1])
    assert first == second != other


def test_history_accounts_for_every_evaluation_and_improvement():
    result = minimize(hidden_mask(), "tlbo-eho", random_state=0)
    table = result.contributions()
    assert isinstance(result.history, Logbook)
    assert list(table.index) == ["initial", "eho", "tlbo.teacher", "tlbo.learner", "local.reflect"]
    assert table["evaluations"].sum() == 2000
    assert table["gain"].sum() == result.history[0]["best"] - result.cost
    assert (table["improvements"][1:] > 0).all()
    assert result.history[-1]["size"] == result.x.sum()


def test_stops_on_target():
    result = minimize(hidden_mask(), "ga", target=3, random_state=0)
    assert result.stopped_by == "target"
    assert result.cost <= 3 < result.history[-2]["best"]


def test_stops_on_stagnation():
    flat = FunctionProblem(lambda masks: np.ones(len(masks)), n_bits=5)
    result = minimize(flat, "tlbo", stagnation=100)
    assert (result.stopped_by, result.n_evaluations) == ("stagnation", 120)


def test_stops_on_time():
    slow = FunctionProblem(lambda masks: time.sleep(0.02) or masks.sum(axis=1), n_bits=5)
    result = minimize(slow, "tlbo", max_seconds=0.01)
    assert (result.stopped_by, result.n_evaluations) == ("time", 20)


def test_callbacks_see_each_step_and_can_stop():
    seen = []
    callbacks = [lambda record, _: record["evaluations"] >= 60, lambda r, _: seen.append(r["step"])]
    assert minimize(hidden_mask(), "tlbo", callbacks=callbacks).stopped_by == "callback"
    assert seen == ["initial", "tlbo.teacher", "tlbo.learner"]


def test_only_true_stops_a_search():
    result = minimize(hidden_mask(), "ga", max_evaluations=60, callbacks=[lambda *_: 17])
    assert result.stopped_by == "budget"


def test_leaving_a_penalty_behind_is_no_gain():
    problem = FunctionProblem(lambda m: np.where(m.sum(1) > 8, 1e100 * m.sum(1), m.sum(1)), 40)
    result = minimize(problem, "ga", random_state=0)
    assert result.history[0]["best"] > 1e100
    assert 0 < result.contributions()["gain"].sum() <= 8


def test_a_bare_boolean_array_is_masks_and_a_number_is_one_row():
    search = metafs.Search(hidden_mask(ones=1), "btlbo", max_evaluations=41, random_state=0)
    search.toolbox.register("tlbo_teacher", lambda members, _: np.ones((20, 40), bool))
    search.toolbox.register("tlbo_learner", lambda members, _: metafs.Jump(members[3].positions, 3))
    result = search.run()
    assert result.history.select("spent") == [20, 20, 1]
    assert result.population.solutions.all()


def test_a_strategy_that_returns_nothing_is_named():
    search = metafs.Search(hidden_mask(), "tlbo")
    search.toolbox.register("cycle", lambda *_: None)
    with pytest.raises(InputError, match="'cycle': `advance` must return"):
        search.run()


def test_register_and_decorate_change_the_run():
    search = metafs.Search(hidden_mask(), "tlbo", max_evaluations=60, random_state=0)
    assert isinstance(search.toolbox, Toolbox)
    search.toolbox.register("tlbo_learner", lambda members, _: np.ones_like(members.positions))
    search.toolbox.decorate("evaluate", lambda evaluate: lambda masks: -evaluate(masks))
    result = search.run()
    assert result.x.all()
    assert result.cost == -30


def test_initial_solutions_are_in_the_first_population():
    assert minimize(sphere(2), "co", initial=[[1.5, 1.5]], max_evaluations=1).cost == 0
    problem = hidden_mask(4, max_size=2)
    batches = watch(problem)
    minimize(problem, "tlbo", initial=[[1, 0, 0, 1], [1, 1, 1, 0]], max_evaluations=20)
    assert batches[0][0].tolist() == [True, False, False, True]
    assert batches[0][1].sum() == 2


@pytest.mark.parametrize("recipe", ["btlbo-co", "nsga2", "firefly", "pso", "tlbo-eho"])
def test_nan_costs_never_win(recipe):
    problem = FunctionProblem(lambda x: np.where(x[:, 0] < 0.5, np.nan, x[:, 0]), bounds=([0], 1))
    assert 0.5 <= minimize(problem, recipe, max_evaluations=400, random_state=0).cost < 0.52


def test_a_cost_function_that_writes_to_its_input_spoils_nothing():
    def cost(x):
        x -= 1.5
        return np.square(x).sum(axis=1)

    result = minimize(FunctionProblem(cost, bounds=([-5, -5], 5)), "tlbo", random_state=0)
    np.testing.assert_allclose(result.x, 1.5, atol=1e-3)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: FunctionProblem(np.sum), "either n_bits or bounds"),
        (lambda: FunctionProblem(np.sum, 0), "positive whole number"),
        (lambda: FunctionProblem(np.sum, 3, max_size=0), "max_size"),
        (lambda: FunctionProblem(np.sum, 3, min_size=4), "min_size"),
        (lambda: FunctionProblem(np.sum, bounds=([0, 2], [1, 1])), "dimension 1"),
        (lambda: FunctionProblem(np.sum, bounds=([0], [np.inf])), "finite"),
        (lambda: FunctionProblem(np.sum, bounds=([0, 0], [1, 1, 1])), "equal length"),
        (lambda: minimize(FunctionProblem(np.sum, 3)), r"shape \(\) for 20 solutions"),
        (lambda: minimize(FunctionProblem(lambda m: m.sum(1) * np.nan, 3), "ga"), "NaN"),
        (lambda: FunctionProblem(np.sum, 9, max_size=2.5), "whole numbers"),
        (lambda: FunctionProblem(np.sum, bounds=[(-5, 5), (-5, 5)]), "not a pair for each"),
        (lambda: minimize(hidden_mask(2), initial=[0.1, 0.9]), "only True and False"),
        (lambda: minimize(np.sum), "FunctionProblem"),
        (lambda: minimize(sphere(), "tlob"), "Did you mean 'tlbo'"),
        (lambda: minimize(sphere(), max_evaluations=0), "max_evaluations"),
        (lambda: minimize(sphere(), random_state=-1), "random_state"),
        (lambda: minimize(sphere(), initial=[1, 2]), "rows of 6"),
        (lambda: minimize(sphere(), {"search": "local.flip"}), "continuous problem has none"),
        (lambda: minimize(hidden_mask(), {"extends": "co", "encoding": "real"}), "needs masks"),
        (lambda: minimize(hidden_mask(), {"search": "init.filter"}), "needs data to rank"),
    ],
)
def test_mistakes_are_named(call, message):
    with pytest.raises(InputError, match=message):
        call()
