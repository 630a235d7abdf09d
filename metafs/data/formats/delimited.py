"""Delimited text into a Grid.

Cells are converted as one flat Arrow array per block of lines. Column-wise CSV readers pay for
each column, which makes them slow and hungry at 50,000 columns and unusable at 900,000.
"""

import csv
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from metafs.arrays import Array, Bools, Floats, Indices
from metafs.data import limits
from metafs.data.cells import BLANK, NUMBER, Vocabulary, decimal_mark, tidy
from metafs.data.formats.text import Text
from metafs.data.grid import Grid
from metafs.data.dataset import Summary
from metafs.data.layout import find_table
from metafs.data.options import Options
from metafs.data.table import Frame
from metafs.errors import InputError

_UNIT = "\x1f"  # Parts the cells of a record once its quoting is undone.
_BLOCK_CHARACTERS = 2**20
_NAME_COLUMNS = 3
_NAME_ROWS = 20
_SAMPLED_CELLS = 3000
# A cell can hold commas (1,234,567 or 1,5), so the rarer marks weigh more.
_SEPARATOR_WEIGHTS = {"\t": 4.0, ";": 2.5, ",": 1.0, "|": 0.5}
_NUMBER = r"^[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?$"

Record = tuple[int, str]


@dataclass
class Delimited:
    """A grid, and how many fields each of its rows was written with."""

    grid: Grid
    widths: Indices
    ends_mid_line: bool


def read_frame(
    text: Text,
    options: Options,
    summary: Summary,
    *,
    separator: str = "",
    first_line: int = 1,
    totals: bool = True,
) -> Frame:
    body = read_delimited(text, options, separator=separator, first_line=first_line)
    return find_table(body.grid, options, summary, body.widths, body.ends_mid_line, totals)


def read_delimited(
    text: Text, options: Options, *, separator: str = "", first_line: int = 1
) -> Delimited:
    head = _next_block(text.lines, at_least=3)
    if not any(map(tidy, head)):
        raise InputError("It holds no table.")
    head[0] = head[0].removeprefix("\ufeff")
    if hint := re.fullmatch(r'"?sep=(.)"?\s*', head[0]):
        separator, head[0] = hint[1], "\n"
    separator = separator or _separator(head)
    records = _Records(chain(head, text.lines), separator, first_line)
    blocks = _blocks(iter(records))
    first = next(blocks, None)
    if first is None:
        raise InputError("It holds no table.")
    decimal = options.decimal or decimal_mark(_sample(first), separator)
    filler = _Filler(text.most_lines, Vocabulary(options, decimal))
    for block in chain([first], blocks):
        filler.add(block)
    return Delimited(filler.grid(), np.concatenate(filler.widths), records.ends_mid_line)


def split(line: str, separator: str) -> list[str]:
    """The tidied cells of one line."""
    records = _Records(iter([line]), separator, 1)
    return [tidy(cell) for _, record in records for cell in record.split(_UNIT)]


def _next_block(lines: Iterator[str], at_least: int) -> list[str]:
    block: list[str] = []
    size = 0
    while (size < _BLOCK_CHARACTERS or len(block) < at_least) and (line := next(lines, "")):
        block.append(line)
        size += len(line)
    return block


