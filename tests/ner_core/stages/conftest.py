import json

import pytest

from ner_core.stages.config import TrackConfig
from ner_core.stages.track import Track
from ner_core.store.paths import TrackPaths


@pytest.fixture
def write_lines(tmp_path):
    def write(name, rows):
        path = tmp_path / name
        path.write_text("".join(json.dumps(row, ensure_ascii=False) + "\n" for row in rows), "utf-8")
        return path

    return write


@pytest.fixture
def make_track(tmp_path):
    def make(name="track", language="zh", **config):
        return Track(TrackConfig.checked(language=language, recipe="fast", **config), TrackPaths(tmp_path, name))

    return make
