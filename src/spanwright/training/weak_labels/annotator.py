"""Auto-annotating a project's raw text as a stream, and counting what each source is worth."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import compress

import numpy as np

from spanwright.errors import InputError, UsageError, warn
from spanwright.io.progress import Progress
from spanwright.kernels import Int32Array
from spanwright.knowledge.declared import FeatureSettings
from spanwright.knowledge.source import Source
from spanwright.project.settings import DataSettings, Project
from spanwright.text.columns import END, FIRST, LABEL, MATCHED_BY
from spanwright.text.document import Document
from spanwright.training.corpus import FeaturizedDocument, featurize, load_corpus
from spanwright.training.teachers.opening import open_teachers
from spanwright.training.teachers.source import Teacher, overruled
from spanwright.training.weak_labels.annotation import annotated_document, as_set, with_repeats


@dataclass
class SourceReport:
    """What one source matched.

    Coverage, precision and recall are in per cent, or None where there is nothing to count.
    """

    name: str
    labels: tuple[str, ...]
    documents: int = 0
    documents_matched: int = 0
    matches: int = 0
    conflicts: int = 0  # matches that overlap a different span of another source
    gold_matches: int = 0
    right: int = 0
    gold_spans: int = 0  # of the source's labels
    found: int = 0  # gold spans that it marks, repeats included

    @property
    def coverage(self) -> float | None:
        return _per_cent(self.documents_matched, self.documents)

    @property
    def precision(self) -> float | None:
        return _per_cent(self.right, self.gold_matches)

    @property
    def recall(self) -> float | None:
        return _per_cent(self.found, self.gold_spans)


class Annotator:
    """Labels documents with a project's knowledge, and reports on each source.

    Coverage and conflicts are counted on the raw text, or on the gold if there is none.
    """

    def __init__(
        self,
        project: Project,
        progress: Progress,
        functions: Sequence[Source] = (),
        gold: Sequence[Sequence[Document]] = (),
        raw: Sequence[Document] = (),
    ) -> None:
        """``gold`` and ``raw`` are documents in memory, beside the project's files."""
        if not (project.data.raw or project.data.gold or gold or raw):
            raise UsageError("There is nothing to annotate. Give --raw, or --gold to score the sources.")
        self.raw, self.language = project.data.raw, project.language
        gold_only = project.model_copy(update={"data": DataSettings(gold=project.data.gold)})
        if raw:  # Only matches are wanted of it.
            gold_only = gold_only.model_copy(update={"features": FeatureSettings()})
        background = () if raw else project.data.raw
        teachers = [replace(each, on_demand=True) for each in open_teachers(project, gold)]
        corpus = load_corpus(
            gold_only, progress, [*functions, *teachers], {"gold": gold, "raw": raw}, background
        )
        self.knowledge = knowledge = corpus.knowledge
        self._gold_count = len(corpus.gold)
        self._reports = {
            source: SourceReport(declared.name, tuple(knowledge.labels[label] for label in labels))
            for source, declared in enumerate(knowledge.declarations)
            if (labels := knowledge.labels_of(source))
        }
        if not self._reports:
            raise UsageError(
                "There is no rule or gazetteer to annotate with. "
                "Give a project, --recipe, --gazetteer or --teacher."
            )
        for doc in corpus.gold:
            self._score(doc)
            if not (project.data.raw or raw):
                self.add(self._count(doc))

    def annotate(
        self, documents: Iterable[Document], counts: Counter[str]
    ) -> Iterator[Document | InputError]:
        """Each document with its spans, or why it failed. ``counts`` grows by what ``add`` takes."""
        for document in documents:
            try:
                doc = featurize(replace(document, spans=()), self.knowledge, in_full=False)
            except InputError as error:
                yield error
            else:
                if fault := next(iter(self._faults(doc).values()), None):
                    yield InputError(f"document {document.id}: {fault}")
                    continue
                counts.update(self._count(doc))
                yield annotated_document(overruled(doc, self.knowledge), self.knowledge)

    def add(self, counts: Counter[str]) -> None:
        """Add to the reports what was counted, perhaps in other processes."""
        for source, report in self._reports.items():
            report.documents += counts["documents"]
            report.documents_matched += counts[f"{source} documents"]
            report.matches += counts[f"{source} matches"]
            report.conflicts += counts[f"{source} conflicts"]

    def reports(self) -> list[SourceReport]:
        return list(self._reports.values())

    def caption(self) -> str:
        counted = f"Sources on {self.reports()[0].documents} documents"
        return (
            f"{counted}; precision and recall on {self._gold_count} of gold" if self._gold_count else counted
        )

    def _count(self, doc: FeaturizedDocument) -> Counter[str]:
        sources = doc.matches[:, MATCHED_BY].tolist()
        counts = Counter(documents=1)
        counts.update(f"{source} documents" for source in set(sources))
        counts.update(f"{source} matches" for source in sources)
        counts.update(f"{source} conflicts" for source in compress(sources, _conflicts(doc.matches)))
        return counts

    def _faults(self, doc: FeaturizedDocument) -> dict[int, InputError]:
        """By source, why a teacher left a part of the text unlabelled."""
        return {
            source: fault
            for source, each in enumerate(self.knowledge.sources)
            if isinstance(each, Teacher) and (fault := each.fault_in(doc.tokens.text))
        }

    def _score(self, doc: FeaturizedDocument) -> None:
        truth, faults = as_set(doc.spans), self._faults(doc)
        for source, report in self._reports.items():
            if source in faults:
                warn(f"{report.name} is not scored on the gold document {doc.document.id}: {faults[source]}")
                continue
            own = doc.matches[(doc.matches[:, MATCHED_BY] == source) & doc.covers[doc.matches[:, LABEL]]]
            report.gold_matches += len(as_set(own))
            report.right += len(as_set(own) & truth)
            report.gold_spans += int(np.isin(doc.spans[:, LABEL], self.knowledge.labels_of(source)).sum())
            report.found += len(as_set(with_repeats(doc, own, self.knowledge)) & truth)


def _conflicts(matches: Int32Array) -> list[bool]:
    """Say for each match whether it overlaps a different span of another source."""
    rows = matches.tolist()
    conflicts = [False] * len(rows)
    open_rows: list[int] = []
    for index in sorted(range(len(rows)), key=rows.__getitem__):
        open_rows = [other for other in open_rows if rows[other][END] > rows[index][FIRST]]
        for other in open_rows:
            if rows[other][:3] != rows[index][:3] and rows[other][MATCHED_BY] != rows[index][MATCHED_BY]:
                conflicts[index] = conflicts[other] = True
        open_rows.append(index)
    return conflicts


def _per_cent(part: int, whole: int) -> float | None:
    return 100 * part / whole if whole else None
