"""``tag --ray``: the workers read the inputs and write a folder of shards. The driver sees no document."""

import shutil
from collections.abc import Generator, Iterator
from contextlib import closing, contextmanager
from dataclasses import replace
from functools import partial
from itertools import chain
from pathlib import Path

from spanwright.batch.changes import InputChangedError, Stamp, has_changed, stamp_of
from spanwright.batch.cluster import Cluster, died_on
from spanwright.batch.journal import guard_work, locked, scratch_folder, warn
from spanwright.batch.keys import key_of
from spanwright.batch.ray_session import connected
from spanwright.batch.results import BatchResult, NothingDone, Observer, ProgressEvent
from spanwright.batch.shards import (
    RECEIPTS,
    Shard,
    ShardFolder,
    settle,
    split_into_shards,
    survey,
    unreadable,
)
from spanwright.batch.tagger import BatchTagger
from spanwright.batch.tagging import Encoding, Tagging, deliver
from spanwright.batch.work import absent
from spanwright.errors import InputError, UsageError
from spanwright.formats.catalog import FORMATS, by_suffix
from spanwright.formats.options import ReadOptions, Tally
from spanwright.formats.reader import find_files
from spanwright.formats.writer import Target
from spanwright.io.atomic import hidden_beside, not_writable
from spanwright.io.files import InputFile
from spanwright.io.paths import STDIN, Inputs, as_paths, suffix_of
from spanwright.io.pool import Work

_SHARE = "The inputs, the model and the output must be on storage that every node has at the same path."


def tag_on_ray(
    address: str,
    tagger: BatchTagger,
    inputs: Inputs,
    options: ReadOptions,
    target: Target,
    jobs: int | None,
    observe: Observer,
) -> None:
    """Tag the inputs on a cluster, into a folder of shards. If the output is a file, join them into it."""
    if target.path is None:
        raise UsageError("With --ray the workers write the output. Name a folder for it with -o.")
    options = replace(options, language=tagger.model.language)
    output, folder = target.path, _shard_folder(target.path, target.format)
    encoding = Encoding.of(target._replace(path=None) if folder.format else target)
    try:
        files = _files(inputs, options, observe)
        stamps = {file.name: stamp_of(file.path) for file in files}
        shards = split_into_shards(files, options)
        with connected(address, jobs) as session:
            folder.receipts.mkdir(parents=True, exist_ok=True)
            with locked(folder.receipts, output), scratch_folder(folder.receipts) as scratch:
                cluster = Cluster(session, scratch, _SHARE)
                surveys = {shard.number: found for shard, found in cluster(survey, shards, ordered=False)}
                missing = [*absent(inputs), *unreadable(shards, surveys)]
                guard_work(folder.receipts, missing, has_work=any(folder.receipts.glob("*.json")))
                shards = list(
                    settle(shards, surveys, key_of(tagger.key, tagger.choices, encoding, folder.format))
                )
                total, write = BatchResult(), partial(folder.write, Tagging(tagger, encoding), scratch)
                with (
                    _unchanged(stamps, shards, folder),
                    closing(_tag_shards(cluster, shards, folder, write)) as events,
                ):
                    for event in events:
                        observe(event)
                        total.add(event.result)
                _finish(folder, len(shards), total, target)
    except BrokenPipeError:
        raise
    except OSError as error:
        raise not_writable(output, error) from None


@contextmanager
def _unchanged(stamps: dict[str, Stamp], shards: list[Shard], folder: ShardFolder) -> Iterator[None]:
    """Discard the shards of inputs that change meanwhile: they may not hold what their receipts say."""
    try:
        yield
    finally:
        changed = {name for name, stamp in stamps.items() if has_changed(Path(name), stamp)}
        for shard in shards:
            if any(stretch.name in changed for stretch in shard.stretches):
                folder.discard(shard.number)
    if changed:
        raise InputChangedError(min(changed))


def _shard_folder(output: Path, format: str) -> ShardFolder:
    has_suffix = by_suffix(suffix_of(output))
    if FORMATS[format].writes_folder or output.is_file() or (has_suffix and not output.is_dir()):
        return ShardFolder(hidden_beside(output.resolve(), ".shards"), "", None)
    if output.exists() and not (
        output.is_dir() and ((output / RECEIPTS).is_dir() or not any(output.iterdir()))
    ):
        raise UsageError(f"{output} exists and holds no shards. Choose a new or empty folder.")
    suffix = FORMATS[format].suffixes or [FORMATS[format].written_suffix]
    return ShardFolder(output.resolve(), suffix[0], format)


def _files(inputs: Inputs, options: ReadOptions, observe: Observer) -> list[InputFile]:
    """List the files that exist, and name the others at once, so that a slip costs no earlier output."""

    def failed(error: Exception) -> None:
        observe(ProgressEvent(BatchResult(errors=[str(error)]), 0, is_reused=False))

    if any(str(path) == STDIN or path.is_fifo() for path in as_paths(inputs)):
        raise UsageError("With --ray the workers read the input, so it cannot be a pipe. Name files.")
    files = []
    for file in find_files(inputs, options, failed):
        if file.path:
            files.append(file)
        else:
            failed(InputError(f"{file.name}: no such file or folder, or it cannot be read. Check the path."))
    if not files:
        raise NothingDone
    return files


def _tag_shards(
    cluster: Cluster, shards: list[Shard], folder: ShardFolder, write: Work[BatchResult]
) -> Generator[ProgressEvent, None, None]:
    (folder.receipts / "finished").unlink(missing_ok=True)
    done, removed = folder.keep_only(shards)
    if removed:
        warn(f"The model, the options or the input have changed. Earlier shards removed: {removed:,}.")
    for number, result in sorted(done.items()):
        yield ProgressEvent(result, shards[number].size, is_reused=True)
    missing, abandoned = (shard for shard in shards if shard.number not in done), list[Shard]()
    written = cluster(write, missing, ordered=False, give_up=abandoned.append)
    with closing(written):
        yield from (ProgressEvent(result, shard.size, is_reused=False) for shard, result in written)
    if abandoned:
        raise died_on(*abandoned)


def _finish(folder: ShardFolder, count: int, total: BatchResult, target: Target) -> None:
    tally = Tally(total.adjusted)
    if folder.format:
        (folder.receipts / "finished").touch()
    elif total.documents or not total.errors:
        files = filter(Path.exists, map(folder.file_of, range(count)))
        deliver(chain.from_iterable(map(_whole_lines, files)), target, tally)
    if not folder.format:
        shutil.rmtree(folder.path, ignore_errors=True)
    tally.warn()


def _whole_lines(path: Path) -> Iterator[bytes]:
    with path.open("rb") as file:
        while block := file.read(1 << 20):
            yield block + file.readline()
