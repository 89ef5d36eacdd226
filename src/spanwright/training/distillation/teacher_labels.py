"""A teacher labels raw sentences: the most useful first, within a time budget, and none twice."""

import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from spanwright.io.progress import Progress
from spanwright.io.threads import in_threads
from spanwright.kernels import BoolArray
from spanwright.learners.protocol import texts_at_once
from spanwright.model.cascade import FirstLook, second_look
from spanwright.model.recogniser import Model
from spanwright.text.phrases import phrase_keys
from spanwright.training.label_cache import Visit, label_cache, text_digest

_LOWEST_PROBABILITY, _LIKELY = 0.03, 0.35
# The sentences of so many tokens are taken at a time, so that a document is visited once for several.
_ROUND = 20_000
_SAVE_EVERY = 3  # seconds. Waiting for the disk can take longer than a visit does.


@dataclass
class Taught:
    """What the teacher said of one text."""

    read: BoolArray  # per token
    spans: list[tuple[int, int, int, float]] = field(default_factory=list)  # (first, end, label, probability)

    def add(self, sentences: Sequence[Sequence[int]], spans: Sequence[Sequence[Any]]) -> None:
        self.spans += [(first, end, label, p) for first, end, label, p in spans if not self.read[first]]
        for first, end in sentences:
            self.read[first:end] = True

    def inside(self, label: int) -> BoolArray:
        """Flag the tokens of the likely entities of a label."""
        inside = np.zeros_like(self.read)
        for first, end, own_label, probability in self.spans:
            inside[first:end] |= own_label == label and probability > _LIKELY
        return inside


def label_raw(
    teacher: Model, looks: Sequence[FirstLook], seconds: float, cache: Path | None, progress: Progress
) -> list[Taught]:
    """The time that the cached labels of these texts took counts towards ``seconds``."""
    taught = [Taught(np.zeros(len(look.tokens), np.bool_)) for look in looks]
    keys, spent = [text_digest(look.tokens.text) for look in looks], 0.0
    with label_cache(cache, teacher.checksum) as visits:
        for key, own in zip(keys, taught, strict=True):
            for cached in visits.read(key):
                own.add(*cached.labels)
                spent += cached.seconds
        step = f"The teacher labels raw text for up to {seconds / 60:g} minutes, counted in seconds"
        waiting = list(_visits(looks, taught)) if spent < seconds else []
        at_once, last = texts_at_once(teacher.tagger), time.perf_counter()
        progress.tell(step, int(spent), int(seconds))
        answers = in_threads(lambda visit: _ask(teacher, looks[visit[0]], visit[1]), waiting, at_once)
        unsaved: list[Visit] = []
        try:
            for (index, _), answer in zip(waiting, answers, strict=True):
                took, last = (now := time.perf_counter()) - last, now
                unsaved.append(Visit(keys[index], answer, took))
                if sum(each.seconds for each in unsaved) > _SAVE_EVERY:
                    visits.add(unsaved)
                    unsaved.clear()
                taught[index].add(*answer)
                spent += took
                if spent >= seconds:
                    break
                progress.tell(step, int(spent), int(seconds))
        finally:
            visits.add(unsaved)
    return taught


def _ask(teacher: Model, look: FirstLook, chosen: BoolArray) -> tuple[list[Any], list[Any]]:
    """The chosen sentences and the teacher's spans in them, as ``Taught.add`` takes them."""
    spans = second_look(teacher, look, chosen, _LOWEST_PROBABILITY)
    rows = [
        [*row, teacher.labels.index(span.label), span.score]
        for row, span in zip(look.rows(spans).tolist(), spans, strict=True)
    ]
    return look.sentences[chosen].tolist(), rows


def _visits(looks: Sequence[FirstLook], taught: Sequence[Taught]) -> Iterator[tuple[int, BoolArray]]:
    """A text's index, and which of its sentences to read. Those of most doubt come first, and copies last."""
    texts = np.concatenate([np.full(len(look.sentences), index) for index, look in enumerate(looks)])
    places = np.concatenate([np.arange(len(look.sentences)) for look in looks])
    doubts, costs = (
        np.concatenate([look.doubts for look in looks]),
        np.concatenate([look.costs for look in looks]),
    )
    wordings = np.concatenate([phrase_keys(look.tokens.words, look.sentences) for look in looks])
    is_copy = np.ones(len(wordings), np.bool_)
    is_copy[np.unique(wordings, return_index=True)[1]] = False
    # The hash of the wording breaks ties in an order that is random, and the same in every run.
    order = np.lexsort((wordings, -doubts, is_copy))
    unread = np.concatenate(
        [~own.read[look.sentences[:, 0]] for look, own in zip(looks, taught, strict=True)]
    )
    order = order[unread[order]]
    for group in np.split(order, np.flatnonzero(np.diff(np.cumsum(costs[order]) // _ROUND)) + 1):
        for index in dict.fromkeys(texts[group].tolist()):
            chosen = np.zeros(len(looks[index].sentences), np.bool_)
            chosen[places[group[texts[group] == index]]] = True
            yield index, chosen
