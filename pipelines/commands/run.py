import shlex
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING

import click

from ner_core.errors import EvertagError
from pipelines.commands.shared import print_table, project_option, say, track_option

if TYPE_CHECKING:
    from ner_core.stages.track import Track

_DAY = click.DateTime(["%Y-%m-%d"])


def _show_results(track: "Track") -> None:
    from ner_core.stages.entities import commonest_mentions
    from ner_core.store.registry import Registry

    if Registry(track.paths).champion:
        print_table(f"{track.name}: the commonest entities", ["label", "text", "mentions"], commonest_mentions(track))
        print(f"Entities (Parquet): {track.paths.all_entities}\nModel in use:       {track.paths.champion}\n")


@click.command()
@project_option
@track_option
@click.option("--domains", default="", metavar="A,B", help="Only these domains.")
@click.option("--since", type=_DAY, metavar="YYYY-MM-DD", help="Crawl the history from this day.")
@click.option("--until", type=_DAY, metavar="YYYY-MM-DD", help="Crawl the history up to this day.")
def run(project: Path, track: str | None, domains: str, since: datetime | None, until: datetime | None) -> None:
    """Crawl what is new, tag it, retrain if enough has changed, and gate the new model."""
    from pipelines.project import load_project

    loaded = load_project(project)
    if since and until and since > until:
        raise EvertagError(f"--since {since:%Y-%m-%d} is after --until {until:%Y-%m-%d}.")

    from pipelines.instance import open_runner
    from pipelines.night import Scope, run_night

    names = [name.strip() for name in domains.split(",") if name.strip()]
    scope = Scope(track, names, since.date() if since else None, until.date() if until else None)
    with open_runner(loaded) as runner:
        findings = run_night(loaded, runner, scope)
    say("")
    for name in scope.domains_of(loaded):
        _show_results(loaded.tracks[name])
    print(f"To see the graph: evertag ui --project {shlex.quote(str(project))}", flush=True)
    for paths in (loaded.tracks[name].paths for name in scope.domains_of(loaded)):
        if paths.report.exists():
            print(f"To label next: {paths.review}\nReport: {paths.report}", flush=True)
    for finding in findings:
        say(f"{finding.level}: {finding}")
    if any(finding.level == "error" for finding in findings):
        raise SystemExit(1)
