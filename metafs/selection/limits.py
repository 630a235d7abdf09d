"""Checks the options that limit a panel."""

from collections.abc import Iterable
from numbers import Integral
from typing import Any

import numpy as np

from metafs.arrays import Array, Indices
from metafs.errors import InputError, unknown


def checked_count(name: str, value: Any) -> int:
    if not isinstance(value, Integral) or isinstance(value, bool) or int(value) < 1:
        raise InputError(f"{name} must be a whole number from 1; got {value!r}.")
    return int(value)


def required_columns(always_include: Any, names: Array | None, n_columns: int) -> Indices:
    """The distinct column numbers that names or numbers stand for."""
    if always_include is None:
        return np.empty(0, dtype=np.intp)
    known = {} if names is None else {name: column for column, name in enumerate(names)}
    columns = []
    is_many = isinstance(always_include, Iterable) and not isinstance(always_include, str)
    for item in always_include if is_many else [always_include]:
        if isinstance(item, str):
            if names is None:
                raise InputError(
                    f"always_include names {item!r}, but X has no column names. "
                    "Pass a DataFrame, or column numbers."
                )
            if item not in known:
                raise unknown("feature in always_include", item, known)
            columns.append(known[item])
        elif (
            isinstance(item, int | np.integer)
            and not isinstance(item, bool)
            and 0 <= item < n_columns
        ):
            columns.append(int(item))
        else:
            raise InputError(
                f"always_include takes names, or column numbers from 0 to {n_columns - 1}; "
                f"got {item!r}."
            )
    return np.unique(np.array(columns, dtype=np.intp))


def size_limits(
    n_features: Any, max_features: Any, n_required: int, n_columns: int
) -> tuple[int, int]:
    """The fewest and the most columns that the panel may have."""
    fewest, most = max(n_required, 1), n_columns
    if max_features is not None:
        most = min(checked_count("max_features", max_features), n_columns)
    if not (isinstance(n_features, str) and n_features == "auto"):
        exact = checked_count('n_features, unless "auto",', n_features)
        if exact > n_columns:
            raise InputError(f"n_features is {exact}, but X has only {n_columns} feature(s).")
        if exact > most:
            raise InputError(f"n_features is {exact}, which is above max_features ({most}).")
        fewest = most = exact
    if n_required > most:
        raise InputError(f"always_include holds {n_required} features; the panel may have {most}.")
    return fewest, most
