"""Parquet files."""

from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from metafs.data import limits
from metafs.data.cells import BLANK, NUMBER, Vocabulary, spell, tidy
from metafs.data.dataset import Summary
from metafs.data.grid import Grid
from metafs.data.options import Options
from metafs.data.table import Frame
from metafs.errors import InputError


def read(path: Path, options: Options, summary: Summary) -> Frame:
    with pq.ParquetFile(path) as file:
        about = file.metadata
        limits.check_shape((about.num_rows, about.num_columns))
        groups = map(about.row_group, range(about.num_row_groups))
        limits.check("bytes once decompressed", sum(group.total_byte_size for group in groups))
        table = file.read()
    if 0 in table.shape:
        raise InputError("It has no rows of data.")
    # pandas stores its index last; it belongs in front, as in a CSV file.
    names = table.column_names
    index = (table.schema.pandas_metadata or {}).get("index_columns", [])
    order = sorted(range(len(names)), key=lambda column: names[column] not in index)
    values, kinds = (part.T for part in Grid.allocate(len(names), table.num_rows))
    texts = {}
    for place, column in enumerate(map(table.column, order)):
        if pa.types.is_floating(column.type) or pa.types.is_integer(column.type):
            values[:, place] = column.to_numpy()
            kinds[:, place] = np.where(np.isnan(values[:, place]), BLANK, NUMBER)
        else:
            texts[place] = list(map(spell, column.to_pylist()))
    sample = [text for cells in list(texts.values())[:200] for text in cells[:50]]
    vocabulary = Vocabulary(options, sample)
    for place, cells in texts.items():
        kinds[:, place], values[:, place] = vocabulary.read_all(cells)
    written = {(1, place): cells.copy for place, cells in texts.items()}
    grid = Grid.of(values, kinds=kinds, words=vocabulary.words, written=written)
    return Frame([tidy(names[column]) for column in order], grid)
