import os
from pathlib import Path

import pytest

from metafs.registry import registry

# Without it scikit-learn skips one of its estimator checks.
os.environ["SCIPY_ARRAY_API"] = "1"


@pytest.fixture(scope="session")
def data_dir():
    """The folder that holds microarray/ and as-found/."""
    if not os.environ.get("METAFS_DATA"):
        pytest.skip("METAFS_DATA is not set")
    return Path(os.environ["METAFS_DATA"])


@pytest.fixture
def fresh_registry():
    """Forgets whatever the test registers."""
    registry.cache_clear()
    yield registry()
    registry.cache_clear()
