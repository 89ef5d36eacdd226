"""One run of ``spanwright protect``: which finder, which input, which kind of output."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import islice
from pathlib import Path

from spanwright.apps.protection import glossary
from spanwright.apps.protection.base_forms import BaseForms
from spanwright.apps.protection.marking import Marked, Title, check_name, mark_titles, source_document
from spanwright.apps.protection.occurrences import TITLE, ListedTitles, revised
from spanwright.apps.protection.tbx import as_tbx
from spanwright.apps.protection.works import Work, Works, example, spelling
from spanwright.errors import InputError, UsageError
from spanwright.formats import ReadOptions, read_documents
from spanwright.formats.documents.xliff import Xliff, is_xliff
from spanwright.formats.tables.spreadsheets import NoHeaderError, may_hold_edits
from spanwright.formats.xml import writable
from spanwright.io.atomic import atomic_write, compressed
from spanwright.io.files import InputFile
from spanwright.io.paths import STDIN, walk
from spanwright.knowledge.linguistic.analyser import Analyser
from spanwright.languages.identify import language_of
from spanwright.languages.pl.letters import looks_polish
from spanwright.model.loading import load
from spanwright.model.outside.catalog import is_outside
from spanwright.model.outside_models import outside_tagger, with_labels
from spanwright.model.recogniser import Model
from spanwright.model.storage import is_one_file
from spanwright.project.labels import label_names
from spanwright.text.document import Document
from spanwright.text.tokens import tokenize

_SAMPLE_TEXTS = 20


@dataclass
class Protector:
    find: Callable[[Document], Document]
    base_forms: BaseForms
    language: str | None = None  # the model's, or that of the text which a glossary was opened for
    listed: Sequence[Work] = ()  # the glossary's works
    # The occurrences of those that were taken for ordinary words, each with some words around it.
    left: list[str] = field(default_factory=list)

    @classmethod
    def of_model(
        cls, model: Model, labels: Sequence[str] = (), threshold: float | None = None
    ) -> "Protector":
        """Protects the given labels; else TITLE if the model has it, and else all that it has."""
        if labels and outside_tagger(model):
            model = with_labels(model, label_names(labels))
            labels = model.labels
        for label in labels:
            model.check_label(label)
        wanted = labels or ([TITLE] if TITLE in model.labels else model.labels)
        sources = model.knowledge.sources
        analysers = (getattr(source, "analyser", None) for source in sources)
        analyser = next((each for each in analysers if each and each.dictionary), Analyser())
        base_forms = BaseForms(analyser.without_context(), sources)

        def find(document: Document) -> Document:
            found = model(document, threshold=threshold)
            found = replace(found, spans=tuple(span for span in found.spans if span.label in wanted))
            is_for_titles = analyser.dictionary and list(wanted) == [TITLE]
            return revised(found, base_forms, model.language) if is_for_titles else found

        return cls(find, base_forms, model.language)

    @classmethod
    def of_glossary(cls, path: Path, inflect: bool | None, sample: Sequence[str]) -> "Protector":
        """Protects the works of a glossary file, which is in the language of the texts in ``sample``."""
        language = language_of(list(map(tokenize, sample)))
        rows = glossary.read_rows(path, language)
        if inflect is None:
            # Never by whether Morfeusz is installed: to go on without it would lose titles unnoticed.
            is_polish = language == "pl" or (language is None and looks_polish(sample))
            inflect = is_polish or any(row["base form"] for row in rows)
        base_forms = BaseForms(Analyser("morfeusz" if inflect else ""))
        if not (works := glossary.works_in(rows, base_forms)):
            raise InputError(f"{path}: it lists no title. Write one on each row below the header.")
        works = [replace(work, kept=True) for work in works]
        occurrences_in, left = ListedTitles(works, base_forms.analyser, language), list[str]()

        def find(document: Document) -> Document:
            found = occurrences_in(document)
            left.extend(example(document.text, each.span) for each in found if not each.is_title)
            return replace(document, spans=tuple(each.span for each in found if each.is_title))

        return cls(find, base_forms, language, works, left)

    @classmethod
    def open(
        cls,
        name: str,
        labels: Sequence[str] = (),
        threshold: float | None = None,
        inflect: bool | None = None,
        texts: Iterable[str] = (),
    ) -> "Protector":
        """From a model's name or folder, or from a glossary file, which is in the language of ``texts``."""
        path = Path(name)
        is_list = path.is_file() or (glossary.is_glossary(path) and not path.exists())
        if is_outside(name) or is_one_file(path) or not is_list:
            return cls.of_model(load(name), labels, threshold)
        if labels or threshold is not None:
            raise UsageError(
                "--label and --threshold are for a model. In a glossary, delete the rows instead."
            )
        return cls.of_glossary(path, inflect, list(texts))

    def titles(self, document: Document, target: str | None = None) -> list[Title]:
        """Find the titles, each with its translation into ``target`` or else its base form as the note."""
        found, works = self.find(document), Works(self.base_forms, self.listed)
        works.count([found])
        titles = []
        for span in found.spans:
            work = works.named(form := spelling(span.text))
            assert work
            note = spelling(writable(glossary.translation(work, self.language, target) or work.base_form))
            titles.append(Title(span.start, span.end, "" if note.casefold() == form.casefold() else note))
        return titles

    def mark(self, file: Path, output: Path, options: ReadOptions, target: str | None = None) -> Marked:
        if file.is_dir():
            raise UsageError(
                f"{file} is a folder. Mark one file at a time, or write a glossary: -o titles.csv"
            )
        options = replace(options, language=self.language)
        source = InputFile.of_file(file, options.encoding, language=self.language)
        source = InputFile.of_bytes(source.read_bytes(), source.name, options.encoding, self.language)
        check_name(output, source, options)
        target = _checked(target) or _languages(source)[1]
        result = mark_titles(source, lambda document: self.titles(document, target), options)
        with atomic_write(output) as stream, compressed(stream, output.name) as packed:
            packed.write(result.data)
        return result

    def list_titles(
        self,
        path: Path,
        output: Path,
        options: ReadOptions,
        on_error: Callable[[InputError], None],
        force: bool,
        target: str | None = None,
    ) -> int:
        """Write the glossary of a file or a folder, and return its number of rows."""
        options, target = replace(options, language=self.language), _checked(target)
        found = [self.find(document) for document in _documents(path, options, on_error)]
        if not found:
            raise InputError(f"{path}: no document could be read, so no glossary is written.")
        is_table = output.suffix.lower() != glossary.TBX
        earlier = self._earlier(output) if force and is_table else []
        works = Works(self.base_forms, glossary.merged([*self.listed, *earlier]))
        works.count(found)
        rows = [work for work in works.all if work.scores or work.kept]
        rows.sort(key=lambda work: (-(glossary.mean_score(work) or 0), work.base_form.casefold()))
        is_polish = self.base_forms.analyser.dictionary is not None
        if is_table:
            glossary.write_table(output, rows, with_base_forms=is_polish, replace=force)
            return len(rows)
        if not rows:
            raise InputError(f"{path}: no title was found, and a TBX file cannot be empty.")
        source, stated = (
            _languages(InputFile.of_file(path, options.encoding)) if path.is_file() else (None, None)
        )
        data = as_tbx(rows, source or self.language or ("pl" if is_polish else None), target or stated)
        if not force and output.is_file() and output.read_bytes() not in (data, b""):
            raise may_hold_edits(output)
        with atomic_write(output) as stream:
            stream.write(data)
        return len(rows)

    def _earlier(self, output: Path) -> list[Work]:
        """The works of the glossary that is about to be replaced. Any other file is simply replaced."""
        if output.is_file():
            with suppress(NoHeaderError):
                return glossary.works_in(glossary.read_rows(output, self.language), self.base_forms)
        return []


