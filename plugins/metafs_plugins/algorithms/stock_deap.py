"""DEAP's own crossover, mutation and selection functions, as operators."""

from deap import tools

from metafs import Operator, from_deap
from metafs_plugins.algorithms import DEAP_FUNCTIONS


def __getattr__(name: str) -> type[Operator]:
    if name not in DEAP_FUNCTIONS:
        raise AttributeError(name)
    globals()[name] = operator = from_deap(getattr(tools, name), genes=DEAP_FUNCTIONS[name])
    return operator
