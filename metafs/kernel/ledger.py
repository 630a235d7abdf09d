"""The one account of a run: evaluations charged, history written, and when to stop."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from time import monotonic
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from deap.tools import Logbook

from metafs.kernel.population import Population
from metafs.kernel.problem import Problem

Callback: TypeAlias = Callable[[dict[str, Any], Population], bool | None]


class Event(NamedTuple):
    evaluations: int
    step: str
    what: str


@dataclass
class Ledger:
    max_evaluations: int
    max_seconds: float | None = None
    target: float | None = None
    stagnation: int | None = None
    callbacks: Sequence[Callback] = ()

    spent: int = 0
    stopped_by: str | None = None
    history: Logbook = field(default_factory=Logbook)
    events: list[Event] = field(default_factory=list)
    _best: float = np.inf
    _size: int | None = None
    _improved_at: int = 0
    _started: float = field(default_factory=monotonic)

    def record(
        self, step: str, evaluated: Population, improvements: int, population: Population
    ) -> None:
        """Charge for `evaluated`, of which `improvements` beat their parents."""
        self.spent += len(evaluated)
        gain = 0.0
        if len(evaluated) and (cost := float(evaluated.costs.min())) < self._best:
            gain = self._best - cost if self._best < Problem.INFEASIBLE else 0.0
            self._best, self._improved_at = cost, self.spent
            if evaluated.space.binary:
                self._size = int(np.count_nonzero(evaluated.solutions[evaluated.costs.argmin()]))
        self.history.record(
            step=step,
            evaluations=self.spent,
            spent=len(evaluated),
            improvements=improvements,
            gain=gain,
            best=self._best,
            size=self._size,
        )
        votes = [callback(self.history[-1], population) for callback in self.callbacks]
        # Not any true value: a callback that logs returns whatever `write` does.
        halted = any(vote for vote in votes if isinstance(vote, bool | np.bool_))
        self.stopped_by = "callback" if halted else self._limit_reached()

    def _limit_reached(self) -> str | None:
        if self.target is not None and self._best <= self.target:
            return "target"
        if self.spent >= self.max_evaluations:
            return "budget"
        if self.stagnation is not None and self.spent - self._improved_at >= self.stagnation:
            return "stagnation"
        if self.max_seconds is not None and monotonic() - self._started >= self.max_seconds:
            return "time"
        return None
