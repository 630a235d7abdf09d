"""What every plugin class shares."""

from dataclasses import dataclass
from typing import ClassVar


@dataclass(frozen=True, kw_only=True)
class Component:
    """A frozen dataclass of parameters. Recipes set the fields, and their annotations are checked.

    Raise `ValueError` in `__post_init__` to refuse a combination of parameters.
    """

    kind: ClassVar[str]
    __pydantic_config__: ClassVar[dict[str, bool]] = {
        "allow_inf_nan": False,
        "arbitrary_types_allowed": True,
    }
