"""The trained model."""

import json
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from spanwright.errors import InputError, UsageError
from spanwright.formats import ReadOptions
from spanwright.formats.objects import as_texts
from spanwright.io.pool import count_jobs
from spanwright.io.threads import in_threads
from spanwright.kernels import Float32Array, Float64Array, Int32Array, UInt8Array, kernel, text_key
from spanwright.knowledge.collection import Findings, Knowledge
from spanwright.knowledge.source import SavedSource
from spanwright.learners.lattice import likely_spans, viterbi
from spanwright.learners.protocol import PaidTagger, SlowTagger, Tagger
from spanwright.learners.tags import opens, read_spans
from spanwright.learners.tensors import with_prefix
from spanwright.model import storage
from spanwright.model.candidates import FROM_LEARNER, FROM_REPEAT, Candidates, find_candidates
from spanwright.model.card import Card, render_card
from spanwright.model.document_pass import DocumentPass, choose
from spanwright.model.parallel import Stream, is_in_memory, tag_in_processes
from spanwright.model.readability import Readability
from spanwright.settings import suggest
from spanwright.text.caches import BATCH_TEXTS
from spanwright.text.columns import END, FIRST, LABEL
from spanwright.text.document import Document, Span
from spanwright.text.normalization import TextView, plain_text
from spanwright.text.tokens import NEW_LINE, PARAGRAPH, Tokens

# A line break is more often the end of an entity than a wrap inside one, even if training saw neither.
_LINE_BREAK_COST, _PARAGRAPH_COST = 2.0, 12.0
_TEXTS_FOR_A_WORKER = 1024  # so that sending short texts costs less than tagging them
_new_span = partial(tuple.__new__, Span)  # Span._make, without its Python frame for each span


class _Decision(NamedTuple):
    rows: Int32Array  # (first, end, label)
    scores: list[float]
    sources: Iterable[str]
    roles: Iterable[str | None]


_NO_SPANS = _Decision(np.empty((0, 3), np.int32), [], (), ())


