"""The service's routes."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from importlib.metadata import version
from pathlib import Path
from typing import Annotated

import orjson
from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import HTMLResponse, JSONResponse
from pydantic import BaseModel, Field

from pipelines.service.current import CurrentModel
from pipelines.service.guard import Guard
from pipelines.service.label_studio import backend
from pipelines.service.lanes import Lanes

MAX_TEXTS = 100_000
_FAULTS_NAMED = 5
# Any bound on a string has pydantic read it as UTF-8, which refuses half an emoji.
_Text = Annotated[str, Field(min_length=0)]


class Texts(BaseModel):
    texts: list[_Text] = Field(max_length=MAX_TEXTS, fail_fast=True, examples=[["商代铜鼎现藏故宫博物院。"]])


class SpanAnswer(BaseModel):
    start: int = Field(description="In code points of the text as it was given.")
    end: int
    label: str
    text: str
    score: float


class RecordAnswer(BaseModel):
    text: str
    spans: list[SpanAnswer]


class RecordsAnswer(BaseModel):
    records: list[RecordAnswer]


async def _refuse_invalid(request: Request, error: Exception) -> Response:
    """FastAPI's own answer quotes the whole input, which may be large, or not be text."""
    assert isinstance(error, RequestValidationError)
    faults = [f"{'.'.join(map(str, fault['loc']))}: {fault['msg']}" for fault in error.errors()[:_FAULTS_NAMED]]
    return JSONResponse({"detail": "; ".join(faults)}, 422)


def service_of(model: CurrentModel, token: str | None, max_bytes: int) -> FastAPI:
    @asynccontextmanager
    async def following(app: FastAPI) -> AsyncIterator[None]:
        task = asyncio.create_task(model.follow())
        yield
        task.cancel()

    # FastAPI's pages of documentation would load scripts from another host.
    app = FastAPI(title="evertag", version=version("evertag"), lifespan=following, docs_url=None, redoc_url=None)
    app.add_middleware(Guard, token=token, max_bytes=max_bytes)
    app.add_exception_handler(RequestValidationError, _refuse_invalid)
    lanes, page = Lanes(model), Path(__file__).with_name("page.html").read_text("utf-8")

    @app.post("/tag", response_model=RecordsAnswer)
    async def tag(asked: Texts) -> Response:
        """A record for each text, as `evertag tag` prints it. The header `Evertag-Model` gives the model's version."""
        tagged = await lanes.tag(asked.texts)
        body = orjson.dumps({"records": [record.to_json() for record in tagged.records]})
        return Response(body, headers={"Evertag-Model": tagged.version}, media_type="application/json")

    @app.get("/health")
    async def health() -> dict[str, str | list[str]]:
        tagger = model.tagger
        return {"status": "UP", "model_version": tagger.version, "lang": tagger.lang, "labels": list(tagger.labels)}

    @app.get("/", include_in_schema=False)
    async def try_it() -> HTMLResponse:
        return HTMLResponse(page)

    app.include_router(backend(model, lanes))
    return app
