"""Operators applied one to the output of another, with a single evaluation."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from pydantic import NonNegativeInt

from metafs import Acceptance, Context, InputError, Operator, Population, Step, Strategy
from metafs.arrays import Indices


@dataclass(frozen=True, kw_only=True)
class Chain(Strategy):
    """Each operator works on the last one's candidates, which are evaluated once, at the end.

    The last operator decides who survives; `accept` and `elites` replace its own.
    """

    accept: Acceptance | None = None
    elites: NonNegativeInt | None = None

    def check(self, steps: Sequence[Step]) -> None:
        super().check(steps)
        for step in steps:
            if not isinstance(step.component, Operator):
                raise InputError(f"a chain holds operators only, and {step.label!r} is a strategy.")
            if step.encoding != steps[0].encoding:
                raise InputError("the steps of a chain share one encoding: set it on the chain.")

    def advance(self, population: Population, context: Context) -> Population:
        last = context.steps[-1]
        population = draft = last.adopt(population)
        changed = np.zeros(len(population), bool)
        for step in context.steps:
            candidates, rows = step.decode(step.propose(draft), draft)
            draft = candidates if _is_all(rows, draft) else draft.put(rows, candidates)
            changed[rows] = True
        if "judge" not in context.state:
            own = {"accept": self.accept, "elites": self.elites}
            given: dict[str, Any] = {key: value for key, value in own.items() if value is not None}
            context.state["judge"] = replace(last.step.component, **given)
        judge, rows = context.state["judge"], np.flatnonzero(changed)
        return context.settle(
            population,
            draft if changed.all() else draft[rows],
            rows,
            lambda parents, children, rows, _: judge.survive(parents, children, rows, last),
        )


def _is_all(rows: Indices, population: Population) -> bool:
    return np.array_equal(rows, np.arange(len(population)))
