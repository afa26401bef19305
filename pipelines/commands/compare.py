from pathlib import Path

import click

from pipelines.commands.models import find_model
from pipelines.commands.shared import print_table, project_option, track_option

_SHOWN = 15


@click.command()
@click.argument("first", metavar="A")
@click.argument("second", metavar="B")
@project_option
@track_option
def compare(first: str, second: str, project: Path, track: str | None) -> None:
    """Explain the change from model A to model B: inputs, mentions gained and lost, and F1 with paired intervals."""
    from ner_core.stages import comparison
    from pipelines.project import load_project

    chosen, first = find_model(load_project(project).chosen(track), first)
    second = find_model([chosen], second)[1]
    found = comparison.compare(chosen, first, second)

    inputs = [(name, before or "-", after or "-") for name, (before, after) in found.inputs.items()]
    print_table(f"Inputs that differ, from A ({first}) to B ({second})", ["input", "A", "B"], inputs)
    for verb, mentions in (("gained", found.gained), ("lost", found.lost)):
        marks = {True: "right", False: "wrong", None: "-"}
        right = sum(count for mention, count in mentions.items() if mention.right)
        title = f"Mentions {verb}: {mentions.total():,}" + (f", {right:,} of them right" if found.changes else "")
        rows = [(m.label, m.text, count, marks[m.right]) for m, count in mentions.most_common(_SHOWN)]
        print_table(title, ["label", "text", "times", "on dev"], rows)
    if found.left_out:
        print(f"Dev sentences that are left out, since A or B learned from them: {found.left_out:,}.")
    if not found.changes:
        print("There is no dev sentence to score on, so no F1. The mentions are from a sample of the pool.")
        return
    scores = [
        (name, f"{100 * a:.1f}", f"{100 * b:.1f}", f"{100 * (b - a):+.1f}", f"{100 * low:+.1f} to {100 * high:+.1f}")
        for name, a, b, low, high in found.changes
    ]
    print_table("F1 on the current dev set", ["", "A", "B", "B - A", "95% interval"], scores)
