"""A step at work in one run: its random stream, its state and its share of the budget."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np

from metafs.arrays import Bools, Floats, Indices
from metafs.errors import InputError
from metafs.kernel.encoding import Space
from metafs.kernel.ledger import Event
from metafs.kernel.operator import Operator
from metafs.kernel.population import Population
from metafs.kernel.proposal import Masks, Members, Move, Proposal
from metafs.kernel.strategy import Step

if TYPE_CHECKING:
    from metafs.kernel.run import Run

Survival: TypeAlias = Callable[[Population, Population, Indices, "Context"], Population]


@dataclass
class Memory:
    """What the steps that work on one population share. An island or a restart has its own."""

    outer: Memory | None = None
    best: Population | None = None
    # The last positions under each encoding, so that a member keeps them across hand-overs.
    positions: dict[Space, Floats] = field(default_factory=dict)

    def see(self, members: Population) -> None:
        if self.best is None or members.costs.min() < self.best.costs[0]:
            self.best = members.best
            if self.outer:
                self.outer.see(self.best)


class Context:
    """Call it with a population to run its step once."""

    def __init__(self, step: Step, run: Run, seeds: np.random.SeedSequence, memory: Memory) -> None:
        self.step = step
        self.space = run.space(step.encoding)
        self.rng = np.random.Generator(np.random.SFC64(seeds))
        self.state: dict[str, Any] = {}
        self.window = (0, run.ledger.max_evaluations)
        self._run, self._seeds, self._memory = run, seeds, memory
        self.steps = [Context(inner, run, seeds.spawn(1)[0], memory) for inner in step.steps]

    def __call__(self, population: Population, window: tuple[int, int] | None = None) -> Population:
        """`window` is the span of evaluations that the step's schedules run over and stop at."""
        self.window = window or self.window
        if not self.remaining:
            return population
        self._memory.see(population)
        for inner in self.steps:
            inner.window = self.window
        if not isinstance(self.step.component, Operator):
            advance = getattr(self._run.toolbox, self.step.alias)
            return self._checked(advance(population, self), "advance")
        population = self.adopt(population)
        proposal = self.propose(population)
        candidates, rows = self.decode(proposal, population)
        scored = isinstance(proposal, Members)
        return self.settle(population, candidates, rows, self.step.component.survive, scored)

    @property
    def evaluations(self) -> int:
        """How many the whole run has spent."""
        return self._run.ledger.spent

    @property
    def remaining(self) -> int:
        """Evaluations left in this step's window."""
        return 0 if self._run.ledger.stopped_by else max(self.window[1] - self.evaluations, 0)

    @property
    def progress(self) -> float:
        """The share of this step's window that is spent, from 0 to 1."""
        start, end = self.window
        return (self.evaluations - start) / (end - start)

    @property
    def best(self) -> Population:
        """The best member that this population ever had or was offered."""
        assert self._memory.best is not None
        return self.space.adopt(self._memory.best, None, self.rng)

    def uniform(self, n: int) -> Floats:
        """(n, d) fresh draws from U(0, 1)."""
        return self.space.uniform(n, self.rng)

    def coins(self, n: int) -> Bools:
        """(n, d) fair booleans."""
        return self.space.coins(n, self.rng)

    def sample(self, n: int) -> Floats:
        """(n, d) positions, drawn as a first population is."""
        return self.space.encoding.sample(n, self.space, self.rng)

    def announce(self, what: str) -> None:
        """Add to the result's events."""
        self._run.ledger.events.append(Event(self.evaluations, self.step.label, what))

    def spawn(self, index: int) -> Context:
        """One of this strategy's steps, afresh: with its own state, memory and random stream."""
        seeds = self._seeds.spawn(1)[0]
        return Context(self.step.steps[index], self._run, seeds, Memory(self._memory))

    def adopt(self, population: Population) -> Population:
        """The same members, with positions under this step's encoding."""
        return self.space.adopt(population, self._memory.positions.get(self.space), self.rng)

    def propose(self, population: Population) -> Proposal:
        proposal = getattr(self._run.toolbox, self.step.alias)(population, self)
        if isinstance(proposal, Proposal):
            return proposal
        return Masks(proposal) if np.asarray(proposal).dtype == bool else Move(proposal)

    def decode(self, proposal: Proposal, population: Population) -> tuple[Population, Indices]:
        """The candidates, and the row that each one competes for."""
        try:
            if proposal.rows is None:
                rows, parents = np.arange(len(population)), population
            else:
                rows = np.arange(len(population))[proposal.rows].reshape(-1)
                parents = population[rows]
            return self._run.toolbox.decode(proposal, parents, self.rng), rows
        except (InputError, IndexError) as error:
            raise InputError(f"Step {self.step.label!r}: {error}") from error

    def settle(
        self,
        population: Population,
        candidates: Population,
        rows: Indices,
        survive: Survival,
        scored: bool = False,
    ) -> Population:
        """Evaluate as many candidates as the budget allows, and let `survive` choose."""
        if not len(rows) or not self.remaining:
            return population
        if not scored:
            if len(rows) > self.remaining:
                candidates, rows = candidates[: self.remaining], rows[: self.remaining]
            objectives, costs = self._run.evaluate(candidates.solutions)
            candidates = replace(candidates, objectives=objectives, costs=costs)
            self._memory.see(candidates)
        improvements = 0 if scored else np.count_nonzero(candidates.costs < population.costs[rows])
        survivors = self._checked(survive(population, candidates, rows, self), "survive")
        self._memory.positions[survivors.space] = survivors.positions
        charged = candidates[:0] if scored else candidates
        self._run.ledger.record(self.step.label, charged, int(improvements), survivors)
        return survivors

    def _checked(self, returned: object, method: str) -> Population:
        if not isinstance(returned, Population):
            raise InputError(f"Step {self.step.label!r}: `{method}` must return a population.")
        return returned
