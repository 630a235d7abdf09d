"""What an operator hands back: candidates for some rows, by default all."""

from abc import ABC, abstractmethod
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from metafs.arrays import Array, Bools, Floats, Indices
from metafs.errors import InputError
from metafs.kernel.population import Population


class Proposal(ABC):
    rows: Indices | None

    @abstractmethod
    def decode(self, parents: Population, rng: Generator) -> Population:
        """The candidates. Until they are evaluated, they carry their parents' costs."""


@dataclass
class Move(Proposal):
    """Steps toward `targets`. An encoding on bits reads each step's length as a chance."""

    targets: Floats
    rows: Indices | None = None

    def decode(self, parents: Population, rng: Generator) -> Population:
        space = parents.space
        targets = _checked(self.targets, parents, space.dtype)
        positions = space.encoding.move(targets, parents.positions, space, rng)
        return _children(parents, *space.decode(positions, rng))


@dataclass
class Jump(Proposal):
    """Exactly these positions, or the nearest legal ones."""

    positions: Floats
    rows: Indices | None = None

    def decode(self, parents: Population, rng: Generator) -> Population:
        space = parents.space
        positions = space.encoding.place(_checked(self.positions, parents, space.dtype), space)
        return _children(parents, *space.decode(positions, rng))


@dataclass
class Masks(Proposal):
    """Exactly these masks, within the size limits."""

    masks: Bools
    rows: Indices | None = None

    def decode(self, parents: Population, rng: Generator) -> Population:
        if not parents.space.binary:
            raise InputError("proposed masks, but the problem is continuous.")
        masks = _checked(self.masks, parents, np.bool_).copy()
        return _children(parents, *parents.space.encode(masks, parents.positions, rng))


@dataclass
class Members(Proposal):
    """Members that were evaluated before, as in selection. They cost nothing."""

    members: Population
    rows: Indices | None = None

    def decode(self, parents: Population, rng: Generator) -> Population:
        _checked(self.members.positions, parents, parents.space.dtype)
        return parents.space.adopt(self.members, None, rng)


def _checked(values: Array, parents: Population, dtype: type) -> Array:
    values = np.asarray(values)
    if values.shape != parents.positions.shape:
        raise InputError(f"proposed shape {values.shape}; expected {parents.positions.shape}.")
    if values.dtype.kind == "f" and values.size and np.isnan(values.min()):
        raise InputError("proposed NaN.")
    return values.astype(dtype, copy=False)


def _children(parents: Population, positions: Floats, solutions: Array) -> Population:
    return Population(parents.space, positions, solutions, parents.objectives, parents.costs)
