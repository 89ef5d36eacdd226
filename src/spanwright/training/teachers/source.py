"""A teacher as a source of knowledge: what it said of each passage that it has read."""

import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from spanwright.errors import InputError
from spanwright.kernels import BoolArray, Int32Array, mix
from spanwright.knowledge.collection import Knowledge
from spanwright.knowledge.source import Attribute, Declaration, Evidence, SavedSource
from spanwright.model.card import OUTSIDE
from spanwright.model.outside.passages import passages, text_of
from spanwright.model.outside.protocol import PASSAGE_CHARACTERS
from spanwright.model.outside_models import outside_tagger
from spanwright.model.recogniser import Model
from spanwright.text.overlaps import RangeIndex
from spanwright.text.tokens import Tokens, tokenize
from spanwright.training.corpus import FeaturizedDocument
from spanwright.training.label_cache import text_digest

_SURE = 0.9

# Rows of (start, end, index into the teacher's own labels, probability).
Answer = Sequence[tuple[int, int, int, float]]


class Question(NamedTuple):
    """A passage to ask a teacher about."""

    start: int
    text: str

    @property
    def key(self) -> str:
        return text_digest(self.text)


@dataclass(frozen=True, eq=False)
class Teacher:
    """Of a passage that it has not answered, it says nothing: not even that there is no entity."""

    model: Model
    names: Mapping[str, str]  # for each of its labels that is wanted, the project's
    seconds: float  # how long it may label raw text
    on_demand: bool = False  # whether ``read`` asks it about new passages
    as_feature: bool = False
    # By the key of a passage. Copies that ``replace`` makes share them.
    answers: dict[str, Answer] = field(default_factory=dict)
    faults: dict[str, InputError] = field(default_factory=dict)

    @property
    def name(self) -> str:
        return self.model.card.facts.get(OUTSIDE, f"the {self.model.card.learner} teacher")

    @cached_property
    def key(self) -> str:
        """The same for as long as its answers are, wherever an outside model lies."""
        if not (tagger := outside_tagger(self.model)):
            return f"passages {self.model.checksum}"
        return json.dumps([self.name, tagger.model.about.version, dict(tagger.names)])

    @cached_property
    def declaration(self) -> Declaration:
        labels = tuple(dict.fromkeys(self.names.values()))
        if not self.as_feature:
            return Declaration(self.name, labels, "training")
        own_labels = Attribute(f"all labels of {self.name}", gives_answer=True, from_matches=True)
        return Declaration(self.name, labels, attributes=(own_labels,))

    def passages(self, text: str) -> list[Question]:
        tagger, tokens = outside_tagger(self.model), tokenize(text)
        size = tagger.model.about.passage_characters if tagger else PASSAGE_CHARACTERS
        cut = passages(tokens, tokens.sentences(), size)
        return [Question(int(tokens.starts[first]), text_of(tokens, first, end)) for first, end in cut]

    def unasked(self, among: Iterable[Question]) -> list[Question]:
        distinct = {each.key: each for each in among}
        return [each for key, each in distinct.items() if key not in self.answers and key not in self.faults]

    def ask(self, new: Sequence[Question]) -> None:
        """Have the model label passages, several at once where it can."""
        waiting, index = iter(new), self.model.labels.index

        def failed(error: InputError) -> None:
            self.faults[next(waiting).key] = error

        for document in self.model.pipe([each.text for each in new], on_error=failed):
            spans = [(span.start, span.end, index(span.label), span.score or 0.0) for span in document.spans]
            self.answers[next(waiting).key] = spans

    def answered(self, tokens: Tokens) -> BoolArray:
        """Per token: whether its passage has an answer."""
        answered = np.zeros(len(tokens), np.bool_)
        for passage in self.passages(tokens.text):
            first, end = tokens.starts.searchsorted([passage.start, passage.start + len(passage.text)])
            answered[first:end] = passage.key in self.answers
        return answered

    def fault_in(self, text: str) -> InputError | None:
        """Why some passage of a text got no answer."""
        faults = (self.faults.get(each.key) for each in self.passages(text)) if self.faults else ()
        return next(filter(None, faults), None)

    def read(self, tokens: Tokens) -> Evidence:
        if not (self.answers or self.on_demand or self.as_feature):
            return Evidence()
        matches, values = [], np.zeros(len(tokens), np.int32)
        for start, end, own, probability in self._spans(tokens.text):
            if label := self.names.get(self.model.labels[own]):
                matches.append((start, end, self.declaration.labels.index(label)))
            first, stop = tokens.starts.searchsorted([start, end])
            for token in range(first, stop) if self.as_feature else ():
                place = 4 * (probability > _SURE) + 2 * (token == first) + (token == stop - 1)
                values[token] = mix(own + 1, int(place)) & 0x7FFFFFFF
        return Evidence(matches, [values] if self.as_feature else [])

    def save(self) -> SavedSource:
        """Say which teacher this is. No model holds one."""
        return SavedSource("teacher", {"model": self.key, "names": self.names})

    def _spans(self, text: str) -> Iterator[tuple[int, int, int, float]]:
        cut = self.passages(text)
        if self.on_demand:
            self.ask(self.unasked(cut))
        for passage in cut:
            for start, end, label, probability in self.answers.get(passage.key, ()):
                yield passage.start + start, passage.start + end, label, probability


def teachers_in(knowledge: Knowledge) -> list[Teacher]:
    return [source for source in knowledge.sources if isinstance(source, Teacher)]


def answered_by_all(doc: FeaturizedDocument, teachers: Sequence[Teacher]) -> BoolArray:
    """Per token: whether every teacher has answered for it."""
    return np.asarray(np.all([each.answered(doc.tokens) for each in teachers], axis=0))


def overruled(doc: FeaturizedDocument, knowledge: Knowledge) -> FeaturizedDocument:
    """Drop the teachers' matches that a list excludes, or that overlap those of a rule or a list.

    A teacher's longer match stays if the other lies inside it: a listed town is no reason to lose a company.
    """
    is_teacher = np.array([isinstance(source, Teacher) for source in knowledge.sources], np.bool_)
    matches: Int32Array = doc.matches
    taught = is_teacher[matches[:, 3]]
    if not taught.any():
        return doc
    others = [(first, end) for first, end in matches[~taught, :2].tolist()]
    ranges, inside = RangeIndex(others), np.zeros(len(doc.tokens) + 1, np.bool_)
    for first, end in others:
        inside[first + 1 : end] = True
    clashes = [
        ranges.hold(first, end) or inside[first] or inside[end] for first, end in matches[:, :2].tolist()
    ]
    dropped = taught & (
        np.array(clashes) | knowledge.excluded(doc.tokens, np.ascontiguousarray(matches[:, :3]))
    )
    return replace(doc, matches=matches[~dropped])
