"""Documents in and documents with spans out: ``tag`` and ``annotate`` on one machine."""

import gzip
import json
import os
from collections import Counter, deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from spanwright.batch.journal import batch_results, open_journal
from spanwright.batch.keys import key_of
from spanwright.batch.results import BatchResult, NothingDone, Observer
from spanwright.batch.tagger import BatchTagger
from spanwright.batch.work import Failure, WorkItem, absent, documents_of, opened, pack, parts_to_read
from spanwright.errors import InputError
from spanwright.formats.catalog import FORMATS
from spanwright.formats.options import ReadOptions, Tally
from spanwright.formats.tables.json_records import to_line
from spanwright.formats.tables.records import to_json
from spanwright.formats.writer import Target
from spanwright.io.atomic import hidden_beside
from spanwright.io.paths import Inputs
from spanwright.io.pool import PerProcess, Work, in_order
from spanwright.model.recogniser import warm_up
from spanwright.text.document import Document, Span

if TYPE_CHECKING:
    from spanwright.training.weak_labels.annotator import Annotator

Labeller = Callable[[Sequence[Document]], Iterable[Document | InputError]]


class Encoding(NamedTuple):
    """How workers hand documents back. JSON Lines is finished there, and any other format by one writer."""

    is_final: bool
    is_gzip: bool

    @classmethod
    def of(cls, target: Target) -> "Encoding":
        is_final = target.format == "jsonl"
        return cls(is_final, is_final and target.path is not None and target.path.suffix.lower() == ".gz")

    def encode(self, documents: Iterable[Document]) -> bytes:
        if not self.is_final:
            rows = ([each.text, each.spans, each.id, dict(each.fields), each.italics] for each in documents)
            return b"".join(to_json(row) + b"\n" for row in rows)
        lines = b"".join(map(to_line, documents))
        # Gzip files that are joined are a gzip file.
        return gzip.compress(lines, compresslevel=1, mtime=0) if self.is_gzip else lines


def deliver(chunks: Iterable[bytes], target: Target, tally: Tally) -> None:
    """Write what ``Encoding.of(target)`` encoded."""
    if Encoding.of(target).is_final:
        with target.open() as stream:
            for chunk in chunks:
                stream.write(chunk)
                stream.flush()
        return
    rows = (json.loads(line) for chunk in chunks for line in chunk.splitlines())
    target.write((Document(text, tuple(map(Span._make, spans)), *rest) for text, spans, *rest in rows), tally)


def _labelled(parts: list[WorkItem], label: Labeller, encoding: Encoding) -> BatchResult:
    tally = Tally()
    read = list(documents_of(parts, tally))
    labelled = iter(label([each for each in read if isinstance(each, Document)]))
    documents, errors = [], []
    for each in read:
        result = each if isinstance(each, Failure) else next(labelled)
        if isinstance(result, Document):
            documents.append(result)
        else:
            errors.append(result.message if isinstance(result, Failure) else str(result))
    characters = sum(len(document.text) for document in documents)
    faults = sum(isinstance(each, Failure) and each.is_storage_fault for each in read)
    data = encoding.encode(documents)
    return BatchResult(data, len(documents), characters, errors, storage_faults=faults, adjusted=dict(+tally))


@dataclass(frozen=True)
class Tagging:
    tagger: BatchTagger
    encoding: Encoding

    def __call__(self, parts: list[WorkItem]) -> BatchResult:
        return _labelled(parts, self.tagger.tag, self.encoding)


@dataclass(frozen=True)
class Annotating:
    annotator: "PerProcess[Annotator]"
    encoding: Encoding

    def __call__(self, parts: list[WorkItem]) -> BatchResult:
        counts = Counter[str]()
        result = _labelled(parts, lambda read: self.annotator.value.annotate(read, counts), self.encoding)
        result.counts = dict(counts)
        return result


def tag_files(
    tagger: BatchTagger, inputs: Inputs, options: ReadOptions, target: Target, jobs: int, observe: Observer
) -> None:
    warm_up(tagger.model)
    options = replace(options, language=tagger.model.language)
    work = Tagging(tagger, Encoding.of(target))
    _run(work, key_of(tagger.key, tagger.choices, options), [(inputs, options)], target, jobs, observe)


def annotate_files(annotator: "PerProcess[Annotator]", target: Target, jobs: int, observe: Observer) -> None:
    """Annotate the project's raw text, and add what each source found to the annotator's reports."""
    knowledge = annotator.value.knowledge
    files = [(file.path, file.read_options(annotator.value.language)) for file in annotator.value.raw]
    # The sources as built, since they depend on lists, on the gold and on the raw text itself.
    settings = key_of([source.save() for source in knowledge.sources], knowledge.labels, knowledge.renames)
    work = Annotating(annotator, Encoding.of(target))
    annotator.value.add(_run(work, settings, files, target, jobs, observe))


def _run(
    work: Work[BatchResult],
    settings: str,
    inputs: Sequence[tuple[Inputs, ReadOptions]],
    target: Target,
    jobs: int,
    observe: Observer,
) -> Counter[str]:
    tally, counts = Tally(), Counter[str]()
    parts = (parts_to_read(opened(paths, options), options, tally) for paths, options in inputs)
    workers, batches = partial(in_order, jobs=jobs), pack(chain.from_iterable(parts))

    def chunks(done: Iterable[BatchResult]) -> Iterator[bytes]:
        documents = failures = 0
        for result in done:
            documents, failures = documents + result.documents, failures + len(result.errors)
            tally.update(result.adjusted)
            counts.update(result.counts)
            yield result.data
        if failures and not documents:
            raise NothingDone

    if target.path is None or not _can_resume(target.path, target.format):
        with closing(batch_results(workers, work, batches, None, observe)) as done:
            deliver(chunks(done), target, tally)
    else:
        path = target.path.resolve()
        missing = [name for paths, _ in inputs for name in absent(paths)]
        settings = key_of(settings, Encoding.of(target))
        with (
            open_journal(hidden_beside(path, ".work"), settings, target.path, missing) as journal,
            closing(batch_results(workers, work, batches, journal, observe)) as done,
        ):
            if Encoding.of(target).is_final:
                deque(chunks(done), maxlen=0)
                journal.move_data(path)
            else:
                deliver(chunks(done), target, tally)
    tally.warn()
    return counts


def _can_resume(path: Path, format: str) -> bool:
    """What has gone to a pipe or a device cannot be known later."""
    is_new = not os.path.exists(path)  # noqa: PTH110 (Path.exists raises on a forbidden folder)
    return is_new or (path.is_dir() if FORMATS[format].writes_folder else path.is_file())
