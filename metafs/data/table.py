"""What readers hand over: a Frame if the orientation is still open, else a Table."""

import re
from dataclasses import dataclass, field

import numpy as np

from metafs.arrays import Bools
from metafs.data.cells import NUMBER, WORD
from metafs.data.grid import Grid

_DECORATED_NUMBER = re.compile(r"[(<>~=$'\u2264\u2265\u2013]{0,2} ?-?\d[\d., ]*[%)*-]?")
_ROWS_INSPECTED = 200


@dataclass
class Frame:
    """A table as the file lays it out."""

    header: list[str] | None
    grid: Grid


@dataclass
class Table:
    """Samples in rows.

    `fields` are what the format knows of each sample apart from the grid. `label` is the field or
    column that the format means as the label, and `categorical` names those it declares classes.
    """

    grid: Grid
    names: list[str] | None
    ids: list[str] | None = None
    fields: dict[str, list[str]] = field(default_factory=dict)
    label: str | None = None
    categorical: set[str] = field(default_factory=set)


def measured(grid: Grid) -> Bools:
    """Which columns are meant as numbers, though they may hold stray words such as <0.5."""
    numbers, words = grid.tally()
    result = (numbers > 0) & (numbers >= words)
    doubtful = np.flatnonzero(words > numbers)
    if len(doubtful):
        part = grid.take(slice(_ROWS_INSPECTED), doubtful)
        kinds, values = part.cell_kinds(), part.values[np.ix_(part.rows, part.columns)]
        codes = np.unique(values[kinds == WORD])
        decorated = [code for code in codes if _DECORATED_NUMBER.fullmatch(grid.words[int(code)])]
        like_numbers = (kinds == WORD) & np.isin(values, decorated)
        fractions = (kinds == NUMBER) & (values != np.round(values))
        result[doubtful] = (2 * like_numbers.sum(0) > (kinds == WORD).sum(0)) | (
            10 * fractions.sum(0) > len(kinds)
        )
    return result