@dataclass(frozen=True, eq=False, repr=False)
class Model:
    """A trained recogniser. Call it with a text to get a ``Document`` with spans. Threads may share it."""

    knowledge: Knowledge
    tagger: Tagger
    document_pass: DocumentPass | None
    card: Card = field(default_factory=Card)
    gold_mentions: Int32Array = field(default_factory=lambda: np.zeros(0, np.int32))

    @property
    def labels(self) -> tuple[str, ...]:
        """The entity types that it finds."""
        return self.knowledge.labels

    @property
    def language(self) -> str | None:
        """The code of the language that it was trained on, such as "zh". None if that is mixed or unknown."""
        return self._readability.language

    @cached_property
    def checksum(self) -> str:
        """A digest of all that the model stores, which stays the same when it is saved and loaded."""
        return str(json.loads(self._files()[storage.DESCRIPTION])["checksum"])

    def check_label(self, label: str) -> None:
        """Raise `UsageError` unless the model has a label.

        Args:
            label: The label, as a user typed it.
        """
        if label not in self.labels:
            raise UsageError(f"The model has no label {label!r}; {suggest(label, list(self.labels))}")

    def check_readable(self, text: str) -> None:
        """Raise ``UnreadableError`` if the text, or a long stretch of it, is unlike the training text.

        Args:
            text: The text, to be checked before you rely on finding nothing in it.
        """
        self._readability.check(text)

    @cached_property
    def _readability(self) -> Readability:
        return Readability(self.tagger.frequencies, self.card.language, self.card.scripts)

    def __repr__(self) -> str:
        return f"<Spanwright model for {', '.join(self.labels)}>"

    def __call__(self, text: str | Document, *, threshold: float | None = None) -> Document:
        """Tag one text, and return it as a `Document` with spans.

        Args:
            text: A string, or a document whose id and fields are kept.
            threshold: The score, from 0 to 1, above which a span is kept. The default is the best for F1.
        """
        check_threshold(threshold)
        try:
            return self._tag([text], threshold)[0]
        except InputError as error:
            if isinstance(text, Document) and text.id != "":
                error.args = (f"document {text.id}: {error}",)
            raise

    def pipe(
        self,
        texts: Iterable[Any],
        *,
        threshold: float | None = None,
        on_error: Callable[[InputError], None] | None = None,
        jobs: int = 1,
        batch_size: int | None = None,
        read_options: ReadOptions | None = None,
    ) -> Iterator[Document]:
        """Tag many texts, lazily and in order.

        Args:
            texts: Strings, `Document`s, dicts with a text, spaCy `Doc`s, or a data frame or one column of it.
                A row's other columns become its document's `fields`.
            threshold: The score, from 0 to 1, above which a span is kept.
            on_error: Called with the error of each document that fails, which is then left out. Without it,
                the error is raised.
            jobs: The number of processes, or 0 or -1 for one a core. The result is the same.
            batch_size: The most texts to read before tagging them, which is faster than one by one. By
                default a list is read 32 at a time, and a generator, file or queue one by one, since it
                might wait for an answer. With `jobs`, the default is 1,024.
            read_options: Which columns hold the text and the id, if their names do not tell.
        """
        if isinstance(texts, str):
            raise TypeError("pipe takes many texts; for one, call the model itself")
        check_threshold(threshold)
        processes = count_jobs(jobs)
        if batch_size is not None and (not isinstance(batch_size, int) or batch_size < 1):
            raise UsageError(f"batch_size is a number of texts, such as 32, not {batch_size!r}.")
        given = as_texts(texts, read_options or ReadOptions())
        stream = Stream(given)
        if jobs == 1:
            usual = BATCH_TEXTS if is_in_memory(texts) or is_in_memory(given) else 1
            results = self._results(stream.batches(min(batch_size or usual, BATCH_TEXTS)), threshold)
        else:
            warm_up(self)
            pipe = partial(self.pipe, threshold=threshold)
            batches = stream.batches(batch_size or _TEXTS_FOR_A_WORKER)
            results = tag_in_processes(pipe, batches, processes)
        return stream.documents(results, on_error)

    def _results(
        self, batches: Iterable[list[str | Document]], threshold: float | None
    ) -> Iterator[Document | InputError]:
        def one(text: str | Document) -> Document | InputError:
            try:
                return self(text, threshold=threshold)
            except InputError as error:
                return error

        for batch in batches:
            if len(batch) == 1:
                yield one(batch[0])
            elif isinstance(self.tagger, SlowTagger):
                yield from in_threads(one, batch, self.tagger.at_once)
            else:
                try:
                    yield from self._tag(batch, threshold)
                except InputError:
                    yield from map(one, batch)  # Again one at a time, to find the one that fails.

    def save(self, folder: str | Path) -> None:
        """Save the model for ``spanwright.load``. An earlier model there stays whole if saving fails.

        Args:
            folder: A folder to write, or a name that ends in ``.zip`` for a single file.
        """
        storage.write(self._files(), Path(folder))

    def to_bytes(self) -> bytes:
        """Give the content of the model's single file, which ``spanwright.load`` also takes."""
        return storage.zipped(self._files())

    def saw_in_gold(self, mention: str) -> bool:
        """Whether the training gold had this mention, give or take a rare clash of hashes.

        Args:
            mention: An entity's words, in any case and spacing.
        """
        key = mention_key(mention)
        place = self.gold_mentions.searchsorted(key)
        return bool(place < len(self.gold_mentions) and self.gold_mentions[place] == key)

    def _files(self) -> dict[str, bytes]:
        saved = self._taken_apart()
        card = render_card(self.card, self.labels, self.knowledge.declarations, saved.lists)
        return storage.serialise(saved.state, saved.tensors, card)

    def _taken_apart(self) -> SavedSource:
        """The model as JSON and arrays, in the form in which another model can also carry it."""
        sources = [source.save() for source in self.knowledge.sources]
        tagger_state, tagger_tensors = self.tagger.save()
        description: dict[str, Any] = {
            "format": storage.FORMAT,
            "format_version": storage.FORMAT_VERSION,
            "labels": self.labels,
            "renames": self.knowledge.renames,
            "word_cuts": self.knowledge.word_cuts.patterns,
            "card": self.card.model_dump(),
            "sources": [{"kind": source.kind, "state": source.state} for source in sources],
            "tagger": tagger_state,
            "document_pass": self.document_pass and self.document_pass.save(),
        }
        if (folding := self.knowledge.folding).old:
            description["folding"] = folding.old, folding.new
        tensors = with_prefix("tagger", tagger_tensors) | {"gold_mentions": self.gold_mentions}
        for index, source in enumerate(sources):
            tensors |= with_prefix(f"source{index}", source.tensors)
        return SavedSource("model", description, tensors, [name for each in sources for name in each.lists])

    def _tag(self, texts: Sequence[str | Document], threshold: float | None) -> list[Document]:
        return self._tag_at(texts, [threshold])[0]

    def _tag_at(
        self, texts: Sequence[str | Document], thresholds: Sequence[float | None]
    ) -> list[list[Document]]:
        """Read the texts once, and give them tagged at each threshold.

        Each stage does all the texts before the next begins, so that its code and tables stay cached.
        """
        documents = [text if isinstance(text, Document) else Document(text) for text in texts]
        for document in documents:
            if not isinstance(document.text, str):
                raise InputError(f"A model takes a str or a Document, not {type(document.text).__name__}.")
        views = [plain_text(document.text) for document in documents]
        all_tokens = [
            self.knowledge.tokenize(view.text, (), view.ranges_from_original(each.italics))
            for each, view in zip(documents, views, strict=True)
        ]
        filled = [tokens for tokens in all_tokens if len(tokens)]
        findings = self.knowledge.read_all(filled)
        scores = [
            tag_scores(self.tagger, tokens, found.attributes)
            for tokens, found in zip(filled, findings, strict=True)
        ]
        return [
            [
                Document(
                    each.text,
                    self._spans(each.text, view, tokens, next(decisions)) if len(tokens) else (),
                    each.id,
                    each.fields,
                    each.italics,
                )
                for each, view, tokens in zip(documents, views, all_tokens, strict=True)
            ]
            for decisions in map(iter, self._decide(filled, findings, scores, thresholds))
        ]

    def _decide(
        self,
        texts: list[Tokens],
        findings: list[Findings],
        scores: list[Float32Array],
        thresholds: Sequence[float | None],
    ) -> Iterator[list[_Decision]]:
        """For each threshold, the decision on each text."""
        if self.document_pass is None:
            for threshold in thresholds:
                paths = (_best_path(each, self.tagger.transitions, threshold) for each in scores)
                yield [
                    _Decision(rows, sure, [self.card.learner] * len(rows), [None] * len(rows))
                    for rows, sure in paths
                ]
            return
        considered = [
            _candidates(self.tagger, self.knowledge, tokens, found.matches, each)
            for tokens, found, each in zip(texts, findings, scores, strict=True)
        ]
        weighed = [self.document_pass.probabilities(candidates) for candidates in considered]
        for threshold in thresholds:
            least = self.document_pass.threshold if threshold is None else threshold
            yield [
                self._decision(
                    candidates, probabilities, choose(candidates.spans, probabilities, least, len(tokens))
                )
                for tokens, candidates, probabilities in zip(texts, considered, weighed, strict=True)
            ]

    def _decision(self, candidates: Candidates, probabilities: Float64Array, chosen: Int32Array) -> _Decision:
        """Give the chosen spans sources and roles. A role holds for all mentions, unless roles conflict."""
        if not len(chosen):
            return _NO_SPANS
        rows, scores, origins, names = candidates.take(chosen, probabilities)
        roles: dict[int, str | None] = {}
        if len(candidates.matches):
            matched, sources = candidates.matches.T
            roles = self.knowledge.roles(
                zip(candidates.names.take(matched).tolist(), sources.tolist(), strict=True)
            )
        origin_names = map(self._origin_names.__getitem__, origins.tolist())
        return _Decision(rows, scores.tolist(), origin_names, map(roles.get, names.tolist()))

    def _spans(self, text: str, view: TextView, tokens: Tokens, decision: _Decision) -> tuple[Span, ...]:
        rows, scores, sources, roles = decision
        if not scores:
            return ()
        starts, ends, labels = _in_characters(rows, tokens.starts, tokens.ends).tolist()
        if view.changes:
            starts, ends = zip(*map(view.to_original, starts, ends), strict=True)
        labels = map(self.labels.__getitem__, labels)
        texts = [text[start:end] for start, end in zip(starts, ends, strict=True)]
        return tuple(map(_new_span, zip(starts, ends, labels, texts, scores, sources, roles, strict=True)))

    @cached_property
    def _origin_names(self) -> dict[int, str]:
        sources = {index: each.name for index, each in enumerate(self.knowledge.declarations)}
        return sources | {FROM_REPEAT: "repeat", FROM_LEARNER: self.card.learner}


