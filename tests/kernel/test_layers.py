"""Imports point one way."""

import ast
import subprocess
import sys
from pathlib import Path

import metafs
from metafs.hooks import HOOKS
from metafs.registry import registry

ROOT = Path(__file__).parents[2]
PUBLIC_MODULES = (
    "arrays",
    "calibration",
    "errors",
    "folds",
    "layers",
    "specs",
    "tables",
    "bridges.deap",
)


def nodes(folder):
    for path in (ROOT / folder).rglob("*.py"):
        yield from ast.walk(ast.parse(path.read_text(encoding="utf-8")))


def imports(folder):
    found = set()
    for node in nodes(folder):
        if isinstance(node, ast.Import):
            found |= {alias.name for alias in node.names}
        elif isinstance(node, ast.ImportFrom):
            found.add(node.module)
    return found


def test_the_kernel_knows_no_learner_file_or_algorithm():
    outside = {name for name in imports("metafs/kernel") if not name.startswith("metafs.kernel")}
    libraries = {name.split(".")[0] for name in outside} - sys.stdlib_module_names
    assert libraries == {"deap", "metafs", "numpy", "pydantic"}
    assert {n for n in outside if n.startswith("metafs")} == {"metafs.arrays", "metafs.errors"}
    texts = {node.value for node in nodes("metafs/kernel") if isinstance(node, ast.Constant)}
    assert not texts & {name for kind in HOOKS for name in registry().entries(kind)}


def test_metafs_never_imports_its_plugins():
    assert not [name for name in imports("metafs") if name.startswith("metafs_plugins")]


def test_built_in_plugins_import_only_what_is_public():
    used = {n for n in imports("plugins/metafs_plugins") if n.split(".")[0] == "metafs"}
    assert used <= {"metafs", *(f"metafs.{name}" for name in PUBLIC_MODULES)}


def test_every_public_name_exists():
    assert all(getattr(metafs, name) is not None for name in metafs.__all__)


def test_help_imports_nothing_heavy():
    code = "import sys, metafs.cli; print({'numpy', 'pydantic', 'pandas'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
