"""The HTTP API: tag, redact, and health."""

from collections.abc import AsyncIterator, Callable, Mapping
from contextlib import asynccontextmanager
from functools import cache
from typing import Any, Self

from anyio import to_thread
from fastapi import FastAPI
from pydantic import BaseModel, ConfigDict, Field, model_validator

from spanwright.apps.redaction import Redactor, shipped_policies
from spanwright.errors import InputError, UsageError
from spanwright.model.loading import load
from spanwright.model.recogniser import Model, warm_up
from spanwright.settings import suggest
from spanwright.web.guard import Access
from spanwright.web.serve import label_studio
from spanwright.web.server import Json, new_app

MAX_BATCH = 10_000
# More threads only fight over the interpreter. With fewer, a large batch would hold up all other requests.
_THREADS = 4


class Texts(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True)

    text: str | None = Field(None, description="One text.", examples=["原告王小明诉称……"])
    texts: list[str] | None = Field(None, description="A batch, in place of text.", max_length=MAX_BATCH)

    @model_validator(mode="after")
    def _check_one_given(self) -> Self:
        if (self.text is None) == (self.texts is None):
            raise ValueError('give either "text" or "texts"')
        return self

    def answer(self, process: Callable[[str], dict[str, Any]]) -> Json:
        if self.text is not None:
            return Json(process(self.text))
        results = []
        for index, text in enumerate(self.texts or ()):
            try:
                results.append(process(text))
            except InputError as error:
                raise InputError(f"texts.{index}: {error}") from None
        return Json({"results": results})


class TagRequest(Texts):
    threshold: float | None = Field(None, ge=0, le=1, description="Keep the spans that score above this.")


class RedactRequest(Texts):
    policy: str | None = Field(None, description="A shipped policy, in place of the server's.")
    masks: bool = Field(False, description="Also list what was masked. That holds the real names.")


class Entity(BaseModel):
    start: int = Field(description="In code points.")
    end: int = Field(description="In code points, exclusive.")
    label: str
    text: str
    score: float | None
    source: str | None
    role: str | None = None


class Tagged(BaseModel):
    text: str
    spans: list[Entity]


class TaggedBatch(BaseModel):
    results: list[Tagged]


class Masked(BaseModel):
    start: int = Field(description="In code points of the text that was sent.")
    end: int
    text: str
    replacement: str
    kind: str
    role: str | None
    score: float | None
    source: str | None


class Redacted(BaseModel):
    text: str | None = Field(description="Null if the document is withheld.")
    withheld: str | None = Field(description="Why the document must not be published.")
    masks: list[Masked] | None = None


class RedactedBatch(BaseModel):
    results: list[Redacted]


class Health(BaseModel):
    status: str
    model_version: str
    labels: list[str]


class Refusal(BaseModel):
    detail: str


_REFUSALS: dict[int | str, dict[str, Any]] = {
    status: {"model": Refusal, "description": cause}
    for status, cause in {
        400: "The body cannot be decoded.",
        401: "The token is missing or wrong.",
        403: "The Host or Origin is not allowed.",
        413: "The body is too large.",
        415: "The body is not declared as JSON.",
        422: "The body is not valid, or a text cannot be processed.",
    }.items()
}


def load_app(
    name: str, access: Access, policy: str | None = None, labels: Mapping[str, str] | None = None
) -> FastAPI:
    model = load(name, labels)
    warm_up(model)
    # Label Studio predicts a task again only when the version changes, so that must follow the weights.
    return create_app(model, f"spanwright-{model.checksum[:12]}", access, policy)


@asynccontextmanager
async def _few_threads(_: FastAPI) -> AsyncIterator[None]:
    to_thread.current_default_thread_limiter().total_tokens = _THREADS
    yield


def create_app(model: Model, model_version: str, access: Access, policy: str | None = None) -> FastAPI:
    app = new_app("Spanwright", access, openapi=True, lifespan=_few_threads)
    app.include_router(label_studio.routes(model, model_version), responses=_REFUSALS)

    @cache
    def redactor(name: str | None) -> Redactor:
        return Redactor(model, name)

    if policy is not None:
        redactor(policy)  # A policy that was asked for and cannot work stops the server from starting.

    @app.post("/tag", response_model=Tagged | TaggedBatch, responses=_REFUSALS)
    def tag(request: TagRequest) -> Json:
        """Find the entities in one text or a batch."""

        def tagged(text: str) -> dict[str, Any]:
            spans = model(text, threshold=request.threshold).spans
            return {"text": text, "spans": [span.to_dict() for span in spans]}

        return request.answer(tagged)

    @app.post("/redact", response_model=Redacted | RedactedBatch, responses=_REFUSALS)
    def redact(request: RedactRequest) -> Json:
        """Mask people and their identifiers in one text or a batch."""
        # A policy may also be a path, and a client must not make the server read files.
        if request.policy is not None and request.policy not in shipped_policies():
            raise UsageError(
                f"policy: there is no such policy; {suggest(request.policy, shipped_policies())}"
            )
        chosen = redactor(request.policy or policy)

        def redacted(text: str) -> dict[str, Any]:
            result = chosen.redact(text)
            masks = {"masks": [mask._asdict() for mask in result.masks]} if request.masks else {}
            return {"text": result.text, "withheld": result.withheld, **masks}

        return request.answer(redacted)

    @app.get("/", include_in_schema=False)
    @app.get("/health")
    async def health() -> Health:
        """Answers once the model is loaded."""
        return Health(status="UP", model_version=model_version, labels=list(model.labels))

    return app
