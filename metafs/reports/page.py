"""What a page is made of. All text is escaped when it is rendered; only figures are markup."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, TypeAlias

from jinja2 import Environment, PackageLoader, StrictUndefined

from metafs.plots.text import one_line
from metafs.reports.figure import Figure
from metafs.reports.table import Table


class Card(NamedTuple):
    label: str
    value: str
    detail: str = ""


@dataclass
class Answer:
    """What a reader must know. `supported` is whether the evidence backs a positive claim."""

    headline: str
    findings: dict[str, str] = field(default_factory=dict)
    cautions: list[str] = field(default_factory=list)
    cards: list[Card] = field(default_factory=list)
    supported: bool = False


class Code(NamedTuple):
    text: str


class Heading(NamedTuple):
    text: str


class Gallery(NamedTuple):
    figures: Sequence[Figure]
    small: bool = False


class Folded(NamedTuple):
    """What the reader can open and close."""

    title: str
    blocks: Sequence["Block"]
    open: bool = False


Block: TypeAlias = str | Table | Gallery | Folded | Code | Heading


class Section(NamedTuple):
    title: str
    blocks: Sequence[Block]


def render(kind: str, subject: str, answer: Answer, sections: Sequence[Section]) -> str:
    environment = Environment(
        loader=PackageLoader(__package__),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"line": one_line, "kind": lambda block: type(block).__name__}
    template = environment.get_template("page.html")
    return template.render(kind=kind, subject=subject, answer=answer, sections=sections)


def series(names: Iterable[object], most: int = 4, joint: str = "and") -> str:
    """As in "a, b and c", or "a, b, c and 9 others"."""
    words = list(map(str, names))
    if len(words) > most:
        words[most - 1 :] = [f"{len(words) - most + 1:,} others"]
    return f" {joint} ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))
