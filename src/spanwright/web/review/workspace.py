"""A project as the review page sees it: its labels, its pool of documents, and what has been done."""

import hashlib
import os
import threading
import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from itertools import chain, islice
from pathlib import Path
from typing import Any

from spanwright.errors import InputError, SpanwrightWarning, UsageError
from spanwright.evaluation.labelled_sets import renamed
from spanwright.formats import read_documents
from spanwright.formats.annotations.review import Reviewed, Split
from spanwright.formats.offsets import checked_spans
from spanwright.knowledge.collection import Knowledge
from spanwright.knowledge.declared import KnowledgeSettings, build_sources
from spanwright.knowledge.gazetteers.exact import GazetteerSettings
from spanwright.knowledge.gazetteers.source import build_gazetteer
from spanwright.knowledge.source import Source
from spanwright.project import edits, review_database
from spanwright.project.file import FILE_NAME, load_project
from spanwright.project.review_database import Draft, ReviewDatabase, document_key
from spanwright.project.settings import Project
from spanwright.settings import clean_label
from spanwright.text.document import Document, Span
from spanwright.text.normalization import plain_text
from spanwright.text.overlaps import keep_longest
from spanwright.text.tokens import tokenize
from spanwright.training.active_learning import Queue
from spanwright.web.review.versions import carried_over, earlier_versions

MAX_POOL = 100_000
_WEIGHING_CHARACTERS = 5_000_000

# A document, and the labels for which its spans are complete.
Labelled = tuple[Document, Sequence[str]]