def check_threshold(threshold: float | None) -> None:
    if threshold is not None and not 0 <= threshold <= 1:
        raise UsageError(f"A threshold is a probability from 0 to 1, such as 0.5, not {threshold!r}.")


def warm_up(model: Model) -> None:
    """Load or compile a model's kernels before workers are forked, so that they share them."""
    if isinstance(model.tagger, PaidTagger):
        model = replace(model, tagger=model.tagger.idle())
    model("Anna Lee, 王明。")


def mention_key(mention: str) -> int:
    """Hash a mention to 22 bits. So many strings share each value that it names nobody."""
    return text_key("".join(mention.casefold().split())) & 0x3FFFFF


def tag_scores(tagger: Tagger, tokens: Tokens, attributes: Int32Array) -> Float32Array:
    scores = tagger.scores(tokens, attributes)
    _discourage_crossing_lines(scores, tokens.gaps, len(tagger.transitions))
    return scores


def consider(
    tagger: Tagger, knowledge: Knowledge, tokens: Tokens, matches: Int32Array, attributes: Int32Array
) -> Candidates:
    return _candidates(tagger, knowledge, tokens, matches, tag_scores(tagger, tokens, attributes))


def _candidates(
    tagger: Tagger, knowledge: Knowledge, tokens: Tokens, matches: Int32Array, scores: Float32Array
) -> Candidates:
    candidates = find_candidates(tokens, scores, tagger.transitions, matches, knowledge.repeats)
    return candidates.excluding(knowledge.excluded(tokens, candidates.spans))


