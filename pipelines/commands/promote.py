from pathlib import Path

import click

from ner_core.errors import EvertagError
from pipelines.commands.models import find_model
from pipelines.commands.shared import project_option, say, track_option


@click.command()
@click.argument("version", required=False)
@click.option("--release", is_flag=True, help="Let the gate choose again from the next run.")
@project_option
@track_option
def promote(version: str | None, release: bool, project: Path, track: str | None) -> None:
    """Roll back or forward to a version, and pin it until it is released."""
    from ner_core.stages.gate import pin
    from ner_core.store.registry import Registry
    from pipelines.instance import execute, open_instance
    from pipelines.jobs import promotion_job
    from pipelines.project import load_project

    if release == bool(version):
        raise EvertagError("Give either a VERSION or --release.")
    loaded = load_project(project)
    if not version:
        pinned = [chosen for chosen in loaded.chosen(track) if Registry(chosen.paths).pinned]
        if len(pinned) > 1:
            raise EvertagError(f"{' and '.join(chosen.name for chosen in pinned)} have pins. Name one with --track.")
        for chosen in pinned:
            pin(chosen, None)
        say(f"Released {pinned[0].name}: the gate decides from the next run." if pinned else "Nothing is pinned.")
        return

    chosen, version = find_model(loaded.chosen(track), version)
    pin(chosen, version)
    with open_instance(loaded) as instance:  # so that the UI marks `entities` as stale
        execute(promotion_job(loaded.plans[chosen.name]), instance)
    say("The next run retags `entities` with it.")
