import itertools
from dataclasses import dataclass

import numpy as np
import pytest
from typer.testing import CliRunner

import metafs
from metafs import step
from metafs.cli import app
from metafs.hooks import HOOKS
from metafs.registry import registry
from metafs.testing import assert_conforms, check

BUILT_IN = [
    name
    for kind in HOOKS
    for name, entries in registry().entries(kind).items()
    if entries[0].plugin.startswith("builtin-")
]


@pytest.mark.parametrize("name", dict.fromkeys(BUILT_IN))
def test_every_built_in_conforms(name):
    for report in check(name):
        assert report.faults == []
        if report.skipped:
            pytest.skip(report.skipped)


def overwrite(population, context):
    population.positions[0] = 0


def force_write(population, context):
    population.positions.setflags(write=True)
    population.positions[0] = 0
    return population.positions


CALLS = itertools.count()


@pytest.mark.parametrize(
    ("propose", "fault"),
    [
        (lambda p, c: np.random.default_rng().random(p.positions.shape), "not deterministic"),
        (lambda p, c: np.random.random(p.positions.shape), "not deterministic"),  # noqa: NPY002
        (lambda p, c: c.uniform(len(p)) ** (1 + next(CALLS)), "not deterministic"),
        (lambda p, c: np.random.seed(next(CALLS)) or p.positions, "global"),  # noqa: NPY002
        (overwrite, "writes to its input"),
        (force_write, "writes to its input"),
        (lambda p, c: p.positions[1:], r"shape \(12, 23\); expected \(13, 23\)"),
        (lambda p, c: None, "shape"),
        (lambda p, c: metafs.Move(p.positions[:1], [99]), "out of bounds"),
        (lambda p, c: p.positions * np.nan, "NaN"),
        (lambda p, c: metafs.Masks(p.solutions), "continuous"),
    ],
)
def test_faulty_operators_are_caught(fresh_registry, propose, fault):
    metafs.register("bad", type("Bad", (metafs.Operator,), {"propose": staticmethod(propose)}))
    with pytest.raises(AssertionError, match=fault):
        assert_conforms("bad")


def test_other_faulty_components_are_caught(fresh_registry):
    @metafs.register("undecorated")
    class Undecorated(metafs.Operator):
        weight: float = 0.5

        def propose(self, population, context):
            return population.positions

    @metafs.register("repeats")
    class Repeats(metafs.Filter):
        def select(self, training, n_features=None):
            return np.zeros(n_features, int)

    @metafs.register("centres")
    class Centres(metafs.Filter):
        def select(self, training, n_features=None):
            training.X[:] -= 1
            return np.arange(n_features)

    @metafs.register("lopsided")
    class Lopsided(metafs.Encoding):
        def decode(self, positions, space):
            return positions > 0.9

    @metafs.register("flatters")
    class Flatters(metafs.Scorer):
        def prepare(self, validation):
            return lambda masks: np.ones(len(masks))

    for name, fault in {
        "undecorated": "add @dataclass",
        "repeats": "distinct column numbers",
        "centres": "writes to its input",
        "lopsided": "do not decode to the masks",
        "flatters": "disagrees with scikit-learn",
    }.items():
        assert fault in check(name)[0].faults[0]


def test_a_required_parameter_is_asked_for(fresh_registry):
    @metafs.register("scaled")
    @dataclass(frozen=True, kw_only=True)
    class Scaled(metafs.Operator):
        factor: float

        def propose(self, population, context):
            return population.positions * self.factor

    assert "factor" in check("scaled")[0].skipped
    assert check(step("scaled", factor=0.5))[0].origin_bias > 3


def test_bias_is_measured():
    [wolves], [learner] = check("gwo.hunt"), check("tlbo.learner")
    assert wolves.origin_bias > 1 > 0.01 > abs(learner.origin_bias)
    assert wolves.empty_bias > 0.1 > abs(learner.empty_bias)


def test_the_command_exits_with_1_on_a_fault(fresh_registry, tmp_path):
    (tmp_path / "bad.py").write_text(
        "import metafs\n@metafs.register('bad')\nclass Bad(metafs.Operator):\n"
        "    def propose(self, population, context): return population.positions.T"
    )
    result = CliRunner().invoke(app, ["check", str(tmp_path / "bad.py")])
    assert result.exit_code == 1
    assert "proposed shape (23, 13)" in result.stdout
    assert CliRunner().invoke(app, ["check", "jaya.move"]).exit_code == 0


def test_an_encoding_that_moves_to_nan_is_told_so(fresh_registry):
    members = {"decode": lambda _, x, space: x > 0.5, "move": lambda _, x, *rest: x * np.nan}
    metafs.register("mine", type("Mine", (metafs.Encoding,), members))
    assert check("mine")[0].faults == ["leaves members at NaN positions."]


def test_a_file_that_provides_nothing_is_told_so(fresh_registry, tmp_path):
    (tmp_path / "mine.py").write_text("import metafs")
    with pytest.raises(metafs.InputError, match="provides nothing"):
        check(tmp_path / "mine.py")
