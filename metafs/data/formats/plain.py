"""Text files: CSV and its kin, or GCT and GEO files, which their first line gives away."""

from dataclasses import replace
from itertools import chain
from pathlib import Path

from metafs.data.dataset import Summary
from metafs.data.formats.delimited import read_frame
from metafs.data.formats.gct import read_gct
from metafs.data.formats.geo import read_geo
from metafs.data.formats.text import open_text
from metafs.data.options import Options
from metafs.data.table import Frame, Table
from metafs.errors import InputError


def read(path: Path, options: Options, summary: Summary) -> Frame | Table:
    with open_text(path, options, summary) as text:
        first = next(text.lines, "\n")
        text = replace(text, lines=chain([first], text.lines))
        start = first[:20].lstrip('\ufeff" ').lower()
        if start.startswith(("#1.2", "#1.3")):
            summary.format = "GCT"
            return read_gct(text, options, summary)
        if start.startswith(("!series_", "!sample_")):
            summary.format = "GEO series matrix"
            return read_geo(text, options, summary)
        if start.startswith(("<!doctype", "<html", "<?xml")):
            raise InputError("It is a web page or XML, as a failed download leaves, not a table.")
        return read_frame(text, options, summary)
