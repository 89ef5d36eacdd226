"""Several models on the same text in one run: F1 and speed, for the card of one of them."""

import time
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from spanwright.io.progress import Progress
from spanwright.model.recogniser import Model
from spanwright.text.document import Document
from spanwright.training.corpus import FeaturizedDocument
from spanwright.training.run import f1_by_label


class Tagged(NamedTuple):
    documents: Sequence[Document]
    speed: int  # in characters a second


def compared(
    model: Model,
    models: Mapping[str, Model],
    dev: Sequence[FeaturizedDocument],
    raw: Sequence[FeaturizedDocument],
    progress: Progress,
) -> Model:
    """Without ``dev``, the spans that the first of ``models`` finds in ``raw`` stand in for the truth."""
    results = {}
    for name, each in models.items():
        progress.tell(f"Scoring and timing the {name}", 0, 1)
        results[name] = timed(each, dev or raw)
    if dev:
        return with_table(model, results, dev)
    first = next(iter(models))
    return with_table(model, results, raw, (f"the {first}'s spans", results[first].documents))


def timed(model: Model, docs: Sequence[FeaturizedDocument]) -> Tagged:
    """Tag the documents, and measure the speed."""
    texts = [each.document.text for each in docs]
    model(max(texts, key=len)[:1000])  # so that loading compiled code is not timed
    started = time.perf_counter()
    tagged = list(model.pipe(replace(each.document, spans=()) for each in docs))
    return Tagged(tagged, round(sum(map(len, texts)) / (time.perf_counter() - started)))


def with_table(
    model: Model,
    results: Mapping[str, Tagged],
    docs: Sequence[FeaturizedDocument],
    stand_in: tuple[str, Sequence[Document]] | None = None,
) -> Model:
    """Put F1 and speed on the model's card. For raw ``docs``, ``stand_in`` names and gives the truth."""
    scored_on = f"{len(docs)} dev documents"
    if stand_in:
        what, truth = stand_in
        everything = np.ones(len(model.labels), np.bool_)
        docs = [replace(doc, document=own, covers=everything) for doc, own in zip(docs, truth, strict=True)]
        scored_on = f"{len(docs)} raw documents that were kept back, with {what} taken as the truth"
    update = {
        "scored_on": scored_on,
        "scores": {name: f1_by_label(docs, each.documents, model.labels) for name, each in results.items()},
        "speeds": {name: each.speed for name, each in results.items()},
    }
    return replace(model, card=model.card.model_copy(update=update))
