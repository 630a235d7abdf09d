"""Tells a table's features from its ids and annotations, and looks columns up by key."""

from dataclasses import dataclass

import numpy as np

from metafs.arrays import Floats, Indices
from metafs.data.dataset import Summary
from metafs.data.names import (
    FEATURE_ANNOTATION,
    NUISANCE,
    ROW_NUMBER,
    SAMPLE_ID,
    SUBJECT,
    distinguish,
    find_name,
    locate,
    to_position,
)
from metafs.data.options import Key, Options
from metafs.data.sample_sheet import SampleSheet, check_agreed
from metafs.data.table import Table, measured
from metafs.data.wording import listing, option, quote
from metafs.errors import InputError

_FRONT = 3
_TEXT_COLUMNS_READ = 100
_ID = f"an id or a row number; to use it, {option('keep', 'NAME')}"
_DESIGN = f"part of the design; see {option('batch', 'NAME')}"


@dataclass
class Field:
    """Something known of each sample, as text."""

    name: str
    values: list[str]


class Columns:
    """`reasons` says, for each column that is no feature, why not. It is empty for one in use."""

    def __init__(self, table: Table, options: Options, summary: Summary) -> None:
        self.table, self.options, self.summary = table, options, summary
        self.grid = grid = table.grid
        if 0 in grid.shape:
            raise InputError("It holds no numbers to use as features.")
        lines = grid.lines if grid.flipped else None
        self.positions = grid.columns if lines is None else lines[grid.columns] - 1
        self.headings = table.names or [f"column {i + 1}" for i in self.positions]
        self.names = distinguish([name or "unnamed" for name in self.headings])
        self.fields = dict(table.fields)
        self.sheet: dict[str, list[str]] = {}
        self.numeric = measured(grid)
        self.ids = table.ids
        self.reasons: dict[int, str] = {}
        self._leave_out_rows_without_numbers()

        n_numbers, n_words = self.grid.tally()
        self.text = np.flatnonzero(~self.numeric & (n_words > 0))[:_TEXT_COLUMNS_READ].tolist()
        for column in np.flatnonzero(~self.numeric).tolist():
            self.reasons[column] = "text" if n_words[column] + n_numbers[column] else "empty"
        self.kept = {place for key in options.keep for place in self._places(key, "keep")}
        self.row_numbers: set[int] = set()
        self._mark_ids()
        for column in self.kept:
            if self.numeric[column]:
                self.reasons.pop(column, None)
        self.dropped = {place for key in options.drop for place in self._places(key, "drop")}
        self.reasons |= dict.fromkeys(self.dropped, "as asked")
        self.text = [column for column in self.text if column not in self.dropped]

    def features(self) -> Indices:
        return np.delete(np.arange(len(self.names)), list(self.reasons))

    def has(self, name: str) -> bool:
        return find_name(name, [*self.sheet, *self.fields, *self.names]) is not None

    def use(self, key: Key, role: str) -> Field:
        """The field or column that `key` points at, which is then no feature."""
        for fields in (self.sheet, self.fields):
            names = list(fields)
            place = find_name(key, names)
            if place is None and fields is self.sheet and fields and not self.has(str(key)):
                place = locate(key, names, np.arange(len(names)), role)
            if place is not None:
                name = names[place]
                if fields is self.sheet:
                    check_agreed(name, fields[name], self.sample_ids())
                    if name in self.names:  # The data's own copy must not become a feature.
                        self.reasons[self.names.index(name)] = "also in the labels file"
                return Field(name, fields[name])
        if self.fields and to_position(key) is None and not self.has(str(key)):
            locate(key, list(self.fields), self.positions, role)
        column = locate(key, self.names, self.positions, role)
        self.reasons[column] = ""
        return Field(self.names[column], self.grid.names(column))

    def annotations(self) -> dict[str, list[str]]:
        """The fields and the columns of text."""
        return self.fields | {self.names[i]: self.grid.column(i) for i in self.text}

    def sample_ids(self) -> list[str]:
        ids = self.ids or [""] * self.grid.shape[0]
        return [name or str(row + 1) for row, name in enumerate(ids)]

    def identify(self, sheet: SampleSheet | None) -> None:
        """Settle the sample ids, and join the sample sheet on them."""
        key, weak = self.options.ids, False
        in_sheet = sheet and key and find_name(key, [c[0] for c in sheet.columns]) is not None
        if key is not None and (not in_sheet or self.has(str(key))):
            self.ids = self.use(key, "ids").values
        elif self.ids is None and (column := self._id_column()) is not None:
            self.ids, weak = self.grid.names(column), column in self.row_numbers
            self.reasons[column] = "the sample ids"
        if sheet is None:
            return
        if self.ids is None or not sheet.has_ids:
            self.sheet = sheet.by_order(self.grid.shape[0], self.ids is not None and not weak)
            self.summary.notes.append("The labels were matched to the samples by their order.")
            return
        others = [v for v in self.annotations().values() if len(set(v)) == len(v) and v != self.ids]
        self.sheet, self.sheet_ids = sheet.by_id([self.ids, *others], key, self.summary)
        if weak and not all(self.sheet[self.sheet_ids]):
            raise InputError(
                f"The data has only row numbers ({listing(self.ids, 3)}), and the labels file does "
                f"not list them all. If they are the ids, say so with {option('ids', 'COLUMN')}."
            )

    sheet_ids: str | None = None

    def repeated_subjects(self) -> Field | None:
        """Ids or patients that recur: such samples must share a fold."""
        named = {self.names[i]: i for i in self.reasons if i not in self.dropped}
        candidates = [Field(n, v) for n, v in (self.sheet | self.fields).items() if n in SUBJECT]
        candidates += [Field(n, self.grid.names(i)) for n, i in named.items() if n in SUBJECT]
        ids = [name for name, i in named.items() if self.reasons[i] == "the sample ids"]
        candidates += [Field(name, self.ids or []) for name in ids]
        for candidate in candidates:
            present = list(filter(None, candidate.values))
            if 5 <= len(set(present)) < len(present) and candidate.name not in self.options.drop:
                self.summary.notes.append(
                    f"{quote(candidate.name)} recurs, so its samples are kept together as groups. "
                    f"If they are independent, use {option('drop', 'NAME')}."
                )
                return candidate
        return None

    def report(self) -> None:
        what = "row" if self.grid.flipped else "column"
        for reason in dict.fromkeys(filter(None, self.reasons.values())):
            columns = sorted(i for i, why in self.reasons.items() if why == reason)
            self.summary.leave_out(what, reason, [self.names[i] for i in columns])

    def _places(self, key: Key, role: str) -> list[int]:
        """The columns that `key` means. It may instead name a sample or something set aside."""
        if isinstance(key, str) and to_position(key) is None and find_name(key, self.names) is None:
            return []
        return [locate(key, self.names, self.positions, role)]

    def _leave_out_rows_without_numbers(self) -> None:
        if self.grid.kinds is None or not self.numeric.any():
            return
        useful = self.grid.take(columns=self.numeric).T.tally()[0] > 0
        if useful.all():
            return
        labels = self.ids or self.grid.names(0)
        names = [labels[row] or self.grid.place(row, 0) for row in np.flatnonzero(~useful)]
        self.summary.leave_out("column" if self.grid.flipped else "row", "no numbers", names)
        rows = np.flatnonzero(useful).tolist()
        self.grid = self.grid.take(rows)
        self.ids = self.ids and [self.ids[row] for row in rows]
        self.fields = {name: [values[r] for r in rows] for name, values in self.fields.items()}

    def _mark_ids(self) -> None:
        """Find the columns of whole numbers that count or name samples and measure nothing."""
        head = self.grid.take(slice(6)).dense()
        whole = self.numeric & ~(head != np.round(head)).any(axis=0, where=~np.isnan(head))
        counts_up = whole & (np.diff(head, axis=0) == 1).all(axis=0) & (len(head) > 3)
        named = self.table.names is not None
        wanted = set(self.options.features or ())
        for column in np.flatnonzero(whole).tolist():
            name = self.headings[column]
            if name in wanted:
                continue
            in_front = column < _FRONT and not self.grid.flipped
            if named and name in NUISANCE:
                self.reasons[column] = _DESIGN
            elif named and name in SAMPLE_ID:
                self.reasons[column] = _ID
            elif counts_up[column] or in_front:
                values = self.grid.take(columns=[column]).dense()[:, 0]
                titled = named and name in ROW_NUMBER
                if _numbers_rows(values, titled):
                    self.reasons[column] = _ID
                    self.row_numbers.add(column)
                elif column == 0 and in_front and self.grid.kinds is not None:
                    others = head[:, 1:][:, self.numeric[1:]]
                    if _are_serial_numbers(values, others, named):
                        self.reasons[column] = _ID
        for column in self.text:
            if self.names[column].split("#")[0] in FEATURE_ANNOTATION:
                self.reasons[column] = "annotation"

    def _id_column(self) -> int | None:
        candidates = {}
        for column in [*self.text, *(i for i, why in self.reasons.items() if why == _ID)]:
            if any(
                find_name(key, [self.names[column]]) == 0 for key in [self.options.target] if key
            ):
                continue
            values = self.grid.names(column)
            distinct = len(set(values) - {""}) / len(values)
            titled = self.headings[column] in SAMPLE_ID
            if distinct > 0.9 or (titled and distinct > 0.2):
                merit = (
                    column not in self.row_numbers,
                    titled and distinct == 1,
                    distinct,
                    -column,
                )
                candidates[merit] = column
        return candidates[max(candidates)] if candidates else None


def _numbers_rows(values: Floats, titled: bool) -> bool:
    if titled and len(np.unique(values)) == len(values):
        return True
    in_order = len(values) > 4 and (np.diff(values) == 1).all()
    return bool(in_order or (len(values) > 11 and (np.diff(np.sort(values)) == 1).all()))


def _are_serial_numbers(values: Floats, others: Floats, named: bool) -> bool:
    """Whether a first column of whole numbers is unlike the measurements beside it."""
    if len(np.unique(values)) < 0.9 * len(values) or np.isnan(values).any() or not others.size:
        return False
    others = others[np.isfinite(others)]
    among_fractions = 2 * (others != np.round(others)).sum() > others.size
    ascending = len(values) > 11 and (np.diff(values) > 0).all()
    huge = values.min() >= 1000 and np.median(values) > 100 * np.abs(others).max(initial=0)
    return bool(
        ascending or (huge and (among_fractions or not named)) or (among_fractions and not named)
    )
