"""A project's documents and knowledge, read once and ready to learn from."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import chain, islice, permutations

import numpy as np

from spanwright.errors import InputError, UsageError, warn
from spanwright.evaluation.labelled_sets import LabelledSet, only_labels, without_overlaps
from spanwright.formats import read_documents
from spanwright.formats.annotations.review import LABELS_FIELD
from spanwright.io.progress import Progress
from spanwright.kernels import BoolArray, Int32Array
from spanwright.knowledge.collection import Knowledge
from spanwright.knowledge.declared import FeatureSettings, build_sources
from spanwright.knowledge.source import RawText, Source
from spanwright.languages.zh.script import simplification
from spanwright.learners.pretrained.learner import Pretrained
from spanwright.project.review_database import document_key
from spanwright.project.settings import DataFile, Project
from spanwright.settings import suggest
from spanwright.text.columns import END, FIRST
from spanwright.text.document import Document
from spanwright.text.folding import Folding
from spanwright.text.normalization import plain_document, plain_text
from spanwright.text.tokens import PARAGRAPH, Tokens, tokenize
from spanwright.text.word_cuts import WordCuts, learn_word_cuts
from spanwright.training.data import read_data, usable_documents
from spanwright.training.sources import added_sources, mines_triggers, reads_raw_in_part, trigger_sources

_ENOUGH_FOR_CASE = 2000  # documents, to see how a text capitalises the entries of a list
_JOINED = 50


@dataclass(frozen=True, slots=True)
class FeaturizedDocument:
    """A document in tokens, with what the knowledge found in it."""

    document: Document
    tokens: Tokens
    matches: Int32Array  # rows of (first, end, label, source)
    attributes: Int32Array
    spans: Int32Array  # the document's own, as rows of (first, end, label)
    covers: BoolArray  # per label: whether the document's own spans speak for it
    hits: Int32Array | None = None  # what triggers are mined from, if that is not the matches


@dataclass(frozen=True)
class Corpus:
    """A project's knowledge, and its documents of each kind."""

    knowledge: Knowledge
    gold: list[FeaturizedDocument]
    weak: list[FeaturizedDocument]
    raw: list[FeaturizedDocument]
    dev: list[FeaturizedDocument]
    pretrained: Pretrained | None = None

    @property
    def texts(self) -> list[Tokens]:
        """The texts that are learnt from."""
        return [each.tokens for each in self.gold + self.weak + self.raw]

    def map(self, change: Callable[[FeaturizedDocument], FeaturizedDocument]) -> "Corpus":
        """Make a corpus in which every document is changed."""
        gold, weak, raw, dev = (
            list(map(change, docs)) for docs in (self.gold, self.weak, self.raw, self.dev)
        )
        return replace(self, gold=gold, weak=weak, raw=raw, dev=dev)

    def gold_folds(self, most: int) -> list[list[int]]:
        """The gold's indexes in folds, or no folds if it is all one text. Copies of a text share a fold."""
        keys = [document_key(each.document.text) for each in self.gold]
        numbers = {key: number for number, key in enumerate(dict.fromkeys(keys))}
        count = min(most, len(numbers)) if len(numbers) > 1 else 0
        return [
            [index for index, key in enumerate(keys) if numbers[key] % count == fold] for fold in range(count)
        ]

    def gold_without(self, fold: Sequence[int]) -> list[FeaturizedDocument]:
        left_out = set(fold)
        return [each for index, each in enumerate(self.gold) if index not in left_out]


def load_corpus(
    project: Project,
    progress: Progress,
    extra_sources: Sequence[Source] = (),
    documents: Mapping[str, Sequence[Document | Sequence[Document]]] | None = None,
    background: Sequence[DataFile] = (),
    labels: Sequence[str] = (),
) -> Corpus:
    """Read a project's files, build its knowledge and find it in every document.

    ``documents`` adds some that are in memory, by kind: gold, dev, raw or weak. A list among them is a
    set of its own, which speaks only for the labels that it holds, as a file does.
    ``background`` is raw text that only serves to weigh gazetteers, for a caller that wants only matches.
    ``labels`` are for a caller that has them from elsewhere; the documents and sources need not hold them.
    """
    if background:
        project = project.model_copy(update={"features": FeatureSettings()})
    files = read_data(project, documents or {})
    wanted = usable_documents(project, files)
    unlabelled = [each for each, _ in wanted["weak"] + wanted["raw"]]
    raw = _text_to_study(project, unlabelled, background, progress)
    sources = [*build_sources(project, raw, project.language), *extra_sources]
    labels = labels or _choose_labels(project, sources, files["gold"] + files["weak"])
    if project.italic_labels and set(project.italic_labels).isdisjoint(labels):
        warn(f"No italics are taught: training.italic_copies names none of the labels {', '.join(labels)}.")
    word_cuts = learn_word_cuts(only_labels(each, labels) for each, _ in wanted["gold"] + wanted["weak"])
    sources += added_sources(project, labels)
    folding = Folding.of(simplification() if project.simplify_chinese else {})
    knowledge = Knowledge(sources, labels, project.rename, word_cuts, folding)

    docs: dict[str, list[FeaturizedDocument]] = {}
    for kind, pairs in wanted.items():
        resolved = without_overlaps([only_labels(each, labels) for each, _ in pairs], kind)
        in_full = kind != "raw" or not reads_raw_in_part(project)
        docs[kind] = [
            featurize(document, knowledge, covered, split_tokens=kind != "dev", in_full=in_full)
            for document, (_, covered) in progress.track(
                list(zip(resolved, pairs, strict=True)), f"Reading {kind}"
            )
        ]
    if mines_triggers(project) and (finder := trigger_sources(project, knowledge, raw)) is not knowledge:
        for kind in ("weak", "raw"):
            docs[kind] = [replace(each, hits=finder.matches(each.tokens)) for each in docs[kind]]
    # The first documents that review sets aside may hold no entity. They score nothing, and are no mistake.
    if all(LABELS_FIELD in each.document.fields and not len(each.spans) for each in docs["dev"]):
        docs["dev"] = []
    _warn_of_spans_out_of_reach(docs["gold"], word_cuts)
    return Corpus(knowledge, docs["gold"], docs["weak"], docs["raw"], docs["dev"])


