"""Finding and reading recipe files."""

import tomllib
from os import PathLike, fspath
from pathlib import Path
from typing import Any

from metafs.errors import InputError
from metafs.recipes.tree import MAX_DEPTH
from metafs.registry import registry

MAX_BYTES = 1_000_000


def locate(source: str | PathLike[str], folder: Path = Path()) -> Any:
    """The path of a recipe, or what is registered under its name."""
    name = fspath(source)
    is_path = not isinstance(source, str) or name.lower().endswith(".toml")
    if is_path or (name not in registry().entries("recipe") and Path(name).name != name):
        return folder / name
    return registry().find(name, "recipe").load()


def read_toml(path: Path) -> dict[str, Any]:
    try:
        with path.open("rb") as file:
            content = file.read(MAX_BYTES + 1)
        if len(content) > MAX_BYTES:
            raise InputError(f"The file is larger than the limit of {MAX_BYTES:,} bytes.")
        return tomllib.loads(content.decode("utf-8-sig"))
    except OSError as error:
        raise InputError(f"Cannot read the file: {error.strerror}.") from None
    except UnicodeDecodeError:
        raise InputError("TOML must be saved as UTF-8 text, and this file is not.") from None
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"Not valid TOML: {error}.") from None
    except RecursionError:
        raise InputError(f"Tables are nested more than {MAX_DEPTH} deep.") from None
