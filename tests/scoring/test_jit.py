import os
import subprocess
import sys

import pytest

CALLEE = "from metafs import compiled\n@compiled\ndef inner():\n    return {}\n"
CALLER = """
from metafs import compiled
from kernels.callee import inner

@compiled
def outer():
    return inner()
"""


@pytest.fixture
def package(tmp_path):
    folder = tmp_path / "kernels"
    folder.mkdir()
    (folder / "__init__.py").touch()
    (folder / "callee.py").write_text(CALLEE.format(1))
    (folder / "caller.py").write_text(CALLER)
    return folder


def run(package, home):
    environment = {name: value for name, value in os.environ.items() if name != "NUMBA_CACHE_DIR"}
    done = subprocess.run(
        [sys.executable, "-B", "-c", "from kernels.caller import outer; print(outer())"],
        cwd=package.parent,
        env=environment | {"HOME": str(home), "XDG_CACHE_HOME": str(home)},
        capture_output=True,
        text=True,
        check=True,
    )
    return int(done.stdout), done.stderr


def test_compiles_once_and_again_when_a_callee_changes(package, tmp_path):
    # A file in the way makes the package as unwritable for root as for anyone.
    (package / "__pycache__").touch()
    value, notice = run(package, tmp_path)
    assert (value, notice.count("compiling")) == (1, 1)
    assert run(package, tmp_path) == (1, "")
    (package / "callee.py").write_text(CALLEE.format(2))
    assert run(package, tmp_path)[0] == 2


@pytest.mark.skipif(sys.platform == "win32", reason="the user's cache is not under HOME")
def test_works_with_nowhere_to_write(package):
    (package / "__pycache__").touch()
    value, notice = run(package, home=package / "__pycache__")
    assert value == 1
    assert "NUMBA_CACHE_DIR" in notice
