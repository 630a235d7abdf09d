"""A study as data: the keys of its file, checked."""

from collections.abc import Callable, Mapping, Sequence
from os import PathLike, fspath
from pathlib import Path
from typing import Annotated, Any, Literal, Self, TypeAlias

from pydantic import BaseModel, ConfigDict, Field, PositiveInt, ValidationError, field_validator

from metafs.errors import InputError, unknown
from metafs.recipes.files import read_toml
from metafs.recipes.tree import located
from metafs.registry import registry
from metafs.specs import explain

StudyLike: TypeAlias = str | PathLike[str] | Mapping[str, Any]

ALL_FEATURES = "all-features"
CONTROLS = ("random", ALL_FEATURES)


class Section(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    @classmethod
    def of(cls, table: Mapping[str, Any], also: Sequence[str] = ()) -> Self:
        """`also` holds the keys that the caller has taken out, to suggest for a misspelt one."""
        for key in table:
            if key not in cls.model_fields:
                raise unknown("key", key, [*cls.model_fields, *also])
        try:
            return cls.model_validate(dict(table))
        except ValidationError as error:
            raise InputError(explain(error)) from None


class Shared(Section):
    """What a study gives to every method, and a method may override. None leaves the default."""

    max_evaluations: PositiveInt | None = None
    population: PositiveInt | None = None
    prefilter: str | dict[str, Any] | None = None
    scaler: str | dict[str, Any] | None = None
    model: Any = None
    objective: str | dict[str, Any] | None = None
    sizer: str | dict[str, Any] | None = None
    inner_folds: Any = None
    scoring: Any = None
    n_features: PositiveInt | None = None
    max_features: PositiveInt | None = None
    always_include: Any = None
    callbacks: list[Callable[..., Any]] | Callable[..., Any] | None = None

    @field_validator("inner_folds")
    @classmethod
    def _suits_any_rows(cls, value: Any) -> Any:
        if not (isinstance(value, int | None) or hasattr(value, "get_n_splits")):
            raise ValueError("Give a number of folds, or a splitter")
        return value

    def shared(self) -> dict[str, Any]:
        """The settings that were given."""
        values = {key: getattr(self, key) for key in Shared.model_fields}
        return {key: value for key, value in values.items() if value is not None}


class Study(Shared):
    format: Literal[1] = 1
    title: str = "Study"
    description: str = ""
    data: list[Any] = []
    problems: list[Any] = []
    methods: Annotated[list[Any], Field(min_length=1)]
    models: list[Any] = []
    controls: list[Literal["random", "all-features"]] = ["random", "all-features"]
    ablate: list[str] = []
    folds: Annotated[int, Field(ge=2)] = 10
    repeats: PositiveInt | None = None
    seed: Annotated[int, Field(ge=0, lt=2**32)] = 0
    optimistic: bool = False
    metric: str | None = None

    @field_validator("data", "problems", "methods", "models", "controls", "ablate", mode="before")
    @classmethod
    def _listed(cls, value: Any) -> Any:
        is_x_and_y = isinstance(value, tuple) and any(hasattr(part, "shape") for part in value)
        return value if isinstance(value, list | tuple) and not is_x_and_y else [value]


def read_study(source: StudyLike, changes: Mapping[str, Any]) -> tuple[Study, Path]:
    """The study with `changes` made to its keys, and the folder that its paths start from."""
    if isinstance(source, Mapping):
        return _checked({**source, **changes}), Path()
    if not isinstance(source, str | PathLike):
        raise InputError(f"A study is a name, a path or a dict; got {source!r}.")
    path, name = Path(source), fspath(source)
    folder = path.parent
    if isinstance(source, str) and name == path.stem and not path.is_file():
        path = registry().find(name, "study").load()
    with located(f"Study {name}"):
        return _checked({"title": path.stem, **read_toml(path), **changes}), folder


def check_distinct(what: str, names: list[str]) -> None:
    for place, name in enumerate(names):
        if name in names[:place]:
            raise InputError(f"Two {what} are called {name!r}. Give one another `name`.")


def _checked(table: dict[str, Any]) -> Study:
    if table.get("format", 1) != 1:
        raise InputError(f"This metafs reads study format 1; got format {table['format']!r}.")
    study = Study.of(table)
    if bool(study.data) == bool(study.problems):
        raise InputError("A study needs either `data` or `problems`, and not both.")
    return study
