"""Composition of steps."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from metafs.errors import InputError
from metafs.kernel.component import Component
from metafs.kernel.encoding import Encoding
from metafs.kernel.operator import Operator
from metafs.kernel.population import Population

if TYPE_CHECKING:
    from metafs.kernel.context import Context


@dataclass(frozen=True, kw_only=True)
class Strategy(Component, ABC):
    """Decides which of its steps run. It is a step itself, so strategies nest."""

    kind = "strategy"

    @abstractmethod
    def advance(self, population: Population, context: Context) -> Population:
        """One round: call some of `context.steps`. The run repeats it until the budget is spent."""

    def check(self, steps: Sequence[Step]) -> None:
        """Refuse steps that make no sense here. Called when a recipe is read."""
        if not steps:
            raise InputError("needs at least one entry in `steps`.")
        for step in steps:
            if isinstance(step.component, Operator) and step.component.only_judges:
                raise InputError(f"{step.label!r} has no effect except at the end of a chain.")


@dataclass(frozen=True)
class Step:
    """A node of a recipe. `label` names it in the history, `alias` on the toolbox.

    A strategy's encoding is that of its first step, so members that it draws suit that step.
    """

    label: str
    alias: str
    component: Operator | Strategy
    encoding: Encoding
    steps: tuple[Step, ...] = ()

    @property
    def searches(self) -> bool:
        """Whether it ever makes a new candidate."""
        if isinstance(self.component, Operator):
            return not self.component.only_selects
        return not self.steps or any(step.searches for step in self.steps)

    def walk(self) -> Iterator[Step]:
        yield self
        for step in self.steps:
            yield from step.walk()
