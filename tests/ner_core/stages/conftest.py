import json

import pytest

from ner_core.stages.all_stages import plan_of
from ner_core.stages.config import TrackConfig
from ner_core.stages.engine import Engine
from ner_core.stages.stage import Options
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
    def make(name="track", language="zh", recipe="fast", **config):
        return Track(TrackConfig.checked(language=language, recipe=recipe, **config), TrackPaths(tmp_path, name))

    return make


@pytest.fixture
def build():
    def steps_up_to(track, last, **options):
        """Bring a stage and all that it reads up to date. Returns the results, as "labels" or "pool[texts]"."""
        plan = plan_of(track)
        engine = Engine(plan, Options(**options))
        return {str(step): engine.update(step) for step in plan.steps(*plan.leading_to(plan.by_name[last]))}

    return steps_up_to
