"""What every layer is, and how one is found by its name."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from dataclasses import dataclass
from typing import ClassVar

from metafs.arrays import Floats
from metafs.errors import InputError

_BY_NAME: dict[str, type["Layer"]] = {}


@dataclass(frozen=True, kw_only=True, eq=False)
class Layer(ABC):
    """A function of each row on its own. Fields hold arrays of numbers, or what JSON can hold."""

    name: ClassVar[str]

    def __init_subclass__(cls) -> None:
        if "name" in vars(cls):
            # The same module may run twice, as a notebook's cell does.
            if _BY_NAME.get(cls.name, cls).__module__ != cls.__module__:
                raise InputError(f"There is already a layer named {cls.name!r}.")
            _BY_NAME[cls.name] = cls

    @abstractmethod
    def __call__(self, X: Floats) -> Floats:
        """From (n, inputs) to (n, outputs), leaving X as it is."""


def through(layers: Iterable[Layer], X: Floats) -> Floats:
    for layer in layers:
        X = layer(X)
    return X


def layer_named(name: str) -> type[Layer]:
    """A file can name only a layer that is imported or installed, never a module to import."""
    if name not in _BY_NAME:
        from importlib.metadata import entry_points

        for point in entry_points(group="metafs.layers", name=name):
            point.load()
    if name not in _BY_NAME:
        raise InputError(
            f"This run's model needs the layer {name!r}. Install the plugin that it was made "
            "with, or load it with --plugin FILE (metafs.load_plugin in Python)."
        )
    return _BY_NAME[name]
