"""Settings and software, in words."""

from collections.abc import Mapping
from importlib.metadata import version
from platform import python_version
from typing import Any

from metafs.reports.page import series

_PACKAGES = ("metafs", "numpy", "scipy", "scikit-learn", "numba", "deap")


def described(spec: Any) -> str:
    """A component's name, with any parameters that were given."""
    if not isinstance(spec, Mapping) or "use" not in spec:
        return f"“{spec}”" if isinstance(spec, str) and spec != "none" else str(spec)
    given = ", ".join(f"{key} = {value}" for key, value in spec.items() if key != "use")
    given = given.replace("'", "")
    return f"“{spec['use']}”" + (f" ({given})" if given else "")


def versions() -> dict[str, str]:
    return {name: version(name) for name in _PACKAGES} | {"Python": python_version()}


def software(used: Mapping[str, str]) -> str:
    return f"Software: {series((f'{name} {v}' for name, v in used.items()), most=len(used))}."
