"""What a wheel says of its model."""

from collections.abc import Iterator

from ner_core import Tagger


def _scores(tagger: Tagger) -> Iterator[str]:
    if not (scores := tagger.card.get("scores")):
        yield "It is unscored: it had no dev set."
        return
    yield "Strict entity scores of quick reading on its dev set, which also tuned it. Expect less on other text.\n"
    yield "| type | precision | recall | F1 | mentions |\n|---|---:|---:|---:|---:|"
    for name, one in [*scores["by_type"].items(), ("all", scores)]:
        shares = " | ".join(f"{100 * one[key]:.1f}" for key in ("precision", "recall", "f1"))
        yield f"| {name} | {shares} | {one['support']:,} |"


def _contents(tagger: Tagger) -> Iterator[str]:
    features = tagger.featurizer
    yield "- Its features were made from the text that it learned from, and can show that a phrase was in it."
    if features.dictionary:
        counts = ", ".join(f"{count:,} {name}" for name, count in features.dictionary.counts.items())
        yield f"- **The dictionary's entries travel with it** ({counts}). Share it only where you may share those."
    if tagger.rereading:
        yield "- It holds a fine-tuned transformer, whose licence applies. `load(careful=True)` reads with it."
    if features.reads_words and features.segmenter.ltp_model:
        yield "- It needs LTP's model and an interpreter with pyltp, at the paths in `model/features.json`."


def card_of(tagger: Tagger, name: str) -> str:
    card = tagger.card
    lines = [
        f"# {name}\n",
        f"An evertag model that finds {', '.join(tagger.labels)} in text of the language `{tagger.lang}`.\n",
        f'```python\nimport {name}\n\nfor record in {name}.load().tag(["..."]):\n    print(record.spans)\n```\n',
        "## Scores\n",
        *_scores(tagger),
        "\n## What it learned from\n",
        f"It is version `{tagger.version}`, of the recipe `{card['recipe']}`.\n",
        "| input | version |\n|---|---|",
        *(f"| {source} | `{version}` |" for source, version in card["inputs"].items()),
        "\n## What it holds\n",
        *_contents(tagger),
    ]
    return "\n".join(lines) + "\n"