def _best_path(
    scores: Float32Array, transitions: Float32Array, threshold: float | None
) -> tuple[Int32Array, list[float]]:
    """The Viterbi spans or, given a threshold, the likeliest spans above it."""
    likely, probabilities = likely_spans(scores, transitions, 0.001)
    if threshold is None:
        rows = read_spans(viterbi(scores, transitions))
    else:
        rows = likely[choose(likely, probabilities.astype(np.float64), threshold, len(scores))]
    probability_of = dict(zip(map(tuple, likely.tolist()), probabilities.tolist(), strict=True))
    return rows, [round(probability_of.get(tuple(row), 0.0), 4) for row in rows.tolist()]


@kernel
def _in_characters(rows: Int32Array, starts: Int32Array, ends: Int32Array) -> Int32Array:
    """Give the starts, the ends and the labels of rows of tokens."""
    columns = np.empty((3, len(rows)), np.int32)
    for row in range(len(rows)):
        columns[FIRST, row], columns[END, row] = starts[rows[row, FIRST]], ends[rows[row, END] - 1]
        columns[LABEL, row] = rows[row, LABEL]
    return columns


@kernel
def _discourage_crossing_lines(scores: Float32Array, gaps: UInt8Array, tags: int) -> None:
    for token in range(1, len(gaps)):
        if gaps[token] >= NEW_LINE:
            for tag in range(tags):
                if not opens(tag):
                    scores[token, tag] -= _PARAGRAPH_COST if gaps[token] == PARAGRAPH else _LINE_BREAK_COST
