"""Users' names as literal text, in Matplotlib and in LaTeX."""

import re
from collections import Counter
from collections.abc import Iterable
from itertools import accumulate, takewhile
from unicodedata import east_asian_width

from matplotlib import rcParams

_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\ud800-\udfff\ufffe\uffff]")
_LIGATURES = re.compile("-(?=-)")
_LATEX = str.maketrans(
    {sign: f"\\{sign}" for sign in "&%$#_{}"}
    # A bracket or star that opens a row would be read as part of the line break before it.
    | {sign: f"{{{sign}}}" for sign in "[]*`"}
    | {
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        '"': r"\texttt{\char34}",
        "²": r"\textsuperscript{2}",
        "\N{MINUS SIGN}": "$-$",
        "\N{EN DASH}": r"\textendash{}",
        "\N{GREEK SMALL LETTER CHI}": r"$\chi$",
    }
)


def one_line(text: object) -> str:
    """With spaces for line breaks and other control characters."""
    return _UNPRINTABLE.sub(" ", str(text))


def latex(text: object) -> str:
    return _LIGATURES.sub(r"\g<0>{}", one_line(text).translate(_LATEX))


def literal(text: object) -> str:
    """What to give Matplotlib for it to show `text` as it is."""
    if rcParams["text.usetex"]:
        return "{}" + latex(text)
    line = one_line(text)
    line = line.replace("$", r"\$") if rcParams["text.parse_math"] else line
    # Legends skip a label that starts with an underscore.
    return "\N{ZERO WIDTH SPACE}" + line if line.startswith("_") else line


def shortened(names: Iterable[object], width: int = 26) -> list[str]:
    """Long names lose their middles; any that then look alike are numbered by place."""
    short = [_shorten(str(name), width) for name in names]
    counts = Counter(short)
    return [f"{s} #{place}" if counts[s] > 1 else s for place, s in enumerate(short, 1)]


def labels(names: Iterable[object], width: int = 26) -> list[str]:
    return [literal(name) for name in shortened(names, width)]


def _shorten(name: str, width: int) -> str:
    if _fitting(name, width) == len(name):
        return name
    head, tail = _fitting(name, width - width // 3 - 1), _fitting(name[::-1], width // 3)
    return f"{name[:head]}…{name[len(name) - tail :]}"


def _fitting(name: str, width: int) -> int:
    """How many characters fit, where East Asian ones take two places."""
    ends = accumulate(1 + (east_asian_width(character) in "WF") for character in name)
    return len(list(takewhile(lambda end: end <= width, ends)))
