"""`load`: from a file to a Dataset."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any

from metafs.data.assembly import assemble
from metafs.data.dataset import Dataset, Summary
from metafs.data.formats import read_data, read_labels
from metafs.data.options import Key, Options
from metafs.data.orientation import orient
from metafs.data.table import Frame
from metafs.errors import InputError


def load(
    source: str | PathLike[str],
    target: Key | None = None,
    *,
    labels: str | PathLike[str] | None = None,
    groups: Key | None = None,
    batch: Key | None = None,
    ids: Key | None = None,
    names: Key | None = None,
    orientation: str | None = None,
    task: str | None = None,
    drop: Key | Sequence[Key] = (),
    keep: Key | Sequence[Key] = (),
    missing: str | Sequence[str] = (),
    sheet: str | None = None,
    labels_sheet: str | None = None,
    encoding: str | None = None,
    decimal: str | None = None,
    header: bool | None = None,
    features: Sequence[str] | None = None,
    default_target: str | None = None,
    n_training_features: int | None = None,
) -> Dataset:
    """Read a data file, or the built-in "wdbc". Whatever is ambiguous raises `InputError`.

    Columns are given by name or by number from 0. Printing the result shows what was read and
    what was set aside. docs/data.md describes the formats and options.

    With `features`, exactly those are read, in that order, as for prediction: labels are then
    optional (`default_target` is used if the file has it), and `n_training_features` guards files
    whose features have no names and are matched by position.
    """
    options = Options(
        target=target,
        groups=groups,
        batch=batch,
        ids=ids,
        names=names,
        orientation=orientation,
        task=task,
        drop=_several(drop),
        keep=_several(keep),
        missing=_several(missing),
        sheet=sheet,
        encoding=encoding,
        decimal=decimal,
        header=header,
        features=None if features is None else [str(name) for name in _several(features)],
        default_target=default_target,
        n_training_features=n_training_features,
    )
    for path in [source] if labels is None else [source, labels]:
        if not isinstance(path, str | PathLike):
            raise InputError(f"load reads files: give a path, not a {type(path).__name__}.")
    summary = Summary(Path(source).name)
    sample_sheet = None
    if labels_sheet is not None and labels is None:
        labels = source
    if labels is not None:
        with _blaming(labels):
            sample_sheet = read_labels(Path(labels), replace(options, sheet=labels_sheet), summary)
    with _blaming(source):
        content = read_data(source, options, summary)
        if isinstance(content, Frame):
            content = orient(content, sample_sheet, options, summary)
        return assemble(content, sample_sheet, options, summary)


def _several(value: Any) -> list[Any]:
    return [] if value is None else [value] if isinstance(value, str | int) else list(value)


@contextmanager
def _blaming(path: str | PathLike[str]) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    except MemoryError:
        raise InputError(f"{path}: Too large for the memory that is available.") from None