def _separator(head: list[str]) -> str:
    lines = [line[:20_000] for line in head[:200] if line.strip() and line[0] != "#"]
    bare = re.sub(r'"[^"\n]*"', "", "".join(lines))
    best = max(_SEPARATOR_WEIGHTS, key=lambda mark: bare.count(mark) * _SEPARATOR_WEIGHTS[mark])
    rare = 2 * bare.count(best) < len(lines)
    return " " if rare and all(" " in line.strip() for line in lines[len(lines) // 2 :]) else best


class _Records:
    """The line number and the cells of each record that is not blank."""

    def __init__(self, lines: Iterator[str], separator: str, first_line: int) -> None:
        self.lines, self.separator, self.line = lines, separator, first_line - 1
        self.ends_mid_line = False

    def __iter__(self) -> Iterator[Record]:
        for line in self.lines:
            self.line += 1
            self.ends_mid_line = not line.endswith("\n")
            if not line.isspace():
                yield self.line, self._cells(line.strip() if self.separator == " " else line)

    def _cells(self, line: str) -> str:
        if '"' in line and not (line[0] == "#" and self.separator not in line):
            # Parsing is the slow part, and most lines quote only a few names.
            parts = line.split('"')
            if not self._quotes_are_idle(parts):
                return self._parse(line)
            line = "".join(parts)
        if self.separator == " ":
            return _UNIT.join(line.split())
        return line.rstrip("\n").replace(self.separator, _UNIT)

    def _quotes_are_idle(self, parts: list[str]) -> bool:
        """Whether each pair of quotes wraps a whole cell that would mean the same without."""
        mark = self.separator
        if len(parts) % 2 == 0 or mark in "".join(parts[1::2]) or mark == " ":
            return False
        outside = [mark + parts[0], *parts[2:-1:2], parts[-1].rstrip("\n") + mark]
        return all(part[:1] == mark == part[-1:] for part in set(outside))

    def _parse(self, line: str) -> str:
        reader = csv.reader(
            chain([line], self.lines),
            delimiter=self.separator,
            skipinitialspace=True,
            strict=True,
        )
        try:
            cells = next(reader)
        except csv.Error as error:
            raise InputError(f"The quotes in row {self.line} do not pair up ({error}).") from None
        self.line += reader.line_num - 1
        return _UNIT.join(cells)


def _blocks(records: Iterator[Record]) -> Iterator[list[Record]]:
    block: list[Record] = []
    size, at_least = 0, 3
    for record in records:
        block.append(record)
        size += len(record[1])
        if size >= _BLOCK_CHARACTERS and len(block) >= at_least:
            yield block
            block, size, at_least = [], 0, 1
    if block:
        yield block


def _sample(block: list[Record]) -> Iterable[str]:
    """Cells from all over a block, less the first line's, which may be names."""
    cells = _UNIT.join(record for _, record in block[1:] or block).split(_UNIT)
    if len(cells) <= _SAMPLED_CELLS:
        return cells
    picks = np.random.default_rng(0).integers(len(cells), size=_SAMPLED_CELLS)
    return [cells[pick] for pick in picks]


class _Filler:
    """Converts blocks of records and lays them in a grid."""

    def __init__(self, most_rows: int, vocabulary: Vocabulary) -> None:
        self.values, self.kinds = Grid.allocate(most_rows, 0)
        self.vocabulary = vocabulary
        self.widths: list[Indices] = []
        self.lines: list[int] = []
        self.written: dict[tuple[int, int], Any] = {}
        self.first_cells: list[list[str]] = []
        self.wordy = np.zeros(0, bool)

    def add(self, block: list[Record]) -> None:
        records = [record for _, record in block]
        longest = max(records, key=len)
        if len(longest) > limits.LIMITS["rows or columns"]:
            limits.check("rows or columns", longest.count(_UNIT))
        rows = pc.split_pattern(pa.array(records, pa.string()), _UNIT)
        widths = np.diff(rows.offsets.to_numpy())
        self._widen(int(widths.max()))
        start, width = len(self.lines), self.values.shape[1]
        present = np.arange(width) < widths[:, None]
        cells = rows.values
        if any(" " in record for record in records):
            cells = pc.ascii_trim_whitespace(cells)
        values, kinds = self._convert(cells, np.broadcast_to(self.wordy, present.shape)[present])
        here = slice(start, start + len(block))
        self.values[here][present], self.kinds[here][present] = values, kinds
        self.wordy = (self.kinds[here][-max(1, len(block) - 1) :] != NUMBER).mean(axis=0) > 0.02
        self.wordy &= len(block) > 50 or np.arange(width) < _NAME_COLUMNS

        for row in range(start, min(here.stop, _NAME_ROWS)):
            if len(self.written) * width < 10**6 or row < 2:
                self.written[0, row] = rows[row - start].values
        self.first_cells += pc.list_slice(rows, 0, _NAME_COLUMNS).to_pylist()
        self.lines += [line for line, _ in block]
        self.widths.append(widths)

    def grid(self) -> Grid:
        n_rows, width = len(self.lines), self.values.shape[1]
        written = {
            key: pa.concat_arrays([cells, pa.nulls(width - len(cells), pa.string())])
            for key, cells in self.written.items()
        }
        for column in range(_NAME_COLUMNS):
            cells = [row[column] if column < len(row) else "" for row in self.first_cells]
            written[1, column] = pa.array(cells, pa.string())
        return Grid.of(
            self.values[:n_rows],
            kinds=self.kinds[:n_rows],
            words=self.vocabulary.words,
            written=written,
            lines=np.array(self.lines),
        )

    def _widen(self, width: int) -> None:
        filled, old = len(self.lines), self.values.shape[1]
        if width > old:
            values, kinds = Grid.allocate(len(self.values), width)
            values[:filled, :old], kinds[:filled, :old] = self.values[:filled], self.kinds[:filled]
            self.values, self.kinds = values, kinds
            self.wordy = np.arange(width) < _NAME_COLUMNS

    def _convert(self, cells: Any, doubtful: Bools) -> tuple[Floats, Array]:
        """Values and kinds. One cell like 7A5 spoils a bulk cast, so the `doubtful` are vetted."""
        texts = cells
        if self.vocabulary.decimal == ",":
            texts = pc.replace_substring(pc.replace_substring(cells, ".", "_"), ",", ".")
        numeric = _shaped_like_numbers(texts)
        for vetted in (numeric & doubtful, numeric.copy()):
            matches = pc.match_substring_regex(texts.filter(vetted), _NUMBER)
            numeric[vetted] = matches.to_numpy(zero_copy_only=False)
            try:
                numbers = texts.filter(numeric).cast(pa.float64()).to_numpy()
                break
            except pa.ArrowInvalid:
                continue
        values, kinds = np.zeros(len(cells)), np.full(len(cells), NUMBER, np.int8)
        values[numeric] = numbers
        rest = np.flatnonzero(~numeric)
        words = cells.take(rest).dictionary_encode()
        meanings = [self.vocabulary.read(word) for word in words.dictionary.to_pylist()]
        kinds[rest], values[rest] = np.array(meanings or [(BLANK, 0)])[words.indices.to_numpy()].T
        return values, kinds


def _shaped_like_numbers(cells: Any) -> Bools:
    """Which cells start with a digit, a sign or a point, and end with a digit."""
    _, offset_buffer, data = cells.buffers()
    if data is None or not data.size:
        return np.zeros(len(cells), bool)
    offsets = np.frombuffer(offset_buffer, np.int32, len(cells) + 1)
    codes = np.frombuffer(data, np.uint8)
    first, last = codes.take(offsets[:-1], mode="clip"), codes.take(offsets[1:] - 1, mode="clip")
    shaped = (first - ord("+") <= ord("9") - ord("+")) & (last - ord("0") <= 9)
    return np.asarray(shaped & (offsets[1:] > offsets[:-1]))