def first_texts(path: Path, options: ReadOptions) -> Iterator[str]:
    """Enough of an input to tell its language. Faults, and a pipe, are left for the real reading."""
    if path.is_file() or path.is_dir():
        yield from (
            each.text for each in islice(_documents(path, options, lambda error: None), _SAMPLE_TEXTS)
        )


def _checked(language: str | None) -> str | None:
    """A language's code, from its name or its code."""
    if language is None:
        return None
    if code := glossary.language_code(language):
        return code
    if not re.fullmatch(r"[a-z]{2,3}(-[A-Za-z0-9]{2,8})*", language):
        raise UsageError(f"The target language is a code such as en or pt-BR, not {language!r}.")
    return language


def _languages(source: InputFile) -> tuple[str | None, str | None]:
    """The source and target languages that a file states."""
    if not is_xliff(source):
        return None, None
    file = Xliff(source)
    return file.source_language, file.target_language


def _documents(
    path: Path, options: ReadOptions, on_error: Callable[[InputError], None]
) -> Iterator[Document]:
    for file in walk(path) if path.is_dir() else [path]:
        source = InputFile.of_file(file, options.encoding, language=options.language)
        try:
            if str(file) != STDIN and is_xliff(source):
                yield source_document(Xliff(source))
            else:
                yield from read_documents(file, options, on_error)
        except InputError as error:
            on_error(error)
