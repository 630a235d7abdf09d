"""What a stored result depends on, so that changed data, settings or code never reuse it."""

import json
from hashlib import sha256
from importlib.metadata import version
from typing import Any

from metafs.recipes.recipe import Recipe
from metafs.specs import build

_PACKAGES = ("metafs", "numpy", "scikit-learn")


def versions() -> dict[str, str]:
    """The packages whose releases can change any result."""
    return {package: version(package) for package in _PACKAGES}


def key_of(*parts: Any) -> str:
    """For values that JSON can hold, in any order of keys."""
    return sha256(json.dumps(parts, sort_keys=True, default=repr).encode()).hexdigest()[:32]


def recipe_identity(recipe: Recipe, slots: bool = True) -> tuple[str, list[type]]:
    """For `fingerprint`, which reads the source of each class. `slots` counts the pipeline in."""
    table: dict[str, Any] = recipe.to_dict() | {"description": ""}
    selection = table.pop("selection")
    steps = [step for root in recipe.plan() for step in root.walk()]
    components = [part for step in steps for part in (step.component, step.encoding)]
    if slots:
        components += [part for part in pipeline_parts(recipe).values() if part is not None]
    return key_of(table, slots and selection), [type(component) for component in components]


def pipeline_parts(recipe: Recipe) -> dict[str, Any]:
    """As components, so that two spellings of one setting are equal."""
    return {
        slot: None if spec == "none" else build(spec, "filter" if slot == "prefilter" else slot)
        for slot, spec in recipe.selection
    }
