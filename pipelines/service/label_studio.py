"""Label Studio's ML backend: each task opens with the model's guesses."""

from dataclasses import replace
from typing import Any, NamedTuple

from fastapi import APIRouter, HTTPException
from lxml import etree
from pydantic import BaseModel, Field

from ner_core import Record
from ner_core.formats.doccano import SPLIT
from ner_core.formats.label_studio import labelling_of
from pipelines.service.current import CurrentModel
from pipelines.service.lanes import Lanes


class Setup(BaseModel):
    label_config: str = Field(alias="schema")


class LabellingTask(BaseModel):
    data: dict[str, Any]


class Predict(BaseModel):
    tasks: list[LabellingTask]
    label_config: str


class _Form(NamedTuple):
    """What a project's labelling config calls things."""

    labels_name: str
    text_name: str
    key: str  # of the text in a task's data
    types: set[str]


def _form_of(config: str) -> _Form:
    try:
        root = etree.fromstring(config.encode(errors="replace"), etree.XMLParser(resolve_entities=False))
    except etree.XMLSyntaxError as error:
        raise HTTPException(422, f"The labelling config is not XML: {error}") from None
    texts = {text.get("name"): text.get("value", "") for text in root.iter("Text") if text.get("valueType") != "url"}
    for labels in root.iter("Labels"):
        if (value := texts.get(labels.get("toName"), "")).startswith("$"):
            types = {label.get("alias") or label.get("value") for label in labels.iter("Label")}
            return _Form(labels.get("name"), labels.get("toName"), value[1:], types)
    raise HTTPException(
        422, 'The labelling config needs <Labels> for a <Text value="$KEY"> that holds the text itself.'
    )


def backend(model: CurrentModel, lanes: Lanes) -> APIRouter:
    router = APIRouter(tags=["Label Studio"])

    @router.post("/setup")
    async def setup(project: Setup) -> dict[str, str]:
        _form_of(project.label_config)
        return {"model_version": model.tagger.version}

    @router.post("/predict")
    async def predict(asked: Predict) -> dict[str, list[Any]]:
        """A task of the dev sample gets no guess: people accept a model's slips, which would flatter its score."""
        form = _form_of(asked.label_config)
        texts = [None if task.data.get(SPLIT) == "dev" else task.data.get(form.key) for task in asked.tasks]
        version, records = await lanes.tag([text if isinstance(text, str) else "" for text in texts])

        def guess(record: Record) -> dict[str, Any]:
            offered = replace(record, spans=[span for span in record.spans if span.label in form.types])
            return labelling_of(offered, version, form.labels_name, form.text_name)

        return {"results": [[guess(record)] if record.text else [] for record in records]}

    @router.post("/webhook")
    async def webhook() -> dict[str, str]:
        """It learns nothing here. Labels reach a track as an export, and the night trains on them."""
        return {"status": "ok"}

    return router
