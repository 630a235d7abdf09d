"""A plot as inline SVG, whose text is real text in the reader's own fonts."""

import re
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from io import StringIO
from typing import Any

import matplotlib
import matplotlib.figure
from markupsafe import Markup
from matplotlib.axes import Axes
from matplotlib.backends.backend_svg import FigureCanvasSVG, RendererSVG

_INK, _MUTED = "#1b2430", "#56616d"
_LOOK: dict[Any, Any] = {
    "svg.fonttype": "none",
    "font.family": "DejaVu Sans",
    "font.size": 9.5,
    "text.color": _INK,
    "axes.edgecolor": "#aab3bd",
    "axes.labelcolor": _MUTED,
    "axes.labelpad": 6,
    "axes.formatter.useoffset": False,
    "xtick.color": "#aab3bd",
    "ytick.color": "#aab3bd",
    "xtick.labelcolor": _INK,
    "ytick.labelcolor": _INK,
}
_NO_METADATA = dict.fromkeys(["Creator", "Date", "Format", "Type"])


@dataclass(frozen=True)
class Figure:
    title: str
    caption: str
    plot: Callable[[], Axes]
    wide: bool = False

    def svg(self, number: int) -> Markup:
        """`number` keeps the ids of one figure apart from those of the others on the page."""
        # The user's own settings must not restyle a report; rc_context puts them back.
        defaults = {k: v for k, v in matplotlib.rcParamsDefault.items() if k != "backend"}
        look = {k: v for k, v in defaults.items() if matplotlib.rcParams[k] != v} | _LOOK
        with matplotlib.rc_context(look | {"svg.hashsalt": str(number)}), warnings.catch_warnings():
            # Matplotlib only measures the text; the browser finds the glyphs.
            warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not")
            figure = self.plot().figure
            assert isinstance(figure, matplotlib.figure.Figure)
            document = _cropped(figure)
        document = document[document.index("<svg") :]
        return Markup(re.sub(r'<g id="[^"]*"|<style.*?</style>', _bare, document))


def _cropped(figure: matplotlib.figure.Figure) -> str:
    """Cut to what is drawn, so that long labels widen a figure and never squeeze it."""
    figure.set_layout_engine(None)
    figure.set_dpi(72)
    FigureCanvasSVG(figure)
    # Measuring here spares savefig a trial drawing.
    ruler = RendererSVG(0, 0, StringIO())  # type: ignore[no-untyped-call]
    box = figure.get_tightbbox(ruler).padded(0.06)
    text = StringIO()
    figure.savefig(text, format="svg", bbox_inches=box, dpi=150, metadata=_NO_METADATA)
    return text.getvalue()


def _bare(match: re.Match[str]) -> str:
    """Group ids would repeat across figures, and a style would reach the whole page."""
    return "<g" if match[0].startswith("<g") else ""
