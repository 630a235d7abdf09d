"""The look that the figures share. It is set on the axis, never in Matplotlib's settings."""

from collections.abc import Sequence
from typing import Any, Literal

from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator
from matplotlib.transforms import ScaledTranslation

from metafs.plots.metrics import is_share
from metafs.plots.text import literal

BLUE, ORANGE, GREY, PALE = "#1f64a8", "#d9730d", "#77828e", "#c3cad2"
# After Okabe and Ito, and Tol. Past the sixth, line and marker shapes differ too.
_COLOURS = (
    *(BLUE, ORANGE, "#009e73", "#cc5f9c", "#56b4e9", "#b59a00"),
    *("#5b3fa0", "#a3262a", "#14636b", "#8c5a2b", "#86b832", "#22252a"),
)
_LINES = ("-", "--", "-.", ":")
_MARKERS = "os^DvP<X>*"
MOST_NAMED = len(_COLOURS)
WIDTH, HEIGHT = 5.6, 3.5


def axes(
    ax: Axes | None,
    width: float = WIDTH,
    height: float = HEIGHT,
    grid: Literal["x", "y", "both"] | None = "y",
) -> Axes:
    """The given axis, or one on a new figure of this size in inches."""
    if ax is None:
        ax = Figure(figsize=(width, height), layout="constrained").add_subplot()
    ax.spines[["top", "right"]].set_visible(False)
    if grid:
        ax.grid(axis=grid, color=GREY, alpha=0.18, linewidth=0.7)
        ax.set_axisbelow(True)
    return ax


def row_axes(ax: Axes | None, names: Sequence[str], row_height: float = 0.3) -> Axes:
    """With a row for each label, the first on top, at 0, 1, 2..."""
    ax = axes(ax, WIDTH - 0.9, max(1.6, 0.6 + row_height * len(names)), grid="x")
    ax.set_yticks(range(len(names)), names)
    ax.set_ylim(len(names) - 0.4, -0.6)
    ax.tick_params(axis="y", length=0)
    ax.spines["left"].set_visible(False)
    return ax


def colour(index: int) -> str:
    return _COLOURS[index % len(_COLOURS)]


def line_style(index: int) -> dict[str, Any]:
    return {"color": colour(index), "linestyle": _LINES[index // 6 % len(_LINES)]}


def marker(index: int) -> str:
    return _MARKERS[index % len(_MARKERS)]


def scale(axis: Axis, title: str, metric: str = "", *, whole: bool = False) -> None:
    """Title an axis and give it a few round ticks, as percentages if `metric` is a share."""
    axis.set_label_text(literal(title))
    axis.set_major_locator(MaxNLocator(7, steps=[1, 2, 5, 10], integer=whole, min_n_ticks=1))
    if is_share(metric):
        axis.set_major_formatter(_percentage)
    elif whole:
        axis.set_major_formatter("{x:,.0f}")


def _percentage(share: float, _: float) -> str:
    """The margins of a plot can reach past what a share can be."""
    return literal(f"{round(100 * share, 6):zg}%") if -1e-9 < share < 1 + 1e-9 else ""


def size_scale(ax: Axes, sizes: Any) -> None:
    """Panel sizes along x; logarithmic if they span a wide range."""
    smallest, largest = max(min(sizes), 1), max(sizes)
    if largest <= 20 * smallest:
        scale(ax.xaxis, "Features in the panel", whole=True)
        return
    ax.set_xscale("log")
    ax.minorticks_off()
    steps = (1, 3) if largest <= 1000 * smallest else (1,)
    ticks = [step * 10**power for power in range(8) for step in steps]
    ticks = [tick for tick in ticks if smallest / 1.3 <= tick <= largest * 1.3]
    ax.set_xticks(ticks, [f"{tick:,}" for tick in ticks])
    ax.set_xlabel("Features in the panel (log scale)")


def legend_below(ax: Axes, *, columns: int = 2, points: float = 36, **options: Any) -> None:
    """Under the axis and its title, where it hides nothing."""
    from_corner = ax.transAxes + ScaledTranslation(0, -points / 72, ax.figure.dpi_scale_trans)
    ax.legend(
        loc="upper center",
        bbox_to_anchor=(0.5, 0),
        bbox_transform=from_corner,
        ncols=columns,
        frameon=False,
        fontsize="small",
        columnspacing=1.2,
        borderaxespad=0,
        **options,
    )
