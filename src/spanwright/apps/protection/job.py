"""One run of ``spanwright protect``: which finder, which input, which kind of output."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path

from spanwright.apps.protection.base_forms import BaseForms
from spanwright.apps.protection.glossary import Glossary, glossary_rows, write_glossary
from spanwright.apps.protection.marking import Finder, Marked, mark_titles, source_text
from spanwright.errors import InputError, UsageError
from spanwright.formats import ReadOptions, read_documents
from spanwright.formats.documents.xliff import is_xliff
from spanwright.formats.tables import spreadsheets
from spanwright.io.atomic import atomic_write
from spanwright.io.files import InputFile
from spanwright.io.paths import STDIN, walk
from spanwright.knowledge.linguistic.analyser import Analyser
from spanwright.languages.identify import language_of
from spanwright.languages.pl.letters import looks_polish
from spanwright.model.folder import load
from spanwright.model.outside.catalog import is_outside
from spanwright.model.recogniser import Model
from spanwright.model.storage import is_one_file
from spanwright.text.document import Document
from spanwright.text.tokens import tokenize

_TITLE = "TITLE"
_SAMPLE_TEXTS = 20


@dataclass(frozen=True)
class Protector:
    find: Finder
    base_forms: BaseForms
    language: str | None = None  # the model's

    @classmethod
    def of_model(
        cls, model: Model, labels: Sequence[str] = (), threshold: float | None = None
    ) -> "Protector":
        """Protects the given labels; else TITLE if the model has it, and else all that it has."""
        for label in labels:
            model.check_label(label)
        wanted = labels or ([_TITLE] if _TITLE in model.labels else model.labels)

        def find(text: str) -> Document:
            found = model(text, threshold=threshold)
            return replace(found, spans=tuple(span for span in found.spans if span.label in wanted))

        sources = model.knowledge.sources
        analysers = (getattr(source, "analyser", None) for source in sources)
        analyser = next((each for each in analysers if each and each.dictionary), Analyser())
        return cls(find, BaseForms(analyser, sources), model.language)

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
        if (
            is_outside(name)
            or is_one_file(path)
            or not (path.is_file() or (is_glossary(path) and not path.exists()))
        ):
            return cls.of_model(load(name), labels, threshold)
        if labels or threshold is not None:
            raise UsageError(
                "--label and --threshold are for a model. In a glossary, delete the rows instead."
            )
        sample = list(texts)
        language = language_of(list(map(tokenize, sample)))
        if inflect is None and language is None and looks_polish(sample):
            inflect = True
        glossary = Glossary(path, inflect=inflect, language=language)
        return cls(glossary, BaseForms(glossary.analyser))

    def mark(self, file: Path, output: Path, options: ReadOptions) -> Marked:
        if file.is_dir():
            raise UsageError(
                f"{file} is a folder. Mark one file at a time, or write a glossary: -o titles.csv"
            )
        result = mark_titles(
            InputFile.of_file(file, options.encoding, language=self.language),
            self.find,
            replace(options, language=self.language),
        )
        with atomic_write(output) as stream:
            stream.write(result.data)
        return result

    def list_titles(
        self,
        path: Path,
        output: Path,
        options: ReadOptions,
        on_error: Callable[[InputError], None],
        force: bool,
    ) -> int:
        """Write the glossary of a file or a folder, and return its number of rows."""
        found = [self.find(text) for text in _texts(path, replace(options, language=self.language), on_error)]
        if not found:
            raise InputError(f"{path}: no document could be read, so no glossary is written.")
        rows = glossary_rows(found, self.base_forms)
        write_glossary(output, rows, replace=force)
        return len(rows)


def is_glossary(path: Path) -> bool:
    return path.suffix.lower() in (*spreadsheets.SUFFIXES, ".xlsx")


def first_texts(path: Path, options: ReadOptions) -> Iterator[str]:
    """Enough of an input to tell its language. Faults, and a pipe, are left for the real reading."""
    if path.is_file() or path.is_dir():
        yield from islice(_texts(path, options, lambda error: None), _SAMPLE_TEXTS)


def _texts(path: Path, options: ReadOptions, on_error: Callable[[InputError], None]) -> Iterator[str]:
    for file in walk(path) if path.is_dir() else [path]:
        source = InputFile.of_file(file, options.encoding, language=options.language)
        try:
            if str(file) != STDIN and is_xliff(source):
                yield source_text(source)
            else:
                yield from (document.text for document in read_documents(file, options, on_error))
        except InputError as error:
            on_error(error)
