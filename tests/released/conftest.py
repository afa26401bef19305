import tarfile
from pathlib import Path

import pytest

from pipelines.project import load_project


@pytest.fixture
def unpacked(tmp_path):
    """Opens an archive of a project. By default, the small one that the first release made of the demo's text."""

    def unpack(archive=None):
        with tarfile.open(archive or Path(__file__).with_name("format-1.tar.xz")) as packed:
            packed.extractall(tmp_path, filter="data")
        return load_project(next(tmp_path.glob("*/")))

    return unpack
