"""Writes docs/settings.md from the classes that read evertag.yaml. `make docs` runs it.

A setting's meaning is its description, or the comment on its line or the line above.
"""

import dataclasses
import inspect
import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any, Literal, get_args, get_origin, get_type_hints

from pydantic import BaseModel, TypeAdapter
from pydantic.fields import FieldInfo

from ner_core.crawl.layout import Pick
from ner_core.crawl.sites import Site
from ner_core.learn.recipes import Recipe, recipe_named
from ner_core.stages.config import TrackConfig
from pipelines.config import ProjectConfig

PAGE = Path(__file__).with_name("settings.md")
_RECIPES = ("fast", "scrner", "deeplml", "best")
_APART = (TrackConfig, Recipe, Pick)  # each has a table of its own
_HEAD = """# Settings

Every key of `evertag.yaml`. [Configuration](configuration.md) shows how they fit together.
`make docs` writes this page from the code.
"""


def _fields(group: type) -> dict[str, FieldInfo]:
    if fields := getattr(group, "__pydantic_fields__", None):
        return fields
    hints = get_type_hints(group)
    return {one.name: FieldInfo.from_annotated_attribute(hints[one.name], one) for one in dataclasses.fields(group)}


def _group_in(hint: Any) -> type | None:
    """The class of settings that a key holds, alone or in a list or mapping."""
    if (
        inspect.isclass(hint)
        and not get_origin(hint)
        and (issubclass(hint, BaseModel) or dataclasses.is_dataclass(hint))
    ):
        return hint
    return next(filter(None, map(_group_in, get_args(hint))), None)


def _meaning(group: type, name: str) -> str:
    for owner in (one for one in group.__mro__ if name in inspect.get_annotations(one)):
        if description := _fields(owner)[name].description:
            return description
        declared = rf"^(?:    # (.*)\n)?    {name}: .*?(?:  # (.*))?$"
        if comment := "".join(re.findall(declared, inspect.getsource(owner), re.MULTILINE)[0]):
            return f"{comment[0].upper()}{comment[1:].rstrip('.')}."
    return ""


def _shown(value: Any) -> str:
    plain = TypeAdapter(Any).dump_python(value, mode="json", exclude_defaults=True)
    if plain in (None, "", [], {}):
        return ""
    return f"`{plain if isinstance(plain, str) else json.dumps(plain, ensure_ascii=False)}`".replace('"', "")


def _keys(
    group: type, path: tuple[str, ...] = (), listed: frozenset[type] = frozenset()
) -> Iterator[tuple[tuple[str, ...], FieldInfo, str]]:
    """Each key's path, field and meaning."""
    for name, field in _fields(group).items():
        inner, meaning = _group_in(field.annotation), _meaning(group, name)
        if get_origin(field.annotation) is Literal:
            meaning += f" One of {', '.join(f'`{choice}`' for choice in get_args(field.annotation))}."
        opens = inner and inner not in (*_APART, *listed)
        if meaning or not opens:
            yield (*path, name), field, meaning
        if inner and opens:
            by_name = ("NAME",) if get_origin(field.annotation) is dict else ()
            yield from _keys(inner, (*path, name, *by_name))
            listed |= {inner} if by_name else set()


def _table(title: str, about: str, group: type) -> Iterator[str]:
    yield f"\n## {title}\n\n{about}\n\n| key | default | meaning |\n|---|---|---|"
    for path, field, meaning in _keys(group):
        default = "required" if field.is_required() else "" if field.default_factory else _shown(field.default)
        yield f"| `{'.'.join(path)}` | {default} | {meaning} |"


def _recipe_table() -> Iterator[str]:
    yield "\n## Recipe\n\nUnder a track's `settings`, or with `evertag train --set`."
    yield "A recipe's own default is named where it differs. [Recipes](recipes.md) explains the stages."
    yield "\n| key | default | meaning |\n|---|---|---|"
    recipes = {name: recipe_named(name) for name in _RECIPES}
    for path, _, meaning in _keys(Recipe):
        if path != ("name",):
            values = {name: _value_at(recipe, path) for name, recipe in recipes.items()}
            usual = values.pop(_RECIPES[0])
            own = [f"{name}: {value or 'none'}" for name, value in values.items() if value != usual]
            yield f"| `{'.'.join(path)}` | {'; '.join(filter(None, [usual, *own]))} | {meaning} |"


def _value_at(settings: Any, path: tuple[str, ...]) -> str:
    for name in path:
        settings = getattr(settings, name)
    return _shown(settings.name if isinstance(settings, Recipe) else settings)


def page() -> str:
    lines = [
        *_table("Project", "At the top of the file.", ProjectConfig),
        *_table("Track", "Under `tracks.NAME`. `sources` and `dictionaries` are lists.", TrackConfig),
        *_table(
            "Site",
            "Under a source's `site` or `overrides`. [Crawling](crawling.md#describing-a-site) has an example.",
            Site,
        ),
        *_table("Pick", "One way to find a site's title, date or field.", Pick),
        *_recipe_table(),
    ]
    return _HEAD + "\n".join(lines) + "\n"


if __name__ == "__main__":
    PAGE.write_text(page(), "utf-8")
