"""How much input is accepted. Readers check before they allocate."""

from pathlib import Path
from zipfile import ZipFile

from metafs.errors import InputError

LIMITS = {
    "values": 1_000_000_000,
    "cells in a sheet": 200_000_000,
    "rows or columns": 10_000_000,
    "bytes once decompressed": 16 * 2**30,
    "bytes in a line": 128 * 2**20,
}


def check(what: str, amount: int) -> None:
    if amount > LIMITS[what]:
        raise InputError(f"Too large: it has more than the limit of {LIMITS[what]:,} {what}.")


def check_shape(shape: tuple[int, ...], stored: int | None = None) -> None:
    """`stored` is the number of values that a sparse matrix holds."""
    values = 1
    for length in shape:
        values *= int(length)
    check("values", values if stored is None else stored)
    check("rows or columns", max(shape, default=0))


def check_archive(path: Path) -> None:
    with ZipFile(path) as archive:
        check("bytes once decompressed", sum(member.file_size for member in archive.infolist()))
