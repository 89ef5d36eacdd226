"""The desk's input files, which may come, go and change while it runs."""

import hashlib
import os
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from spanwright.batch.changes import stamp_of
from spanwright.errors import InputError
from spanwright.formats import ReadOptions
from spanwright.formats.reader import find_files, unpack
from spanwright.io.files import InputFile, in_memory
from spanwright.io.paths import digest_of


class InputSnapshot(NamedTuple):
    """An input as it was when it was last looked at: a file, or a member of a zip."""

    name: str
    id: str
    place: str  # Its real path, by which the desk knows it again.
    file: tuple[str, str]  # The name and the id of the file on disk, which may be the zip.
    stamp: object
    hash: str = ""  # Empty if it cannot be read.
    error: str = ""
    content: bytes | None = None  # Of a zip's member.

    @property
    def has_changed(self) -> bool:
        return stamp_of(Path(self.file[0])) != self.stamp

    def open(self, options: ReadOptions) -> InputFile:
        if self.content is None:
            return InputFile.of_file(self.name, options.encoding, self.id, options.language)
        return InputFile(
            self.name, self.id, in_memory(self.content), options.encoding, language=options.language
        )


class Inputs:
    """Lists the inputs, and reads only the files that are new or have changed.

    ``settings`` are files that are no documents, though they may lie among them.
    """

    def __init__(self, paths: Sequence[Path], options: ReadOptions, settings: Sequence[Path]) -> None:
        self._paths, self._options = paths, options
        self._settings = {os.path.realpath(path) for path in settings}
        self._known: dict[tuple[str, str], list[InputSnapshot]] = {}

    def scan(self) -> dict[str, InputSnapshot]:
        """Give each input by its place."""
        # An empty folder is no fault here.
        files = find_files(self._paths, self._options, lambda error: None)
        sources: dict[str, InputSnapshot] = {}
        for file in files:
            for source in self._sources_in((file.name, file.id)):
                if source.place not in self._settings:
                    sources.setdefault(source.place, source)
        return sources

    def again(self, source: InputSnapshot) -> InputSnapshot | None:
        """Give an input as it is now, or None if it is gone."""
        return next((each for each in self._sources_in(source.file) if each.place == source.place), None)

    def _sources_in(self, file: tuple[str, str]) -> list[InputSnapshot]:
        known = self._known.get(file)
        # What could not be read is tried again.
        if not known or known[0].has_changed or not known[0].hash:
            known = self._known[file] = list(self._read(file)) if os.path.lexists(file[0]) else []
        return known

    def _read(self, file: tuple[str, str]) -> Iterator[InputSnapshot]:
        name, id = file
        whole = InputSnapshot(name, id, os.path.realpath(name), file, stamp_of(Path(name)))
        errors: list[InputError] = []
        for each in unpack(whole.open(self._options), errors.append):
            source = whole._replace(
                name=each.name, id=each.id, place=whole.place + each.name.removeprefix(name)
            )
            try:
                if each.path:
                    yield source._replace(hash=digest_of(each.path))
                else:
                    content = each.read_bytes()
                    yield source._replace(hash=hashlib.sha256(content).hexdigest(), content=content)
            except (InputError, OSError) as error:
                yield source._replace(error=str(error))
        if errors:
            yield whole._replace(error=str(errors[0]))
