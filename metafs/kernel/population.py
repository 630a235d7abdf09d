"""Candidates as arrays, one row each."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from metafs.arrays import Array, Floats, Indices

if TYPE_CHECKING:
    from metafs.kernel.encoding import Space


@dataclass(frozen=True, eq=False)
class Population:
    """Read-only. A cost belongs to the stored solution, which is never decoded again."""

    space: Space
    positions: Floats
    solutions: Array
    objectives: Floats
    costs: Floats

    def __post_init__(self) -> None:
        for array in self._arrays():
            array.setflags(write=False)

    def __len__(self) -> int:
        return len(self.costs)

    def __getitem__(self, rows: Indices | Sequence[int] | slice | int) -> Population:
        rows = [rows] if isinstance(rows, int | np.integer) else rows
        return Population(self.space, *(array[rows] for array in self._arrays()))

    @property
    def ranked(self) -> Indices:
        """Row numbers from best to worst; ties keep their order."""
        return self.costs.argsort(kind="stable")

    @property
    def best(self) -> Population:
        """The best member, as a population of one."""
        return self[self.ranked[:1]]

    def put(self, rows: Indices | Sequence[int], members: Population) -> Population:
        """A copy with `members` in these rows. Of several for one row, the last stays."""
        if not len(members):
            return self
        arrays = [array.copy() for array in self._arrays()]
        for array, new in zip(arrays, members._arrays(), strict=True):
            array[rows] = new
        return Population(self.space, *arrays)

    def join(self, *others: Population) -> Population:
        """These members followed by the others, which share their encoding."""
        columns = zip(*(part._arrays() for part in (self, *others)), strict=True)
        return Population(self.space, *map(np.concatenate, columns))

    def _arrays(self) -> tuple[Array, ...]:
        return self.positions, self.solutions, self.objectives, self.costs
