import shlex
from contextlib import ExitStack, suppress
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING

import click

from ner_core.errors import EvertagError
from pipelines.commands.shared import print_table, project_option, say, track_option

if TYPE_CHECKING:
    from ner_core.stages.findings import Finding
    from ner_core.stages.track import Track

_DAY = click.DateTime(["%Y-%m-%d"])


def _show_results(track: Track) -> None:
    from ner_core.results.counts import commonest
    from ner_core.stages.tables import read_totals

    if track.registry.champion:
        rows = commonest(read_totals(track)) if track.paths.result_table("totals").exists() else []
        print_table(f"{track.name}: the commonest entities", ["label", "name", "mentions"], rows)
        print(f"Entities (Parquet): {track.paths.all_entities}\nModel in use:       {track.paths.champion}\n")


@click.command()
@project_option
@track_option
@click.option("--domains", default="", metavar="A,B", help="Only these domains.")
@click.option("--since", type=_DAY, metavar="YYYY-MM-DD", help="Crawl the history from this day.")
@click.option("--until", type=_DAY, metavar="YYYY-MM-DD", help="Crawl the history up to this day.")
@click.option("--allow-shrink", is_flag=True, help="Confirm that a source of files has lost most of its documents.")
def run(
    project: Path, track: str | None, domains: str, since: datetime | None, until: datetime | None, allow_shrink: bool
) -> None:
    """Crawl what is new, tag it, retrain if enough has changed, and gate the new model."""
    if since and until and since > until:
        raise EvertagError(f"--since {since:%Y-%m-%d} is after --until {until:%Y-%m-%d}.")
    from pipelines.graph import schedule_of
    from pipelines.instance import execute, mend_home, open_instance
    from pipelines.jobs import NIGHT_OP, alerting_if_unready, night_job
    from pipelines.night import chosen_domains
    from pipelines.project import load_project

    findings: list[Finding] = []
    with ExitStack() as opened:
        with alerting_if_unready(project.expanduser().resolve(), findings):
            loaded = load_project(project)
            schedule_of(loaded, job := night_job(loaded, findings))  # only Dagster can tell a bad cron line
            findings += mend_home(loaded)
            instance = opened.enter_context(open_instance(loaded))
        names = [name.strip() for name in domains.split(",") if name.strip()]
        chosen = [loaded.tracks[name] for name in chosen_domains(loaded, track, names)]
        days = {name: day and f"{day:%Y-%m-%d}" for name, day in (("since", since), ("until", until))}
        scope = {"track": track, "domains": names, "retag_limit": None, "allow_shrink": allow_shrink, **days}
        try:
            execute(job, instance, {NIGHT_OP: {"config": scope}})
        except EvertagError:
            if not any(finding.level == "error" for finding in findings):  # which are listed below
                raise
    say("")
    for one in chosen:
        with suppress(EvertagError):  # a damaged file is among the findings
            _show_results(one)
    print(f"To see the graph: evertag ui --project {shlex.quote(str(project))}", flush=True)
    for paths in (one.paths for one in chosen):
        if paths.report.exists():
            print(f"To label next: {paths.review}\nReport: {paths.report}", flush=True)
    for finding in findings:
        say(f"{finding.level}: {finding}")
    if any(finding.level == "error" for finding in findings):
        raise SystemExit(1)
