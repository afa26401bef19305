"""What workspace.yaml loads: the project that EVERTAG_PROJECT names, or else the two tracks that evertag ships."""

import os
from pathlib import Path

from pipelines.graph import definitions_of
from pipelines.project import PROJECT_VARIABLE, load_project, shipped_project

_named = os.environ.get(PROJECT_VARIABLE)
defs = definitions_of(load_project(Path(_named)) if _named else shipped_project())
