from pathlib import Path

import click

from pipelines.commands.shared import project_option, track_option


@click.command()
@project_option
@track_option
def check(project: Path, track: str | None) -> None:
    """Look for mistakes in the config, labels and other files, before any crawling or training."""
    from pipelines.project import load_project

    loaded = load_project(project)

    from ner_core.formats.account import printable
    from ner_core.stages.audit import audit
    from pipelines.graph import definitions_of

    definitions_of(loaded)  # only Dagster can tell a bad cron line
    failed = False
    for chosen in loaded.chosen(track):
        understood: list[str] = []
        problems = sorted(audit(chosen, understood.append), key=lambda problem: problem.level)
        for description in understood:
            print(f"{chosen.name}: {description}")
        for level, message in problems:
            print(f"{chosen.name}: {level}: {printable(message)}")
        errors = sum(problem.level == "error" for problem in problems)
        print(f"{chosen.name}: errors: {errors}, warnings: {len(problems) - errors}")
        failed |= errors > 0
    if failed:
        raise SystemExit(1)
