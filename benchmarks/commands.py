"""Whole commands, from start to exit, and the compilation that a first run adds.

METAFS_DATA=DATA python benchmarks/commands.py
"""

import os
import subprocess
import sys
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from common import header, microarray_folder, row, timed

METAFS = Path(sys.executable).with_name("metafs")
EVERY_KERNEL = """
import common, metafs, scoring
X, y = common.microarray("srbct")
for model in scoring.MODELS.values():
    scoring.first_call(model)
metafs.FilterSelector("multi-filter", 50).fit(X, y)
"""


def seconds(*command, repeats=1, **environment):
    options = {"cwd": Path(__file__).parent, "env": os.environ | environment}
    run = partial(subprocess.run, command, check=True, capture_output=True, **options)
    return min(timed(run)[0] for _ in range(repeats))


def main(folder):
    header("Command", "Seconds", "Target")
    row("`import metafs`", seconds(sys.executable, "-c", "import metafs", repeats=5), 0.3)
    row("`metafs --help`", seconds(METAFS, "--help", repeats=5), 0.3)
    kernels = partial(seconds, sys.executable, "-c", EVERY_KERNEL, NUMBA_CACHE_DIR=folder)
    row("Compiling every scorer and filter, once", kernels() - kernels(), 20)
    select = partial(seconds, METAFS, "select", "--out", Path(folder, "panel"), "--overwrite")
    row("`metafs select wdbc`", select("wdbc", repeats=2), 10)
    tumors = microarray_folder() / "tumors11.npz"
    row("`metafs select tumors11.npz`", select(tumors), 30)
    for recipe in ("btlbo-co", "tlbo-eho"):
        row(f"The same with `--recipe {recipe}`", select(tumors, "--recipe", recipe), "")


if __name__ == "__main__":
    with TemporaryDirectory() as name:
        main(name)
