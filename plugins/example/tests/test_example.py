import numpy as np

import metafs


def test_conforms():
    metafs.testing.assert_conforms("example")


def test_the_hybrid_finds_a_hidden_mask():
    hidden = np.arange(40) % 4 == 0
    problem = metafs.FunctionProblem(lambda masks: (masks != hidden).sum(axis=1), n_bits=40)
    result = metafs.minimize(problem, "example-hybrid", random_state=0)
    assert np.array_equal(result.x, hidden)
    assert result.contributions().loc["example.differential", "improvements"] > 0
