"""The caller's choices for one reading."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypeAlias

from metafs.errors import unknown

SAMPLES_IN_ROWS = "samples-in-rows"
FEATURES_IN_ROWS = "features-in-rows"

Key: TypeAlias = str | int


class Typed(str):
    """A column as typed on the command line: a name if there is one, else a number from 1."""


@dataclass(frozen=True)
class Options:
    """See `load`."""

    target: Key | None = None
    groups: Key | None = None
    batch: Key | None = None
    ids: Key | None = None
    names: Key | None = None
    orientation: str | None = None
    task: str | None = None
    drop: Sequence[Key] = ()
    keep: Sequence[Key] = ()
    missing: Sequence[str] = ()
    sheet: str | None = None
    encoding: str | None = None
    decimal: str | None = None
    header: bool | None = None
    features: Sequence[str] | None = None
    default_target: str | None = None
    n_training_features: int | None = None

    def __post_init__(self) -> None:
        for name, valid in [
            ("orientation", [SAMPLES_IN_ROWS, FEATURES_IN_ROWS]),
            ("task", ["classification", "regression"]),
            ("decimal", [".", ","]),
        ]:
            if getattr(self, name) not in [None, *valid]:
                raise unknown(name, getattr(self, name), valid)

    @property
    def roles(self) -> list[Key]:
        """The keys that point at something known about each sample."""
        return [key for key in (self.target, self.groups, self.batch, self.ids) if key is not None]
