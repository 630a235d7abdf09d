"""The loop."""

from collections.abc import Sequence
from itertools import chain

import numpy as np
from deap.base import Toolbox

from metafs.arrays import Array, Floats
from metafs.errors import InputError
from metafs.kernel.context import Context, Memory
from metafs.kernel.encoding import Encoding, Space
from metafs.kernel.ledger import Ledger
from metafs.kernel.operator import Operator
from metafs.kernel.population import Population
from metafs.kernel.problem import Problem
from metafs.kernel.proposal import Proposal
from metafs.kernel.strategy import Step

_MOST_IDLE_ROUNDS = 1000
_LARGE_BLOCK = 30_000_000


def make_toolbox(problem: Problem, steps: Sequence[Step]) -> Toolbox:
    """Everything a run calls, under aliases that it looks up at each call."""
    toolbox = Toolbox()
    toolbox.register("evaluate", problem.evaluate)
    toolbox.register("decode", _decode)
    for step in chain.from_iterable(root.walk() for root in steps):
        part = step.component
        toolbox.register(step.alias, part.propose if isinstance(part, Operator) else part.advance)
    return toolbox


def _decode(proposal: Proposal, parents: Population, rng: np.random.Generator) -> Population:
    return proposal.decode(parents, rng)


class Run:
    def __init__(self, problem: Problem, toolbox: Toolbox, ledger: Ledger) -> None:
        self.problem, self.toolbox, self.ledger = problem, toolbox, ledger
        self._spaces: list[Space] = []

    def execute(
        self, steps: Sequence[Step], size: int, seeds: np.random.SeedSequence, initial: Array | None
    ) -> tuple[Population, Population]:
        """Run each step once and the last until the end. Returns the best and the last members."""
        # Having freed one large block, glibc reuses memory for smaller ones instead of mapping
        # fresh pages for every temporary array, which is a third of a wide search's time.
        np.empty(_LARGE_BLOCK, np.uint8)
        first_seeds, *step_seeds = seeds.spawn(1 + len(steps))
        memory = Memory()
        *openers, main = [
            Context(step, self, stream, memory)
            for step, stream in zip(steps, step_seeds, strict=True)
        ]
        space = self.space(steps[0].encoding)
        population = self._first(space, size, np.random.default_rng(first_seeds), initial)
        memory.see(population)
        for opener in openers:
            population = opener(population)
        idle = 0
        while not self.ledger.stopped_by:
            before = self.ledger.spent
            population = main(population)
            idle = idle + 1 if self.ledger.spent == before else 0
            if idle == _MOST_IDLE_ROUNDS:
                raise InputError(
                    f"The search proposed no new candidate in {idle} rounds. "
                    "Every stage needs a step that moves members, beside any that select them."
                )
        assert memory.best is not None
        return memory.best, population

    def space(self, encoding: Encoding) -> Space:
        for space in self._spaces:
            if space.encoding == encoding:
                return space
        self._spaces.append(Space(encoding, self.problem))
        return self._spaces[-1]

    def evaluate(self, solutions: Array) -> tuple[Floats, Floats]:
        return self.problem.measure(solutions, self.toolbox.evaluate)

    def _first(
        self, space: Space, size: int, rng: np.random.Generator, initial: Array | None
    ) -> Population:
        size = min(size, self.ledger.max_evaluations)
        positions = space.encoding.place(space.encoding.sample(size, space, rng), space)
        positions, solutions = space.decode(positions, rng)
        if initial is not None:
            given, rows = initial[:size], slice(min(size, len(initial)))
            positions[rows], solutions[rows] = (
                space.encode(given.astype(bool), positions[rows], rng)
                if space.binary
                else space.decode(space.encoding.place(given, space), rng)
            )
        population = Population(space, positions, solutions, *self.evaluate(solutions))
        self.ledger.record("initial", population, 0, population)
        return population
