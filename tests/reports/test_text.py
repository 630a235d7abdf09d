import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from matplotlib import cbook

from metafs.plots.metrics import written, written_difference, written_p
from metafs.plots.text import latex, literal, one_line, shortened
from metafs.reports.page import series


@settings(max_examples=200, derandomize=True, deadline=None, database=None)
@given(st.text("$\\_^{}a \n"))
def test_matplotlib_never_takes_a_name_for_mathematics(name):
    given = literal(name)
    assert not cbook.is_math_text(given)
    assert not given.startswith("_")
    assert given.replace(r"\$", "$").lstrip("\N{ZERO WIDTH SPACE}") == one_line(name)


def test_latex_escapes():
    assert latex(r"a_b & 5% \x{$}") == r"a\_b \& 5\% \textbackslash{}x\{\$\}"
    assert latex("[a]--b\n\n^") == r"{[}a{]}-{}-b  \textasciicircum{}"


def test_long_names_keep_both_ends_and_stay_distinct():
    names = ["short", "abcdefgh1stuvwxyz", "abcdefgh2stuvwxyz", "遺伝子の発現量です"]
    assert shortened(names, 9) == ["short", "abcde…xyz #2", "abcde…xyz #3", "遺伝…す"]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (written("accuracy", 0.99996), "99.9%"),
        (written("accuracy", 1.0), "100.0%"),
        (written("auc", 0.99996), "0.999"),
        (written("r2", -0.25), "\N{MINUS SIGN}0.250"),
        (written("rmse", 54321.9), "54,322"),
        (written("cost", 1.234567e-9), "1.235e\N{MINUS SIGN}09"),
        (written("mcc", np.nan), "\N{EN DASH}"),
        (written_difference("accuracy", 0.0123), "+1.2"),
        (written_p(0.04996), "0.049"),
        (written_p(1e-9), "< 0.001"),
        (series("abc"), "a, b and c"),
        (series("abcdef", 3), "a, b and 4 others"),
    ],
)
def test_figures_as_written(text, expected):
    assert text == expected
