"""A table of finished text, for the page and for LaTeX."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from metafs.plots.text import latex


class Cell(NamedTuple):
    """`aside` is set smaller, as for an interval. `share`, from 0 to 1, is drawn as a bar."""

    text: str
    aside: str = ""
    strong: bool = False
    share: float | None = None


@dataclass
class Table:
    """Columns by their headings. Those in `words` hold names or prose, and the others figures."""

    caption: str
    columns: dict[str, Sequence[str | Cell]]
    words: Sequence[int] = (0,)
    note: str = ""
    # For headings that are users' names, which may repeat.
    headings: Sequence[str] = ()

    @property
    def header(self) -> Sequence[str]:
        return self.headings or list(self.columns)

    @property
    def rows(self) -> list[list[Cell]]:
        rows = zip(*self.columns.values(), strict=True)
        return [[Cell(cell) if isinstance(cell, str) else cell for cell in row] for row in rows]

    def to_latex(self) -> str:
        """A float that shrinks to the line's width if it must."""
        alignment = "".join("l" if n in self.words else "r" for n in range(len(self.columns)))
        lines = [
            r"% Needs \usepackage{booktabs,graphicx}; non-Latin names need a Unicode engine.",
            r"\begin{table}",
            r"\centering",
            rf"\caption{{{latex(f'{self.caption}. {self.note}'.strip())}}}",
            r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%",
            rf"\begin{{tabular}}{{{alignment}}}",
            r"\toprule",
            " & ".join(map(latex, self.header)) + r" \\",
            r"\midrule{}%",
            *(" & ".join(map(_latex_cell, row)) + r" \\" for row in self.rows),
            r"\bottomrule",
            r"\end{tabular}}",
            r"\end{table}",
        ]
        return "\n".join(lines) + "\n"


def _latex_cell(cell: Cell) -> str:
    text = rf"\textbf{{{latex(cell.text)}}}" if cell.strong else latex(cell.text)
    return rf"{text} {{\footnotesize({latex(cell.aside)})}}" if cell.aside else text
