import json
from pathlib import Path
from statistics import fmean
from typing import Any

import click

from pipelines.commands.shared import print_table, say
from pipelines.commands.training_options import learning_options, track_config


@click.command("cross-domain")
@learning_options
@click.option("--json", "as_json", is_flag=True, help="Print the scores as JSON.")
def cross_domain(as_json: bool, **options: Any) -> None:
    """Score each domain of the labels with a model trained on the others. It resumes if called from the same folder."""
    from ner_core.stages.training import score_across_domains

    scores = score_across_domains(track_config(**options), Path("cross-domain").resolve(), say)
    mean = fmean(one.f1 for one in scores.values())
    if as_json:
        domains = {domain: one.to_json() for domain, one in scores.items()}
        print(json.dumps({"mean_f1": mean, "domains": domains}, ensure_ascii=False))
        return
    rows = [
        (domain, *(f"{100 * value:.1f}" for value in (one.precision, one.recall, one.f1)), one.support)
        for domain, one in scores.items()
    ]
    print_table(f"Mean F1: {100 * mean:.1f}", ["left out", "P", "R", "F1", "mentions"], rows)
