"""The options that say how to read a data file, shared by the commands that read one."""

import functools
import inspect
from collections.abc import Callable
from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING, Annotated, Any

import typer

if TYPE_CHECKING:
    from metafs.data.dataset import Dataset


def _option(metavar: str, text: str, *flags: str) -> Any:
    return typer.Option(*flags, metavar=metavar, help=text, rich_help_panel="Reading the data")


Text = str | None
Texts = list[str] | None


@dataclass(frozen=True)
class DataOptions:
    """The keywords of `metafs.load`, as typed on the command line."""

    target: Annotated[Text, _option("COLUMN", "The label: a name, or a number from 1.")] = None
    labels: Annotated[Text, _option("FILE", "A sample sheet or .cls file with the labels.")] = None
    groups: Annotated[Text, _option("COLUMN", "Samples that belong together, as by patient.")] = (
        None
    )
    batch: Annotated[Text, _option("COLUMN", "Report how far this goes with the label.")] = None
    ids: Annotated[Text, _option("COLUMN", "The sample ids.")] = None
    names: Annotated[Text, _option("COLUMN", "The feature names, if features are in rows.")] = None
    orientation: Annotated[Text, _option("WAY", "samples-in-rows or features-in-rows.")] = None
    task: Annotated[Text, _option("KIND", "classification or regression.")] = None
    drop: Annotated[Texts, _option("COLUMN", "Leave this out. Repeatable.")] = None
    keep: Annotated[Texts, _option("COLUMN", "Keep what looks like an id or a leak.")] = None
    missing: Annotated[Texts, _option("TEXT", "Another spelling of a missing value.")] = None
    sheet: Annotated[Text, _option("NAME", "The workbook's sheet, or the array or layer.")] = None
    labels_sheet: Annotated[Text, _option("NAME", "The sheet that holds the labels.")] = None
    encoding: Annotated[Text, _option("NAME", "The text encoding, such as cp1251.")] = None
    decimal: Annotated[Text, _option("MARK", "The decimal mark: . or ,")] = None
    header: Annotated[
        bool | None, _option("", "Whether the first row holds names.", "--header/--no-header")
    ] = None

    def to_dict(self) -> dict[str, Any]:
        """The options that were given."""
        return {name: value for name, value in asdict(self).items() if value not in (None, [])}

    def load(self, source: Any, **defaults: Any) -> "Dataset":
        """Read `source`. `defaults` are keywords of `metafs.load`; options given override them."""
        from metafs.data.loading import load
        from metafs.data.options import Typed

        given = self.to_dict()
        for name in given.keys() & {"target", "groups", "batch", "ids", "names"}:
            given[name] = Typed(given[name])
        for name in given.keys() & {"drop", "keep"}:
            given[name] = [Typed(text) for text in given[name]]
        return load(source, **defaults | given)


def with_data_options(command: Callable[..., None]) -> Callable[..., None]:
    """Show a command's `data_options` parameter to typer as one option for each field."""
    shared = inspect.signature(DataOptions).parameters
    own = inspect.signature(command, eval_str=True).parameters
    parameters = [
        parameter.replace(kind=inspect.Parameter.KEYWORD_ONLY)
        for name, parameter in {**own, **shared}.items()
        if name != "data_options"
    ]

    @functools.wraps(command)
    def wrapper(**arguments: Any) -> None:
        data_options = DataOptions(**{name: arguments.pop(name) for name in shared})
        command(data_options=data_options, **arguments)

    wrapper.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    wrapper.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return wrapper
