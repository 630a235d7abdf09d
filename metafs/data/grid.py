"""A table's cells, held compactly, with views that copy nothing."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from metafs.arrays import Array, Floats, Indices
from metafs.data import limits
from metafs.data.cells import BLANK, MISSING, NUMBER, WORD, spell

_BLOCK_CELLS = 2**19


@dataclass(frozen=True)
class Grid:
    """The `rows` and `columns` of `values`, which may be sparse.

    Where `kinds` marks a cell as a word or as missing, its value is a place in `words`. Without
    `kinds` every cell is a number or NaN. `written` keeps the spelling of cells that may be
    names although they read as numbers (007), under (0, row) or (1, column).
    """

    values: Any
    rows: Indices
    columns: Indices
    kinds: Array | None = None
    words: Sequence[str] = ()
    written: dict[tuple[int, int], Any] = field(default_factory=dict)
    lines: Indices | None = None
    flipped: bool = False

    @classmethod
    def of(cls, values: Any, **parts: Any) -> "Grid":
        return cls(values, np.arange(values.shape[0]), np.arange(values.shape[1]), **parts)

    @staticmethod
    def allocate(n_rows: int, n_columns: int) -> tuple[Floats, Array]:
        """Blank values and kinds for a reader to fill."""
        limits.check_shape((n_rows, n_columns))
        return np.zeros((n_rows, n_columns)), np.zeros((n_rows, n_columns), np.int8)

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.rows), len(self.columns)

    @property
    def T(self) -> "Grid":
        kinds = None if self.kinds is None else self.kinds.T
        turned = replace(self, values=self.values.T, kinds=kinds, flipped=not self.flipped)
        return replace(turned, rows=self.columns, columns=self.rows)

    def take(self, rows: Any = slice(None), columns: Any = slice(None)) -> "Grid":
        return replace(self, rows=self.rows[rows], columns=self.columns[columns])

    def cell_kinds(self) -> Array:
        if self.kinds is None:
            return np.where(np.isnan(self.dense()), BLANK, NUMBER)
        return _cut(self.kinds, self.rows, self.columns)

    def tally(self) -> tuple[Indices, Indices]:
        """How many numbers, and how many words, each column holds."""
        if self.kinds is None:
            return np.full(self.shape[1], self.shape[0]), np.zeros(self.shape[1], int)
        kinds = self.cell_kinds()
        return (kinds == NUMBER).sum(0, np.int32), (kinds == WORD).sum(0, np.int32)

    def column(self, column: int) -> list[str]:
        """A column as text."""
        line = self.take(columns=[column])
        texts = [spell(value) for value in line.dense()[:, 0].tolist()]
        if self.kinds is None:
            return texts
        kinds, codes = line.cell_kinds()[:, 0], self.values[self.rows, line.columns[0]]
        for row in np.flatnonzero((kinds == WORD) | (kinds == MISSING)).tolist():
            texts[row] = self.words[int(codes[row])]
        return texts

    def names(self, column: int) -> list[str]:
        """A column as text, with numbers spelled as in the file."""
        written = self.written.get((0 if self.flipped else 1, int(self.columns[column])))
        if written is None:
            return self.column(column)
        return [spell(text) for text in written.take(self.rows).tolist()]

    def dense(self) -> Floats:
        numbers = self.numbers()
        return numbers if isinstance(numbers, np.ndarray) else np.asarray(numbers.toarray())

    def numbers(self) -> Any:
        """A copy as floats in row order, NaN for all that is no number. Sparse stays sparse."""
        dtype = np.float32 if self.values.dtype == np.float32 else np.float64
        if not isinstance(self.values, np.ndarray):
            return self.values.tocsr()[:, self.columns][self.rows].astype(dtype, copy=False)
        numbers = np.empty(self.shape, dtype)
        for place, block in self._blocks():
            values = _cut(self.values, block.rows, block.columns)
            if self.kinds is not None:
                values[block.cell_kinds() != NUMBER] = np.nan
            numbers[place] = values
        return numbers

    def place(self, row: int, column: int) -> str:
        """Where a cell is in the file, counted from 1."""
        row, column = self.rows[row], self.columns[column]
        if self.flipped:
            row, column = column, row
        return f"row {row + 1 if self.lines is None else self.lines[row]}, column {column + 1}"

    def row_name(self, row: int) -> str:
        return self.place(row, 0).partition(",")[0]

    def _blocks(self) -> Iterator[tuple[tuple[slice, slice], "Grid"]]:
        """Pieces that are contiguous in memory and fit the cache."""
        by_column = _column_major(self.values)
        step = max(8, _BLOCK_CELLS // max(1, self.shape[not by_column]))
        for start in range(0, self.shape[by_column], step):
            part, whole = slice(start, start + step), slice(None)
            place = (whole, part) if by_column else (part, whole)
            yield place, self.take(*place)


def _column_major(array: Array) -> bool:
    return array.strides[0] < array.strides[1]


def _cut(array: Array, rows: Indices, columns: Indices) -> Array:
    """A copy of array[rows][:, columns], made in the order that is quickest."""
    if _column_major(array):
        return _cut(array.T, columns, rows).T
    if len(columns) and (np.diff(columns) == 1).all():
        return array[rows, columns[0] : columns[-1] + 1]
    if 8 * len(columns) < array.shape[1]:
        return array[np.ix_(rows, columns)]
    return array[rows].take(columns, axis=1)
