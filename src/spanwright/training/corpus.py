"""A project's documents and knowledge, read once and ready to learn from."""

import warnings
from collections import Counter
from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import chain, islice, permutations

import numpy as np

from spanwright.errors import InputError, SpanwrightWarning, UsageError
from spanwright.evaluation.labelled_sets import LabelledSet, as_sets, labelled, only_labels, without_overlaps
from spanwright.formats import read_documents
from spanwright.formats.annotations import doccano, prodigy
from spanwright.formats.annotations.review import LABELS_FIELD
from spanwright.io.progress import Progress
from spanwright.kernels import BoolArray, Int32Array
from spanwright.knowledge.collection import Knowledge
from spanwright.knowledge.declared import FeatureSettings, build_sources
from spanwright.knowledge.source import RawText, Source
from spanwright.languages.zh.script import simplification
from spanwright.learners.pretrained.learner import Pretrained
from spanwright.project.review_database import document_key, skipped_keys
from spanwright.project.settings import DataFile, Project
from spanwright.settings import suggest
from spanwright.text.document import Document
from spanwright.text.folding import Folding
from spanwright.text.normalization import plain_document, plain_text
from spanwright.text.tokens import PARAGRAPH, Tokens, tokenize
from spanwright.text.word_cuts import WordCuts, learn_word_cuts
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
    knowledge: Knowledge
    gold: list[FeaturizedDocument]
    weak: list[FeaturizedDocument]
    raw: list[FeaturizedDocument]
    dev: list[FeaturizedDocument]
    pretrained: Pretrained | None = None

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
    files: dict[str, list[LabelledSet]] = {}
    for kind in ("gold", "weak", "dev", "raw"):
        groups = read_files(getattr(project.data, kind), project.language, labelled=kind != "raw")
        groups += [(each, ()) for each in as_sets((documents or {}).get(kind, ()))]
        if kind == "raw":
            groups = [([replace(each, spans=()) for each in group], ()) for group, _ in groups]
        files[kind] = [labelled(group, declared, project.rename) for group, declared in groups]

    _move_binary_answers_to_weak(files)
    _move_unlabelled_to_raw(files)

    # A text that is both learnt from and scored on would flatter every score.
    in_gold, in_dev = (
        {document_key(each.text) for group in files[kind] for each in group.documents}
        for kind in ("gold", "dev")
    )
    if in_both := len(in_gold & in_dev):
        _warn(f"{in_both} dev document(s) are also in the gold, and are not scored.")
    not_raw = in_gold | in_dev | skipped_keys(project.folder)
    left_out = {"gold": set(), "dev": in_gold, "weak": in_gold | in_dev, "raw": not_raw}
    wanted = {
        kind: [
            (each, group.covered(each, project.rename))
            for group in groups_of_kind
            for each in group.documents
            if document_key(each.text) not in left_out[kind]
        ]
        for kind, groups_of_kind in files.items()
    }
    unlabelled = [each for each, _ in wanted["weak"] + wanted["raw"]]
    raw = _text_to_study(project, unlabelled, background, progress)
    sources = [*build_sources(project, raw, project.language), *extra_sources]
    labels = labels or _choose_labels(project, sources, files["gold"] + files["weak"])
    _check_italic_copies(project, labels)
    word_cuts = learn_word_cuts(only_labels(each, labels) for each, _ in wanted["gold"] + wanted["weak"])
    sources += added_sources(project, labels)
    folding = Folding.of(simplification() if project.simplify_chinese else {})
    knowledge = Knowledge(sources, labels, project.rename, word_cuts, folding)

    readings: dict[str, list[FeaturizedDocument]] = {}
    for kind, pairs in wanted.items():
        resolved = without_overlaps([only_labels(each, labels) for each, _ in pairs], kind)
        in_full = kind != "raw" or not reads_raw_in_part(project)
        readings[kind] = [
            read(document, knowledge, covered, split_tokens=kind != "dev", in_full=in_full)
            for document, (_, covered) in progress.track(
                list(zip(resolved, pairs, strict=True)), f"Reading {kind}"
            )
        ]
    if mines_triggers(project) and (finder := trigger_sources(project, knowledge, raw)) is not knowledge:
        for kind in ("weak", "raw"):
            readings[kind] = [replace(each, hits=finder.matches(each.tokens)) for each in readings[kind]]
    # The first documents that review sets aside may hold no entity. They score nothing, and are no mistake.
    if all(LABELS_FIELD in each.document.fields and not len(each.spans) for each in readings["dev"]):
        readings["dev"] = []
    _warn_of_spans_out_of_reach(readings["gold"], word_cuts)
    return Corpus(knowledge, readings["gold"], readings["weak"], readings["raw"], readings["dev"])


