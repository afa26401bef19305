from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from ner_core.errors import EvertagError
from pipelines.commands.shared import print_table, project_option, track_option

if TYPE_CHECKING:
    from ner_core.stages.track import Track
    from ner_core.store.registry import Registration, Registry


def find_model(tracks: list[Track], version: str) -> tuple[Track, str]:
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


def _standing(registry: Registry, model: Registration) -> str:
    if model.version == registry.champion:
        return "champion, pinned" if registry.pinned else "champion"
    return "refused" if model.refusal else "former champion" if model.promoted else "candidate"


def _score(scores: dict[str, Any] | None) -> str:
    if not scores:
        return "unscored"
    interval = f" ({100 * scores['low']:.1f} to {100 * scores['high']:.1f})" if "low" in scores else ""
    return f"{100 * scores['f1']:.2f}{'*' * scores.get('tuned', True)}{interval}"


def _print_models(track: Track) -> None:
    from ner_core.formats.account import printable

    registry, rows = track.registry, []
    listed = registry.models()
    has_test = any(model.test_scores for model in listed)
    for model in listed:
        scores = [_score(model.scores), *[_score(model.test_scores)] * has_test]
        inputs = " ".join(f"{name}={version[:8]}" for name, version in model.inputs.items())
        trained = model.registered[:16].replace("T", " ")
        rows.append((model.version, _standing(registry, model), *scores, model.recipe, trained, inputs))
    header = ["version", "standing", "dev F1", *["test F1"] * has_test, "recipe", "trained (UTC)", "inputs"]
    print_table(track.name, header, rows)
    if any(model.scores for model in listed):
        print("Each score is on the set of its time, with its 95% interval. * The set also tuned that model.")
    if listed and listed[0].refusal:
        print(f"{listed[0].version}: {printable(listed[0].refusal)}")


@click.command()
@project_option
@track_option
@click.option("--json", "as_json", is_flag=True, help="Print JSON Lines, a model a line.")
def models(project: Path, track: str | None, as_json: bool) -> None:
    """List model versions, newest first, with their scores and inputs."""
    import json
    from dataclasses import asdict

    from pipelines.project import load_project

    for chosen in load_project(project).chosen(track):
        if as_json:
            for model in chosen.registry.models():
                row = {"track": chosen.name, "standing": _standing(chosen.registry, model), **asdict(model)}
                print(json.dumps(row, ensure_ascii=False))
        else:
            _print_models(chosen)
