"""Zip files: a folder of documents, or the package of a .docx or .xlsx."""

import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import PurePosixPath
from typing import IO

from spanwright.errors import InputError
from spanwright.io.encodings import detect_encoding
from spanwright.io.files import InputFile
from spanwright.io.limits import MAX_ARCHIVE_BYTES, too_large
from spanwright.io.paths import is_clutter

_ENCRYPTED, _UTF8_NAME = 0x1, 0x800
_OFFICE_MARKS = {"[Content_Types].xml", "mimetype"}


@contextmanager
def open_zip(source: InputFile, kind: str, limit: int = MAX_ARCHIVE_BYTES) -> Iterator[zipfile.ZipFile]:
    with source.open_seekable() as stream:
        try:
            with zipfile.ZipFile(stream) as archive:
                # Reading stops at the size that a member declares, so the sum can be trusted.
                if sum(member.file_size for member in archive.infolist()) > limit:
                    raise too_large(source.name, limit, "bytes unpacked")
                if any(member.flag_bits & _ENCRYPTED for member in archive.infolist()):
                    raise InputError(
                        f"{source.name}: the zip is encrypted. Unpack it with its password first."
                    )
                yield archive
        except (zipfile.BadZipFile, NotImplementedError, ValueError) as error:
            raise source.damaged(kind, error) from None


def _entry_names(source: InputFile) -> list[str] | None:
    if not source.head.startswith((b"PK\x03\x04", b"PK\x05\x06")):
        if source.suffix == ".zip":
            raise source.damaged("zip", "it does not start as one")
        return None
    with open_zip(source, source.suffix or "zip") as archive:
        return archive.namelist()


def is_archive(source: InputFile) -> bool:
    """Whether it is a zip of files, and not an office document."""
    names = _entry_names(source)
    return names is not None and _OFFICE_MARKS.isdisjoint(names)


def office_parts(source: InputFile, folder: str = "") -> list[str]:
    """The parts of an office document that lie in this folder. Any other file has none."""
    names = _entry_names(source) or []
    return [] if _OFFICE_MARKS.isdisjoint(names) else [name for name in names if name.startswith(folder)]


def members(source: InputFile) -> Iterator[InputFile]:
    """The files in a zip, sorted. Each can be opened until the last has been given."""
    with open_zip(source, "zip") as archive:
        # Windows writes names in its own code page, and does not say which.
        unmarked = [entry for entry in archive.infolist() if not entry.flag_bits & _UTF8_NAME]
        encoding = detect_encoding(
            b"\n".join(entry.filename.encode("cp437") for entry in unmarked), source.language
        )
        found: dict[str, zipfile.ZipInfo] = {}
        for entry in archive.infolist():
            name = entry.filename
            if not entry.flag_bits & _UTF8_NAME:
                name = name.encode("cp437").decode(encoding or "cp437", "replace")
            # An id may become the path of an output, so it never leads upward.
            parts = [part for part in name.replace("\\", "/").split("/") if part not in ("", ".", "..")]
            if parts and not name.endswith(("/", "\\")) and not any(map(is_clutter, parts)):
                path = PurePosixPath(*parts)
                while str(path) in found:
                    path = path.with_stem(path.stem + "_")
                found[str(path)] = entry

        def member(path: str) -> InputFile:
            def opener() -> IO[bytes]:
                return archive.open(found[path])

            def sibling(suffix: str) -> InputFile | None:
                other = str(PurePosixPath(path).with_suffix(suffix))
                return member(other) if other in found else None

            return InputFile(
                f"{source.name}/{path}",
                f"{source.id}/{path}",
                opener,
                source.stated_encoding,
                sibling,
                source.language,
            )

        yield from map(member, sorted(found))
