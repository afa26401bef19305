from pathlib import Path
from typing import TYPE_CHECKING

import click

from ner_core.errors import EvertagError
from pipelines.commands.shared import print_table, project_option, track_option

if TYPE_CHECKING:
    from ner_core.stages.track import Track
    from ner_core.store.registry import Registration, Registry


def find_model(tracks: "list[Track]", version: str) -> "tuple[Track, str]":
    """The model that a version, its first characters, `champion` or `candidate` stands for."""
    from ner_core.store.registry import Registry

    found = []
    for track in tracks:
        registry = Registry(track.paths)
        wanted = {"champion": registry.champion, "candidate": registry.candidate}.get(version, version)
        found += [(track, model.version) for model in registry.models() if wanted and model.version.startswith(wanted)]
    if not found:
        raise EvertagError(f"There is no model '{version}'. `evertag models` lists the versions.")
    if len(found) > 1:
        choices = ", ".join(f"{name} ({track.name})" for track, name in found)
        raise EvertagError(f"'{version}' could be {choices}. Give more of the version, or --track.")
    return found[0]


def _standing(registry: "Registry", model: "Registration") -> str:
    if model.version == registry.champion:
        return "champion, pinned" if registry.pinned else "champion"
    return "refused" if model.refusal else "former champion" if model.promoted else "candidate"


@click.command()
@project_option
@track_option
@click.option("--json", "as_json", is_flag=True, help="Print JSON Lines, a model a line.")
def models(project: Path, track: str | None, as_json: bool) -> None:
    """List model versions, newest first, with their dev scores and inputs."""
    import json
    from dataclasses import asdict

    from ner_core.store.registry import Registry
    from pipelines.project import load_project

    for chosen in load_project(project).chosen(track):
        registry, rows = Registry(chosen.paths), []
        for model in registry.models():
            standing = _standing(registry, model)
            if as_json:
                print(json.dumps({"track": chosen.name, "standing": standing, **asdict(model)}, ensure_ascii=False))
            score = f"{100 * model.scores['f1']:.2f}" if model.scores else "unscored"
            inputs = " ".join(f"{name}={version[:8]}" for name, version in model.inputs.items())
            rows.append((model.version, standing, score, model.recipe, model.registered[:16].replace("T", " "), inputs))
        if not as_json:
            print_table(chosen.name, ["version", "standing", "dev F1", "recipe", "trained (UTC)", "inputs"], rows)
