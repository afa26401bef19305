"""The options of the commands that train outside a project."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from ner_core.errors import EvertagError
from pipelines.commands.shared import PATH, encoding_option, lang_option

if TYPE_CHECKING:
    from ner_core.stages.config import TrackConfig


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
        except ValueError, TypeError, AttributeError, yaml.YAMLError:
            raise EvertagError(f"--set '{assignment}' is not a setting such as training.max_steps=60.") from None
    return settings


_OPTIONS = [
    lang_option,
    click.option("--recipe", required=True, help="The recipe's name, such as fast."),
    click.option("--train", type=PATH, help="Labels to learn from. With none, dictionary matches stand in."),
    click.option("--dev", type=PATH, help="Labels to score on. Without them the model is unscored."),
    click.option("--unlabelled", type=PATH, help="Raw text. A folder's subfolders are domains."),
    click.option("--column", metavar="NAME", help="The column or key that holds the unlabelled text."),
    click.option("--pool-size", type=click.IntRange(1), help="The most unlabelled sentences to take from a domain."),
    click.option("--dictionary", type=PATH, multiple=True, help="A catalogue or word list. May be repeated."),
    encoding_option,
    click.option("--teacher", metavar="NAME", help="A pretrained encoder: a hub id or a folder."),
    click.option(
        "--set", "overrides", metavar="KEY=VALUE", multiple=True, help="Override the recipe. May be repeated."
    ),
    click.option("--seed", type=click.IntRange(0), default=0, show_default=True),
]


def learning_options(command: Callable[..., None]) -> Callable[..., None]:
    for option in reversed(_OPTIONS):
        command = option(command)
    return command


def track_config(
    *,
    lang: str,
    recipe: str,
    train: Path | None,
    dev: Path | None,
    unlabelled: Path | None,
    column: str | None,
    pool_size: int | None,
    dictionary: tuple[Path, ...],
    encoding: str | None,
    teacher: str | None,
    overrides: tuple[str, ...],
    seed: int,
) -> TrackConfig:
    import json

    from ner_core.stages.config import TrackConfig

    if not (train or (dictionary and unlabelled)):
        raise EvertagError("Give --train or, to start with no labels, both --dictionary and --unlabelled.")
    teaching = [f"teacher.name={json.dumps(teacher, ensure_ascii=False)}"] if teacher else []
    settings = parse_overrides([*overrides, *teaching])
    return TrackConfig.checked(
        language=lang,
        recipe=recipe,
        settings=settings,
        seed=seed,
        labels={"train": train, "dev": dev, "encoding": encoding},
        sources=unlabelled and {"files": unlabelled, "columns": {"text": column}, "encoding": encoding},
        dictionaries=[{"file": file, "encoding": encoding} for file in dictionary],
        # One training has no later night to wait for.
        pool={"refresh": 0} | ({"size": pool_size} if pool_size else {}),
    )