def featurize(
    document: Document,
    knowledge: Knowledge,
    covered: Iterable[str] = (),
    split_tokens: bool = True,
    in_full: bool = True,
) -> FeaturizedDocument:
    """Tokenise a document, and find the knowledge's matches and attributes in it.

    Its spans must have the knowledge's labels, and must not overlap. ``covered`` has the labels that they
    speak for. With ``split_tokens``, words are cut at their edges. Unless it is read ``in_full``, it gets no
    attributes.
    """
    plain = plain_document(document)
    cuts = [edge for span in plain.spans for edge in (span.start, span.end)] if split_tokens else ()
    tokens = knowledge.tokenize(plain.text, cuts, plain.italics)
    try:
        if in_full:
            matches, attributes = knowledge.read(tokens)
        else:
            matches, attributes = knowledge.matches(tokens), np.zeros((len(tokens), 0), np.int32)
    except InputError as error:
        raise InputError(f"document {document.id}: {error}") from None
    rows = [(span.start, span.end, knowledge.labels.index(span.label)) for span in plain.spans]
    spans = np.array(rows, np.int32).reshape(-1, 3)
    spans[:, FIRST], spans[:, END] = tokens.covering(spans[:, FIRST], spans[:, END])
    covers = np.array([label in covered for label in knowledge.labels], np.bool_)
    return FeaturizedDocument(
        document, tokens, matches, attributes, spans[spans[:, FIRST] < spans[:, END]], covers
    )


def refeaturize(doc: FeaturizedDocument, knowledge: Knowledge) -> FeaturizedDocument:
    """Find a document's matches and attributes anew, with other knowledge."""
    matches, attributes = knowledge.read(doc.tokens)
    return replace(doc, matches=matches, attributes=attributes)


def covered_labels(docs: Sequence[FeaturizedDocument]) -> BoolArray:
    """Say for each label whether any of the documents speaks for it."""
    return np.asarray(np.any([each.covers for each in docs], axis=0))


def _text_to_study(
    project: Project, unlabelled: list[Document], background: Sequence[DataFile], progress: Progress
) -> list[Tokens]:
    """Tokenise the raw text that sources are built from. Gold is left out, or it would flatter them."""
    needed = RawText.ALL if project.gazetteers and mines_triggers(project) else project.raw_text_needed()
    needs_all = needed == RawText.ALL
    if not needed:
        return []
    # The caller reads these files itself, so it reports bad records, and a pipe is left to it.
    files = [file for file in background if file.path.is_file() or file.path.is_dir()]
    more = (
        each
        for file in files
        for each in read_documents(file.path, file.read_options(project.language), lambda _: None)
    )
    texts = [each.text for each in islice(chain(unlabelled, more), None if needs_all else _ENOUGH_FOR_CASE)]
    # Short texts are joined, since much of the cost of matching is for each text.
    return [
        tokenize(plain_text("\n\n".join(texts[first : first + _JOINED])).text)
        for first in progress.track(range(0, len(texts), _JOINED), "Studying the raw text")
    ]


def _warn_of_spans_out_of_reach(gold: Sequence[FeaturizedDocument], word_cuts: WordCuts) -> None:
    count = 0
    for doc in gold:
        whole_words, tokens = word_cuts.tokenize(doc.tokens.text), doc.tokens
        firsts, lasts = doc.spans[:, FIRST], doc.spans[:, END] - 1
        paragraph = np.cumsum(tokens.gaps == PARAGRAPH)
        whole = np.isin(tokens.starts[firsts], whole_words.starts) & np.isin(
            tokens.ends[lasts], whole_words.ends
        )
        count += int(np.sum(~whole | (paragraph[firsts] != paragraph[lasts])))
    if count:
        warn(
            f"{count} gold span(s) start or end inside a word in a way that too few others do, or cross an "
            "empty line. They are learnt from, but the model cannot tag them exactly."
        )


def _choose_labels(project: Project, sources: Sequence[Source], groups: Sequence[LabelledSet]) -> list[str]:
    """Choose the model's labels: the project's, or else all that the data and the sources have."""
    known = Counter(span.label for group in groups for each in group.documents for span in each.spans)
    for declared in (source.declaration for source in sources):
        if declared.use != "feature":
            known.update(project.rename.get(label, label) for label in declared.labels)
    wanted = list(
        dict.fromkeys(
            label if label in known else project.rename.get(label, label) for label in project.labels
        )
    )
    for label in wanted:
        if label not in known:
            advice = suggest(label, sorted(known))
            raise UsageError(f"No gold, weak file, rule or gazetteer has the label {label!r}; {advice}")
    if not known:
        raise UsageError(
            "There is nothing to learn from. Give labelled documents with --gold or --weak, "
            "or --raw together with a recipe, a rule or a gazetteer."
        )
    for label, other in permutations(known, 2):
        if label.casefold() == other.casefold() and (label in wanted or not wanted):
            raise UsageError(
                f"The labels {label!r} and {other!r} differ only in case. Spell them alike, "
                f"or rename one with --set rename.{other}={label}."
            )
    return wanted or sorted(known)
