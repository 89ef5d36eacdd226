"""The spaCy component: ``nlp.add_pipe("spanwright", config={"model": "folder"})``.

spaCy imports this module through an entry point whenever it makes a pipeline, so its imports are light.
"""

from collections.abc import Iterable
from itertools import accumulate, pairwise
from pathlib import Path
from typing import TYPE_CHECKING, Any

from spacy.language import Language
from spacy.tokens import Doc, Span, SpanGroup
from spacy.util import filter_spans

if TYPE_CHECKING:
    from spanwright.model.recogniser import Model

SPANS_KEY = "spanwright"


class Component:
    """Writes to ``doc.ents``, and every span with its score to ``doc.spans["spanwright"]``."""

    def __init__(self, model: str, threshold: float | None, overwrite: bool) -> None:
        self._name = model
        self._model: Model | None = None
        self._threshold = threshold
        self._overwrite = overwrite

    @property
    def recogniser(self) -> "Model":
        """The model, loaded on first use: a saved pipeline has its own copy, and the folder may be gone.

        It cannot be called ``model``, which spaCy may look for before it restores the copy.
        """
        if self._model is None:
            self._model = _load(self._name)
        return self._model

    @property
    def labels(self) -> tuple[str, ...]:
        """The model's labels, or none until it is loaded: spaCy asks before it restores a saved model."""
        return self._model.labels if self._model else ()

    def __call__(self, doc: Doc) -> Doc:
        found = self.recogniser(doc.text, threshold=self._threshold).spans
        _split_tokens(doc, {edge for span in found for edge in (span.start, span.end)})
        spans = [doc.char_span(span.start, span.end, span.label, alignment_mode="expand") for span in found]
        details = {
            f"{name}s": [getattr(span, name) for span in found] for name in ("score", "source", "role")
        }
        own = [span for span in spans if span is not None]
        doc.spans[SPANS_KEY] = SpanGroup(doc, name=SPANS_KEY, attrs=details, spans=own)
        first, second = (own, list(doc.ents)) if self._overwrite else (list(doc.ents), own)
        doc.set_ents(
            [*first, *_beside(first, second)], default="unmodified" if not self._overwrite else "outside"
        )
        return doc

    def to_disk(self, path: str | Path, *, exclude: Iterable[str] = ()) -> None:
        self.recogniser.save(path)

    def from_disk(self, path: str | Path, *, exclude: Iterable[str] = ()) -> "Component":
        self._model = _load(path)
        return self

    def to_bytes(self, *, exclude: Iterable[str] = ()) -> bytes:
        return self.recogniser.to_bytes()

    def from_bytes(self, data: bytes, *, exclude: Iterable[str] = ()) -> "Component":
        self._model = _load(data)
        return self


def _load(model: str | Path | bytes) -> "Model":
    from spanwright.model.loading import load

    return load(model)


def _split_tokens(doc: Doc, edges: set[int]) -> None:
    """Cut the tokens that an entity starts or ends in, and keep what earlier components have set."""
    cuts = {
        token.i: inside
        for token in doc
        if (inside := [cut for cut in range(1, len(token)) if token.idx + cut in edges])
    }
    if not cuts:
        return
    groups = [
        (group, [(span.start, span.end, span.label, span.kb_id, span.id) for span in group])
        for group in doc.spans.values()
    ]
    is_parsed, has_sentences = doc.has_annotation("DEP"), doc.has_annotation("SENT_START")
    # The number that each token, and the end, will have afterwards.
    moved = [0, *accumulate(1 + len(cuts.get(token.i, ())) for token in doc)]
    with doc.retokenize() as retokenizer:
        for index, inside in cuts.items():
            token = doc[index]
            texts = [token.text[a:b] for a, b in pairwise([0, *inside, len(token)])]
            heads: list[Any] = [(token, 0 if is_parsed else n) for n in range(len(texts))]
            if token.head != token:
                heads[0] = token.head
            retokenizer.split(token, texts, heads)
    # Every part has inherited its token's relation and start of a sentence.
    for index in cuts:
        for part in doc[moved[index] + 1 : moved[index + 1]]:
            if is_parsed:
                part.dep_ = "dep"
            else:
                part.is_sent_start = False if has_sentences else None
    # A group holds the numbers of tokens, and a split does not update them.
    for group, spans in groups:
        for place, (start, end, label, kb_id, span_id) in enumerate(spans):
            group[place] = Span(doc, moved[start], moved[end], label, kb_id=kb_id, span_id=span_id)


def _beside(first: list[Span], second: list[Span]) -> list[Span]:
    """Return the spans of ``second`` that overlap none of ``first``."""
    taken = {token.i for span in first for token in span}
    return filter_spans([span for span in second if taken.isdisjoint(range(span.start, span.end))])


@Language.factory(
    "spanwright",
    default_config={"threshold": None, "overwrite": False},
    assigns=["doc.ents", "doc.spans"],
    retokenizes=True,
)
def make_component(
    nlp: Language, name: str, model: str, threshold: float | None, overwrite: bool
) -> Component:
    return Component(model, threshold, overwrite)