class Workspace:
    """A project under review, safe to share between threads. What it holds follows the database."""

    def __init__(
        self,
        path: Path,
        overrides: Mapping[str, Any],
        dev_share: float,
        on_error: Callable[[InputError], None],
    ) -> None:
        self.file = path / FILE_NAME if path.is_dir() else path
        self.id = hashlib.sha256(os.fsencode(self.file.resolve())).hexdigest()[:16]
        self.overrides = overrides
        self.lock = threading.RLock()
        self.project = load_project(self.file, overrides=overrides)
        self._given_gold, weak, dev = map(self._read_labelled, ("gold", "weak", "dev"))
        self.given_counts = {"gold": len(self._given_gold), "dev": len(dev)}
        self._given_examples = _labels_in(document for document, _ in self._given_gold + weak)
        self._given_labels = {label for _, labels in self._given_gold + dev for label in labels}
        given = [document.text for document, _ in self._given_gold + dev]
        self._pool = self._read_pool(set(map(document_key, given)), on_error)
        stored = self.file.parent / review_database.FILE_NAME
        if not self._pool and not stored.exists():
            raise UsageError(
                f"{self.file} has no unlabelled documents to review. Name their file or folder under [data], "
                'as in raw = ["raw/"].'
            )
        self.database = ReviewDatabase(stored)
        self.queue = Queue({key: document.text for key, document in self._pool.items()}, dev_share)
        self.queue.remember(given)
        self._reviewed: dict[str, Reviewed] = {}
        self._gazetteers: dict[tuple[str, float], Source] = {}
        self._earlier = earlier_versions(self._pool, self.reviewed().values())
        self.reload()
        self.update_listed_labels()

    def reload(self) -> None:
        """Take up changes to the project file and its lists."""
        with self.lock:
            project = load_project(self.file, overrides=self.overrides)
            rules = build_sources(KnowledgeSettings(fragments=project.fragments, rules=project.rules))
            # A long list takes seconds to build, so one that has not changed is kept.
            versions = {_version(each): each for each in project.settled_gazetteers()}
            self._gazetteers = {
                version: self._gazetteers.get(version) or self._build_gazetteer(settings, project)
                for version, settings in versions.items()
            }
            sources = [*rules, *self._gazetteers.values()]
            self.project, self._sources = (
                project,
                [each for each in sources if each.declaration.use != "feature"],
            )

    @contextmanager
    def changing(self) -> Iterator[None]:
        """Change the project's files, starting from what they hold now, and take up the result."""
        with self.lock:
            self.reload()
            before = self.labels_with_examples()
            yield
            self.reload()
            # A label outlives its only rule, since the open document may use it.
            for label in sorted(before - self.labels_with_examples()):
                self.database.add_label(label)
            self.update_listed_labels()

    def knowledge(self, sources: Sequence[Source] | None = None) -> Knowledge:
        """The sources that propose spans, or else these, with the page's labels."""
        return Knowledge(self._sources if sources is None else sources, self.labels(), self.project.rename)

    def labels(self) -> list[str]:
        """List the labels. Those added on the page come last, so that the others keep their keys."""
        added = self.database.labels()
        reviewed = self._renamed(_labels_in(each.document for each in self.reviewed().values()))
        known = self.labels_with_examples().union(self._given_labels, reviewed)
        declared = self._renamed(self.project.labels) or sorted(known)
        return [*dict.fromkeys(label for label in declared if label not in added), *added]

    def decided_entries(self) -> dict[tuple[str, str], bool]:
        """By label and text, whether each proposed list entry was accepted."""
        decided = dict.fromkeys(self.database.decided_entries(), False)
        for each in self.project.gazetteers:
            if each.label and each.name == edits.list_name(each.label, not each.exclude):
                decided |= {(each.label, text): not each.exclude for text in each.entries}
        return decided

    def labels_with_examples(self) -> set[str]:
        """The labels that a model can be trained for."""
        accepted = _labels_in(each.document for each in self.accepted("gold"))
        proposed = (label for source in self._sources for label in source.declaration.labels)
        return self._given_examples.union(self._renamed([*accepted, *proposed]))

    def add_label(self, name: str) -> str:
        """Return the label as the project spells it."""
        (name,) = self._renamed([clean_label(name)])
        if name.casefold() in (label.casefold() for label in self.labels()):
            raise InputError(f"There is a label {name} already.")
        self.database.add_label(name)
        return name

    def removable_labels(self) -> list[str]:
        used = _labels_in(each.document for each in self.reviewed().values())
        used |= {span["label"] for draft in self.database.drafts().values() for span in draft.spans}
        used |= self.labels_with_examples() | set(self.project.labels)
        return [label for label in self.database.labels() if label not in used]

    def update_listed_labels(self) -> None:
        """Keep a label that was added on the page in the project file's list while it has an example.

        A project file that lists its labels trains no others, and fails on one that has no example.
        """
        if not self.project.labels:
            return
        with self.lock:
            added, listed = set(self.database.labels()), set(self._renamed(self.project.labels))
            unused = added - self.labels_with_examples()
            new, idle = added - unused - listed, unused & listed
            if new or (idle and idle != listed):
                edits.change_labels(self.file, sorted(new), idle)
                self.reload()

    def reviewed(self) -> dict[str, Reviewed]:
        with self.lock:
            new = []
            for key, revision in self.database.revisions().items():
                known = self._reviewed.get(key)
                if known is None or known.revision != revision:
                    self._reviewed[key] = self.database.get(key)
                    new += [] if known else [self._reviewed[key].document.text]
            if new:
                self.queue.remember(new)
            return dict(self._reviewed)

    def accepted(self, part: Split) -> list[Reviewed]:
        return [each for each in self.reviewed().values() if each.part == part and not each.skipped]

    def gold(self) -> list[Labelled]:
        own = [(renamed(each.document, self.project.rename), each.labels) for each in self.accepted("gold")]
        return [*self._given_gold, *own]

    def waiting(self) -> int:
        return len(self._pool.keys() - self.reviewed().keys())

    def next_key(self, resume: bool = False) -> str | None:
        """Choose the next document.

        A draft comes before anything new, but that of a reviewed document only to ``resume`` work.
        """
        with self.lock:
            done = self.reviewed()
            for key in reversed(self.database.drafts()):
                if resume if key in done else key in self._pool:
                    return key
            return self.queue.next(done, len(self.accepted("gold")), len(self.accepted("dev")))

    def has(self, key: str) -> bool:
        return key in self._pool or key in self.reviewed()

    def open(self, key: str) -> Reviewed:
        """Return a document. One that was never saved has revision 0, and an earlier version's spans."""
        if stored := self.reviewed().get(key):
            return stored
        if key not in self._pool:
            raise InputError("This document is not in the project any more. Reload the page.")
        document = self._pool[key]
        if earlier := self.replaced_by(key):
            document = replace(document, spans=carried_over(earlier.document, document.text))
        return Reviewed(key, 0, self._part(key), False, (), document)

    def replaced_by(self, key: str) -> Reviewed | None:
        """Return the accepted document that this one, when it is first accepted, takes the place of."""
        done = self.reviewed()
        earlier = done[self._earlier[key].key] if key in self._earlier and key not in done else None
        return None if earlier is None or earlier.skipped else earlier

    def save(
        self,
        key: str,
        opened_revision: int,
        spans: Sequence[Span],
        labels: Sequence[str],
        skipped: bool,
        request: str | None = None,
    ) -> None:
        """Check and store an accepted or skipped document.

        ``labels`` are those that the page offered, which in another tab may be fewer than there are.
        """
        opened = self.open(key)
        known = {*self.labels(), *(span.label for span in opened.document.spans)}
        spans = checked_spans(opened.document.text, spans, "The document")
        if skipped:  # Nothing is learnt from them, so they must not stand in the way.
            spans = tuple(span for span in spans if span.label in known)
        used = [span.label for span in spans]
        if unknown := set(used) - known:
            raise InputError(f"The project has no label {min(unknown)}. Add it, or relabel its spans.")
        if len(keep_longest(spans)) < len(spans):
            raise InputError("Two spans overlap. Remove one of them.")
        covered = tuple(dict.fromkeys([*opened.labels, *(each for each in labels if each in known), *used]))
        document = replace(opened.document, spans=spans)
        earlier = None if skipped else self.replaced_by(key)
        saved = Reviewed(key, opened_revision + 1, opened.part, skipped, covered, document)
        self.database.save(saved, request, withdrawn=earlier.key if earlier else None)
        self.update_listed_labels()

    def draft(self, key: str) -> Draft | None:
        """Return a document's draft, with the spans that still fit: its file may have been saved again."""
        draft, text = self.database.drafts().get(key), self.open(key).document.text
        return draft and draft._replace(
            spans=[span for span in draft.spans if text[span["start"] : span["end"]] == span["text"]]
        )

    def keep_draft(self, key: str, opened_revision: int, spans: Sequence[Span]) -> None:
        """Store a draft.

        Spans beyond the text are left out, not refused: the page would send them again for ever.
        """
        text = self.open(key).document.text
        document = Document(text, keep_longest(span for span in spans if span.start < span.end <= len(text)))
        self.database.keep_draft(key, Draft(opened_revision, [span.to_dict() for span in document.spans]))

    def raw_sample(self, characters: int, start: int = 0) -> dict[str, Document]:
        """Unreviewed documents in random order, by key. None of them can become dev."""
        done, keys = self.reviewed(), self.queue.trainable
        start %= max(len(keys), 1)
        sample = {}
        for key in keys[start:] + keys[:start]:
            if characters <= 0:
                break
            if key not in done and self._part(key) == "gold":
                sample[key] = self._pool[key]
                characters -= len(sample[key].text)
        return sample

    def _part(self, key: str) -> Split:
        """Say if it is gold or dev. A corrected text keeps its side, or dev would be trained on."""
        return self._earlier[key].part if key in self._earlier else self.queue.part(key)

    def _build_gazetteer(self, settings: GazetteerSettings, project: Project) -> Source:
        raw = self.raw_sample(_WEIGHING_CHARACTERS if settings.weigh else 0).values()
        tokens = [tokenize(plain_text(document.text).text) for document in raw]
        return build_gazetteer(settings, project.analyser(), tokens, project.language)

    def _renamed(self, labels: Iterable[str]) -> list[str]:
        return [self.project.rename.get(label, label) for label in labels]

    def _read_labelled(self, kind: str) -> list[Labelled]:
        labelled: list[Labelled] = []
        for file in getattr(self.project.data, kind):
            if file.path != self.file.parent / review_database.FILE_NAME:
                documents = [
                    renamed(each, self.project.rename)
                    for each in read_documents(
                        file.path, replace(file.read_options(self.project.language), labelled=True)
                    )
                ]
                labels = [*_labels_in(documents), *self._renamed(file.labels)]
                labelled += [(document, labels) for document in documents]
        return labelled

    def _read_pool(self, labelled: set[str], on_error: Callable[[InputError], None]) -> dict[str, Document]:
        documents = chain.from_iterable(
            read_documents(
                file.path, replace(file.read_options(self.project.language), labelled=False), on_error
            )
            for file in self.project.data.raw
        )
        pool: dict[str, Document] = {}
        for document in islice(documents, MAX_POOL):
            if document.text.strip() and (key := document_key(document.text)) not in labelled:
                pool.setdefault(key, replace(document, spans=()))
        if next(documents, None) is not None:
            message = f"Only the first {MAX_POOL:,} raw documents are offered for review."
            warnings.warn(message, SpanwrightWarning, stacklevel=2)
        return pool


def _version(settings: GazetteerSettings) -> tuple[str, float]:
    path = settings.path
    return repr(settings), path.stat().st_mtime if path and path.exists() else 0


def _labels_in(documents: Iterable[Document]) -> set[str]:
    return {span.label for document in documents for span in document.spans}
