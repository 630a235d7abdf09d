"""Keeps fitted scores on disk, so that a search on a slow model can resume."""

import sqlite3
import sys
from collections.abc import Iterator
from contextlib import closing, contextmanager
from contextvars import ContextVar
from hashlib import sha256
from io import BytesIO
from os import PathLike
from pathlib import Path
from types import FunctionType
from typing import Any

import cloudpickle
import joblib

from metafs.errors import InputError
from metafs.scoring.validation import CrossValidation

_FORMAT = 1
_LOCK_SECONDS = 60
active_folder: ContextVar[Path | None] = ContextVar("score_folder", default=None)


@contextmanager
def remember_scores(folder: str | PathLike[str]) -> Iterator[None]:
    """Each `SubsetProblem` that this thread makes inside the block keeps its scores in `folder`."""
    token = active_folder.set(Path(folder).absolute())
    try:
        yield
    finally:
        active_folder.reset(token)


class ScoreStore:
    """One SQLite file for each cross-validation, named by all that its scores depend on."""

    def __init__(self, folder: Path, validation: CrossValidation) -> None:
        name = fingerprint(
            (validation.estimator, validation.scoring),
            (
                validation.X,
                validation.y,
                validation.folds,
                validation.sample_weight,
                validation.groups,
            ),
        )
        self._path = folder / f"scores-v{_FORMAT}-{name}.sqlite"
        self._run("CREATE TABLE IF NOT EXISTS scores (mask BLOB PRIMARY KEY, score REAL NOT NULL)")

    def get(self, key: bytes) -> float | None:
        row = self._run("SELECT score FROM scores WHERE mask = ?", key)
        return None if row is None else float(row[0])

    def put(self, key: bytes, score: float) -> None:
        self._run("INSERT OR REPLACE INTO scores VALUES (?, ?)", key, score)

    def _run(self, statement: str, *values: Any) -> Any:
        # A connection to each statement is cheap beside a fit, and survives threads and forks.
        try:
            self._path.parent.mkdir(parents=True, exist_ok=True)
            database = sqlite3.connect(self._path, timeout=_LOCK_SECONDS)
            with closing(database), database:
                return database.execute(statement, values).fetchone()
        except (OSError, sqlite3.Error) as error:
            raise InputError(f"Cannot keep scores in {str(self._path)!r}: {error}.") from error


def fingerprint(settings: Any, data: Any = None) -> str:
    """A name that changes with the arrays in `data`, and with `settings` or their code."""
    described = BytesIO()
    _CodeAwarePickler(described).dump(settings)
    described.write(joblib.hash(data, "sha1", coerce_mmap=True).encode())
    return sha256(described.getvalue()).hexdigest()[:32]


class _CodeAwarePickler(cloudpickle.Pickler):  # type: ignore[misc]
    """Writes bytes to hash, never to load. They change with the code that the objects name."""

    def __init__(self, file: BytesIO) -> None:
        super().__init__(file)
        self._file = file

    def persistent_id(self, thing: Any) -> str | None:
        if not isinstance(thing, type | FunctionType):
            return None
        module = sys.modules.get(thing.__module__)
        source = Path(getattr(module, "__file__", None) or "")
        if not source.is_file():
            return None
        package = sys.modules.get(thing.__module__.partition(".")[0])
        self._file.write(source.read_bytes() + str(getattr(package, "__version__", "")).encode())
        # cloudpickle would give a script's class a random tag, and no run would match the last.
        is_global = isinstance(thing, type) and "<locals>" not in thing.__qualname__
        return thing.__qualname__ if is_global else None
