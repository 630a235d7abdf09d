"""Bundled studies: every TOML file in this folder, by its name."""

from pathlib import Path

from metafs import hookimpl


@hookimpl
def metafs_studies() -> dict[str, Path]:
    return {path.stem: path for path in Path(__file__).parent.glob("*.toml")}
