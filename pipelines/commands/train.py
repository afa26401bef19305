from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any

import typer

from ner_core.errors import EvertagError
from pipelines.commands.shared import LangOption, say


def parse_overrides(assignments: Sequence[str]) -> dict[str, Any]:
    """`a.b=1` as {"a": {"b": 1}}. Values are read as in evertag.yaml."""
    import yaml

    settings: dict[str, Any] = {}
    for assignment in assignments:
        key, equals, text = assignment.partition("=")
        *groups, name = (part.strip() for part in key.split("."))
        try:
            if not (equals and name):
                raise ValueError
            within = settings
            for group in groups:
                within = within.setdefault(group, {})
            within[name] = yaml.safe_load(text)
        except (ValueError, TypeError, AttributeError, yaml.YAMLError):
            raise EvertagError(f"--set '{assignment}' is not a setting such as training.max_steps=60.") from None
    return settings


def train(
    lang: LangOption,
    recipe: Annotated[str, typer.Option(help="The recipe's name, such as fast.")],
    train: Annotated[Path, typer.Option(help="Labels to learn from: a file or a folder.")],
    out: Annotated[Path, typer.Option(help="The model's folder. It appears when the model is complete.")],
    dev: Annotated[Path | None, typer.Option(help="Labels to score on. Without them the model is unscored.")] = None,
    unlabelled: Annotated[Path | None, typer.Option(help="Raw text. A folder's subfolders are domains.")] = None,
    dictionary: Annotated[list[Path] | None, typer.Option(help="A catalogue or word list. May be repeated.")] = None,
    teacher: Annotated[str | None, typer.Option(help="A pretrained encoder: a hub id or a folder.")] = None,
    seed: Annotated[int, typer.Option(min=0)] = 0,
    pool_size: Annotated[int | None, typer.Option(min=1, help="The most unlabelled sentences a domain.")] = None,
    overrides: Annotated[
        list[str] | None, typer.Option("--set", metavar="KEY=VALUE", help="Override the recipe. May be repeated.")
    ] = None,
) -> None:
    """Train one model, outside any project. Called again after an interruption, it resumes."""
    import json

    from ner_core.track.config import TrackConfig
    from ner_core.track.training import train_model

    teaching = [f"teacher.name={json.dumps(teacher, ensure_ascii=False)}"] if teacher else []
    settings = parse_overrides([*(overrides or []), *teaching])
    config = TrackConfig.checked(
        language=lang,
        recipe=recipe,
        settings=settings,
        seed=seed,
        labels={"train": train, "dev": dev},
        sources=unlabelled and {"files": unlabelled},
        dictionaries=dictionary,
        # One training has no later night to wait for.
        pool={"refresh": 0} | ({"size": pool_size} if pool_size else {}),
    )
    train_model(config, out.expanduser().resolve(), say)
    say(f"The model is in {out}.")
