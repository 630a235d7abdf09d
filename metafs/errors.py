"""The exception for mistakes that a user can put right, and helpers to word them."""

from collections.abc import Iterable
from difflib import get_close_matches
from importlib.util import find_spec

_LONGEST_LISTING = 25


class InputError(ValueError):
    """A mistake in data, options, a recipe or a plugin. The message names the cause."""


class MissingExtra(InputError):
    """An optional dependency is not installed."""


def unknown(what: str, name: object, valid: Iterable[str]) -> InputError:
    """The error for a name that is not among `valid`, offering the nearest one."""
    choices = sorted(valid)
    message = f"Unknown {what} {name!r}."
    if nearest := get_close_matches(str(name), choices, n=1, cutoff=0.5):
        message += f" Did you mean {nearest[0]!r}?"
    elif 0 < len(choices) <= _LONGEST_LISTING:
        message += f" Choose from: {', '.join(choices)}."
    return InputError(message)


def require_extra(extra: str, module: str, purpose: str) -> None:
    """Stop with the install command unless `module`, which the extra provides, is present."""
    if find_spec(module) is None:
        raise MissingExtra(
            f"{purpose} needs the {extra!r} extra. "
            f'In your clone of metafs, run: pip install ".[{extra}]"'
        )
