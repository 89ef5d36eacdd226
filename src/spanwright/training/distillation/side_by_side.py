"""Several models on the same text in one run: F1 and speed, for the card of one of them."""

import time
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from spanwright.io.progress import Progress
from spanwright.model.recogniser import Model
from spanwright.training.corpus import FeaturizedDocument
from spanwright.training.run import f1_by_label


def compared(
    model: Model,
    models: Mapping[str, Model],
    dev: Sequence[FeaturizedDocument],
    raw: Sequence[FeaturizedDocument],
    progress: Progress,
) -> Model:
    """Without ``dev``, the spans that the first of ``models`` finds in ``raw`` stand in for the truth."""
    texts = [each.document.text for each in dev or raw]
    tagged, speeds = {}, {}
    for name, each in models.items():
        progress.tell(f"Scoring and timing the {name}", 0, 1)
        each(max(texts, key=len)[:1000])  # so that loading compiled code is not timed
        started = time.perf_counter()
        tagged[name] = list(each.pipe(texts))
        speeds[name] = round(sum(map(len, texts)) / (time.perf_counter() - started))
    first = next(iter(models))
    judges = dev or [
        replace(reading, document=document, covers=np.ones(len(model.labels), np.bool_))
        for reading, document in zip(raw, tagged[first], strict=True)
    ]
    scores = {name: f1_by_label(judges, documents, model.labels) for name, documents in tagged.items()}
    scored_on = (
        f"{len(dev)} dev documents"
        if dev
        else f"{len(raw)} raw documents that were kept back, with the {first}'s spans taken as the truth"
    )
    update = {"scored_on": scored_on, "scores": scores, "speeds": speeds}
    return replace(model, card=model.card.model_copy(update=update))
