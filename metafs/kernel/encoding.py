"""From the positions that operators move to the solutions that a problem scores."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np
from numpy.random import Generator

from metafs.arrays import Array, Bools, Floats
from metafs.kernel import draws
from metafs.kernel.component import Component
from metafs.kernel.population import Population
from metafs.kernel.problem import Problem


@dataclass(frozen=True, kw_only=True)
class Encoding(Component, ABC):
    """Positions lie in [0, 1] for masks, and within the problem's bounds for real vectors."""

    kind = "encoding"
    continuous: ClassVar[bool] = False  # solutions are real vectors
    bitwise: ClassVar[bool] = False  # positions are only ever 0 or 1

    @abstractmethod
    def decode(self, positions: Floats, space: "Space") -> Array:
        """The solutions at these positions."""

    def sample(self, n: int, space: "Space", rng: Generator) -> Floats:
        """Positions to start from."""
        positions: Floats = space.lower + space.span * space.uniform(n, rng)
        return positions

    def place(self, targets: Floats, space: "Space") -> Floats:
        """The legal positions nearest to these."""
        return targets.clip(space.lower, space.upper)

    def move(self, targets: Floats, origins: Floats, space: "Space", rng: Generator) -> Floats:
        """Where members end up that step from `origins` toward `targets`. May be random."""
        return self.place(targets, space)

    def encode(self, masks: Bools, near: Floats, space: "Space") -> Floats:
        """Positions that decode to `masks`, differing from `near` as little as may be."""
        return np.where(self.decode(near, space) == masks, near, 1 - near)

    def sizes(self, problem: Problem) -> tuple[int, int]:
        """The problem's size limits, or narrower ones."""
        return problem.size_limits()


class Space:
    """An encoding applied to one problem. Holds every mask to the problem's size limits."""

    def __init__(self, encoding: Encoding, problem: Problem) -> None:
        self.encoding = encoding
        self.problem = problem
        self.n_dimensions = problem.n_dimensions
        self.binary = problem.bounds is None
        # Wide masks make memory traffic the cost; real vectors need the digits.
        self.dtype = np.float32 if self.binary else np.float64
        lower, upper = problem.bounds or (0, 1)
        self.lower: Floats = np.asarray(lower, self.dtype)
        self.upper: Floats = np.asarray(upper, self.dtype)
        self.span: Floats = self.upper - self.lower
        self.min_size, self.max_size = encoding.sizes(problem)

    def uniform(self, n: int, rng: Generator) -> Floats:
        shape = n, self.n_dimensions
        return draws.uniform32(shape, rng) if self.binary else rng.random(shape)

    def coins(self, n: int, rng: Generator) -> Bools:
        return draws.coins((n, self.n_dimensions), rng)

    def decode(self, positions: Floats, rng: Generator) -> tuple[Floats, Array]:
        """Positions and their solutions."""
        solutions = self.encoding.decode(positions, self)
        if not self.binary:
            return positions, solutions
        solutions = solutions.astype(bool, copy=False)
        resized = self._resize(solutions, positions, rng)
        if resized is not solutions:
            positions = self.encoding.encode(resized, positions, self)
        return positions, resized

    def encode(self, masks: Bools, near: Floats, rng: Generator) -> tuple[Floats, Bools]:
        """Positions for these masks, and the masks."""
        masks = self._resize(masks, masks, rng)
        return self.encoding.encode(masks, near, self), masks

    def adopt(self, members: Population, near: Floats | None, rng: Generator) -> Population:
        """Members of another space, with solutions and costs unchanged."""
        if members.space is self:
            return members
        if not self.binary:
            positions = members.solutions
        else:
            if near is None or len(near) != len(members):
                near = self.uniform(len(members), rng)
            positions = self.encoding.encode(members.solutions, near, self)
        return replace(members, space=self, positions=positions)

    def _resize(self, masks: Bools, priority: Array, rng: Generator) -> Bools:
        if self.min_size == 0 and self.max_size == self.n_dimensions:
            return masks
        resized = masks
        for row, mask in enumerate(masks):
            size = int(np.count_nonzero(mask))
            surplus = size - min(max(size, self.min_size), self.max_size)
            if surplus:
                # Shuffled, so that ties favour no column.
                columns = rng.permutation(np.flatnonzero(mask if surplus > 0 else ~mask))
                rank = priority[row, columns] * np.sign(surplus)
                flipped = columns[np.argpartition(rank, abs(surplus) - 1)[: abs(surplus)]]
                resized = masks.copy() if resized is masks else resized
                resized[row, flipped] = surplus < 0
        return resized
