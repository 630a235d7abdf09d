import numpy as np
import pytest

from metafs.runs.scale_guard import ScaleGuard


def intensities(n_rows, seed):
    """Genes of many levels, with additive noise that takes the dim ones below zero."""
    rng, levels = np.random.default_rng(seed), np.geomspace(60, 8000, 12)
    return levels * rng.lognormal(0, 0.7, (n_rows, 12)) + rng.normal(0, 80, (n_rows, 12))


def logged(X):
    return np.log2(np.maximum(X, 1))


OLD, NEW = intensities(40, 0), intensities(200, 1)


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        (OLD, logged(NEW), "look logged"),
        (OLD, logged(NEW) / np.log2(10), "look logged"),
        (OLD, np.log(np.where(NEW > 0, NEW, np.nan)), "look logged"),
        (logged(OLD), NEW, "look raw"),
        (OLD, NEW * 1000, "1,000 times too large"),
        (OLD, (NEW - NEW.mean(axis=0)) / NEW.std(axis=0), "look standardised"),
        (OLD, NEW * 1e9, "nothing like"),
    ],
)
def test_other_scales_are_stopped_in_a_file_and_alone(old, new, cause):
    guard = ScaleGuard.of(old)
    assert cause in guard.mismatch(new).cause
    assert np.mean([guard.mismatch(row[None]) is not None for row in new[:50]]) >= 0.98


@pytest.mark.parametrize(
    "change",
    [np.asarray, logged, np.sign, lambda X: X / 1e9, lambda X: (X > 900) * np.ceil(X / 900)],
)
@pytest.mark.parametrize("brightness", [0.7, 1, 1.5])
def test_sound_samples_pass(change, brightness):
    guard, new = ScaleGuard.of(change(OLD)), change(brightness * NEW)
    assert guard.mismatch(new) is None
    assert not any(guard.mismatch(row[None]) for row in new[:50])


def test_one_wild_value_is_no_change_of_scale():
    assert ScaleGuard.of(OLD).mismatch(NEW[:1] * np.r_[1e6, np.ones(11)]) is None


def test_logged_samples_among_sound_ones_are_picked_out():
    mixed = NEW.copy()
    mixed[[5, 70]] = logged(mixed[[5, 70]])
    assert ScaleGuard.of(OLD).mismatch(mixed).samples.tolist() == [5, 70]


def test_held_out_patients_pass_and_their_logged_copies_do_not(data_dir):
    rng, false_alarms, caught = np.random.default_rng(1), [], []
    for path in sorted((data_dir / "microarray").glob("*.npz")):
        X = np.load(path)["X"]
        X = rng.permutation(X[:, rng.choice(X.shape[1], 20, replace=False)])
        guard, new = ScaleGuard.of(X[:40]), X[40:]
        assert guard.mismatch(new) is None
        false_alarms += [guard.mismatch(row[None]) is not None for row in new]
        caught += [guard.mismatch(logged(row[None])) is not None for row in new]
    assert np.mean(false_alarms) < 0.01
    assert np.mean(caught) > 0.95
