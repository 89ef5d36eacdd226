"""Shards: stretches of the input files that a worker on any machine reads, tags and writes by itself."""

import hashlib
import json
import tempfile
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain, pairwise
from pathlib import Path
from typing import NamedTuple

from spanwright.batch.keys import key_of
from spanwright.batch.results import BatchResult
from spanwright.batch.tagging import Tagging, deliver
from spanwright.batch.work import Failure, WorkItem, pack, parts_to_read, unpacked
from spanwright.errors import InputError
from spanwright.formats.chunks import FileChunk, blocks_of, count_lines, lines_of
from spanwright.formats.detection import format_of
from spanwright.formats.options import ReadOptions, Tally
from spanwright.formats.reader import has_lines
from spanwright.formats.writer import Target
from spanwright.io.atomic import move_into_place, not_writable
from spanwright.io.files import InputFile
from spanwright.io.paths import digest_of

RECEIPTS = ".spanwright"
# Enough shards to keep a cluster's workers level, each short enough to be redone without regret.
_WANTED_SHARDS, _LEAST_BYTES, _MOST_BYTES = 128, 1 << 18, 1 << 26


class Stretch(NamedTuple):
    """A file, or the lines between two of its bytes."""

    path: str
    name: str
    id: str
    options: ReadOptions
    start: int
    end: int
    is_cut: bool = False
    lines_before: int = 0

    def file(self) -> InputFile:
        file = InputFile.of_file(self.path, self.options.encoding, self.id, self.options.language)
        file.name = self.name
        return file

    def chunks(self) -> Iterator[FileChunk]:
        first = FileChunk(self.name, self.id, self.options, b"", lines_before=self.lines_before)
        return lines_of(blocks_of(self.file(), self.start, self.end), first)

    def parts(self, tally: Tally) -> Iterator[WorkItem]:
        try:
            yield from (
                self.chunks() if self.is_cut else parts_to_read(unpacked(self.file()), self.options, tally)
            )
        except InputError as error:
            yield Failure.of(error)


class Shard(NamedTuple):
    number: int
    stretches: list[Stretch]
    key: str = ""  # Changes with the model, the options and any byte of its input.

    @property
    def parts(self) -> "Shard":
        """A worker is sent all of it."""
        return self

    @property
    def size(self) -> int:
        return sum(stretch.end - stretch.start for stretch in self.stretches)

    def describe(self) -> str:
        first, more = self.stretches[0], len(self.stretches) - 1
        place = f"{first.name} after line {first.lines_before}" if first.lines_before else first.name
        return place + (f" or the {more:,} file(s) after it" if more else "")