def read(
    document: Document,
    knowledge: Knowledge,
    covered: Iterable[str] = (),
    split_tokens: bool = True,
    in_full: bool = True,
) -> FeaturizedDocument:
    """The document's spans must have the knowledge's labels, and must not overlap.

    Unless it is read ``in_full``, it has matches but no attributes.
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
    spans[:, 0], spans[:, 1] = tokens.covering(spans[:, 0], spans[:, 1])
    covers = np.array([label in covered for label in knowledge.labels], np.bool_)
    return FeaturizedDocument(document, tokens, matches, attributes, spans[spans[:, 0] < spans[:, 1]], covers)


def _text_to_study(
    project: Project, unlabelled: list[Document], background: Sequence[DataFile], progress: Progress
) -> list[Tokens]:
    """Gold is left out, or its entries would look better than those of new text."""
    needed = RawText.ALL if project.gazetteers and mines_triggers(project) else project.raw_text_needed()
    needs_all = needed == RawText.ALL
    if not needed:
        return []
    # The caller reads these files itself, so it reports bad records, and a pipe is left to it.
    files = [file for file in background if file.path.is_file() or file.path.is_dir()]
    more = (
        each
        for file in files
        for each in read_documents(file.path, file.read_options(project.language), _ignore)
    )
    texts = [each.text for each in islice(chain(unlabelled, more), None if needs_all else _ENOUGH_FOR_CASE)]
    # Short texts are joined, since much of the cost of matching is for each text.
    return [
        tokenize(plain_text("\n\n".join(texts[first : first + _JOINED])).text)
        for first in progress.track(range(0, len(texts), _JOINED), "Studying the raw text")
    ]


def _ignore(error: InputError) -> None:
    pass


def read_files(
    files: Sequence[DataFile], language: str | None, *, labelled: bool = True
) -> list[tuple[list[Document], tuple[str, ...]]]:
    """Each file's documents and declared labels. Files of one brat or doccano export count as one."""
    sets: dict[Hashable, list[DataFile]] = {}
    for number, file in enumerate(files):
        is_brat = file.path.is_file() and file.path.with_suffix(".ann").is_file()
        export = "brat" if is_brat else doccano.is_user_file(file.path) and file.path.parent
        key = (export, file.labels, file.read_options(language)) if export else number
        sets.setdefault(key, []).append(file)
    read_sets = []
    for first, *others in sets.values():
        options = replace(first.read_options(language), labelled=labelled)
        documents = list(read_documents([each.path for each in (first, *others)], options))
        if not documents:
            raise InputError(f"{first.path}: it holds no documents. Check the path.")
        read_sets.append((documents, first.labels))
    return read_sets


def _move_binary_answers_to_weak(files: dict[str, list[LabelledSet]]) -> None:
    """As gold they would teach that every entity which nobody was asked about is none."""
    gold, moved = [], 0
    for group in files["gold"]:
        complete = [each for each in group.documents if not prodigy.is_binary(each)]
        if binary := list(filter(prodigy.is_binary, group.documents)):
            files["weak"].append(group._replace(documents=binary))
            moved += len(binary)
        if complete or not binary:
            gold.append(group._replace(documents=complete))
    files["gold"] = gold
    if moved:
        _warn(f"{moved} gold document(s) have only binary Prodigy answers, and are used as weak data.")


def _move_unlabelled_to_raw(files: dict[str, list[LabelledSet]]) -> None:
    """Gold with no spans and no declared labels speaks for no label."""
    silent = [
        group
        for group in files["gold"]
        if not group.labels and not any(LABELS_FIELD in each.fields for each in group.documents)
    ]
    if silent:
        files["gold"] = [group for group in files["gold"] if not any(group is each for each in silent)]
        files["raw"] += silent
        _warn(
            f"{len(silent)} gold file(s) have no spans, and are used as raw text. If a file truly has no "
            "entities, declare its labels in the project file: { path = ..., labels = [...] }."
        )


def _warn_of_spans_out_of_reach(gold: Sequence[FeaturizedDocument], word_cuts: WordCuts) -> None:
    count = 0
    for reading in gold:
        whole_words, tokens = word_cuts.tokenize(reading.tokens.text), reading.tokens
        firsts, lasts = reading.spans[:, 0], reading.spans[:, 1] - 1
        paragraph = np.cumsum(tokens.gaps == PARAGRAPH)
        whole = np.isin(tokens.starts[firsts], whole_words.starts) & np.isin(
            tokens.ends[lasts], whole_words.ends
        )
        count += int(np.sum(~whole | (paragraph[firsts] != paragraph[lasts])))
    if count:
        _warn(
            f"{count} gold span(s) start or end inside a word in a way that too few others do, or cross an "
            "empty line. They are learnt from, but the model cannot tag them exactly."
        )


def _check_italic_copies(project: Project, labels: Sequence[str]) -> None:
    copied = project.training.italic_copies
    if copied and dict(project.features)["italics"] and set(copied).isdisjoint(labels):
        _warn(f"No italics are taught: training.italic_copies names none of the labels {', '.join(labels)}.")


def _warn(message: str) -> None:
    warnings.warn(message, SpanwrightWarning, stacklevel=3)


def _choose_labels(project: Project, sources: Sequence[Source], groups: Sequence[LabelledSet]) -> list[str]:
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
