import logging
import os
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("quick", max_examples=60, derandomize=True, deadline=None, database=None)
settings.load_profile("quick")
# Tests run side by side, a process a core.
os.environ.setdefault("OMP_NUM_THREADS", "1")


@pytest.fixture(autouse=True)
def own_log(monkeypatch):
    """The command sets up its log, which must not last into the next test."""
    monkeypatch.setattr(logging.getLogger("evertag"), "handlers", [])
    monkeypatch.setattr(logging.getLogger("evertag"), "propagate", True)


@pytest.fixture(scope="session")
def shared_data():
    """Other people's text, which is kept outside the repository."""
    folder = Path(os.environ.get("EVERTAG_DATA", Path(__file__).parents[2] / "shared" / "data"))
    if not folder.is_dir():
        pytest.skip("the real data sets are absent: set EVERTAG_DATA to their folder")
    return folder


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if item.path.parent.name == "system":
            item.add_marker(pytest.mark.slow)