def split_into_shards(files: list[InputFile], options: ReadOptions) -> list[Shard]:
    """Group and cut the files into shards. Only the files decide, so any cluster can resume the run."""
    sizes = [file.path.stat().st_size if file.path else 0 for file in files]
    wanted = min(max(1 << (sum(sizes) // _WANTED_SHARDS).bit_length(), _LEAST_BYTES), _MOST_BYTES)
    shards: list[Shard] = []
    filled = wanted
    for file, size in zip(files, sizes, strict=True):
        for stretch in _stretches(file, size, options, wanted):
            if filled >= wanted:
                shards.append(Shard(len(shards), []))
                filled = 0
            shards[-1].stretches.append(stretch)
            filled += stretch.end - stretch.start
    return shards


def _stretches(file: InputFile, size: int, options: ReadOptions, wanted: int) -> list[Stretch]:
    whole = Stretch(str(Path(file.name).absolute()), file.name, file.id, options, 0, size)
    try:
        if size <= wanted or not has_lines(file, format := format_of(file, options)):
            return [whole]
        with Path(whole.path).open("rb") as stream:
            if stream.read(len(file.head)) != file.head:  # Gzip can only be read from its start.
                return [whole]
            cuts = [0]
            while cuts[-1] < size:
                cuts.append(min(stream.seek(cuts[-1] + wanted) + len(stream.readline()), size))
    except InputError:  # A zip, or a file whose fault the worker will name.
        return [whole]
    settled = replace(options, format=format, encoding=file.encoding)
    return [whole._replace(options=settled, start=a, end=b, is_cut=True) for a, b in pairwise(cuts)]


def survey(shard: Shard) -> list[tuple[str, int]]:
    """Hash each stretch of a shard and count its lines. An unreadable one gets an empty digest."""
    found = []
    for stretch in shard.stretches:
        digest, lines = hashlib.sha256(), 0
        try:
            if not stretch.is_cut:
                digest.update(digest_of(Path(stretch.path)).encode())
            for chunk in stretch.chunks() if stretch.is_cut else ():
                assert isinstance(chunk.content, bytes)
                digest.update(chunk.content)
                lines += count_lines(chunk.content)
        except (InputError, OSError):  # It is named when the shard is tagged.
            found.append(("", lines))
        else:
            found.append((digest.hexdigest(), lines))
    return found


def unreadable(shards: list[Shard], surveys: dict[int, list[tuple[str, int]]]) -> list[str]:
    pairs = (pair for shard in shards for pair in zip(shard.stretches, surveys[shard.number], strict=True))
    return [stretch.name for stretch, (digest, _) in pairs if not digest]


def settle(shards: list[Shard], surveys: dict[int, list[tuple[str, int]]], settings: str) -> Iterator[Shard]:
    """Give the surveyed shards their keys, and the line numbers that ids and messages need."""
    lines_before = 0
    for shard in shards:
        stretches, seen = [], []
        for stretch, (digest, lines) in zip(shard.stretches, surveys[shard.number], strict=True):
            lines_before = lines_before if stretch.start else 0
            stretches.append(stretch._replace(lines_before=lines_before))
            seen.append([stretch.name, stretch.id, stretch.options, lines_before, digest])
            lines_before += lines
        yield Shard(shard.number, stretches, key_of(settings, seen))


class ShardFolder(NamedTuple):
    """Shards, and in a hidden folder a receipt for each: its key, its name and size, and what was found."""

    path: Path
    suffix: str
    format: str | None  # None for shards that stay as the workers encode them, to be joined later.

    @property
    def receipts(self) -> Path:
        return self.path / RECEIPTS

    def file_of(self, number: int) -> Path:
        return self.path / f"part-{number:05}{self.suffix}"

    def keep_only(self, shards: list[Shard]) -> tuple[dict[int, BatchResult], int]:
        """Remove the stored shards that are stale or torn. Return the others' results and the stale count."""
        done, removed = {}, 0
        wanted = {f"{shard.number}.json": shard for shard in shards}
        for path in list(self.receipts.glob("*.json")):
            receipt, shard = json.loads(path.read_bytes()), wanted.get(path.name)
            file = self.path / Path(receipt["file"]).name
            size = file.stat().st_size if file.exists() else None
            # A node may have lacked a mount, so what it could not read is tried again.
            is_whole = size == receipt["size"] and not receipt["notes"].get("storage_faults")
            if shard and shard.key == receipt["key"] and is_whole:
                done[shard.number] = BatchResult(**receipt["notes"])
            else:
                removed += not (shard and shard.key == receipt["key"])
                file.unlink(missing_ok=True)
                path.unlink()
        return done, removed

    def discard(self, number: int) -> None:
        self.file_of(number).unlink(missing_ok=True)
        (self.receipts / f"{number}.json").unlink(missing_ok=True)

    def write(self, work: Tagging, scratch: Path, shard: Shard) -> BatchResult:
        """Tag a shard into ``scratch``, and move it into place. Doing it twice is safe."""
        total, tally, file = BatchResult(), Tally(), self.file_of(shard.number)

        def chunks() -> Iterator[bytes]:
            for batch in pack(chain.from_iterable(each.parts(tally) for each in shard.stretches)):
                total.add(result := work(batch.parts))
                yield result.data

        try:
            with tempfile.TemporaryDirectory(dir=scratch) as own:
                aside = Path(own, "shard")
                deliver(chunks(), Target(aside, self.format or "jsonl"), tally)
                total.add(BatchResult(adjusted=tally))
                size = aside.stat().st_size if total.documents else None
                receipt = {"key": shard.key, "file": file.name, "size": size, "notes": total.notes()}
                Path(own, "receipt").write_text(json.dumps(receipt))
                # The receipt comes first, so that there is never a shard which a later run does not know.
                move_into_place(Path(own, "receipt"), self.receipts / f"{shard.number}.json")
                if total.documents:
                    move_into_place(aside, file)
        except OSError as error:
            raise not_writable(file, error) from None
        return total
