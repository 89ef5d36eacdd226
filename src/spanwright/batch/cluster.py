"""``tag --ray``. Ray Data hands out the shards and retries them. The driver sees no document."""

import json
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import Any
from uuid import uuid4

import msgspec

from spanwright.batch.changes import InputChangedError, Stamp, has_changed, stamp_of
from spanwright.batch.journal import guard_work, locked, warn
from spanwright.batch.keys import key_of
from spanwright.batch.ray_session import LOCAL, connected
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
from spanwright.errors import InputError, SpanwrightError, UsageError, require_extra
from spanwright.formats.catalog import FORMATS, by_suffix
from spanwright.formats.options import ReadOptions, Tally
from spanwright.formats.reader import find_files
from spanwright.formats.writer import Target
from spanwright.io.atomic import hidden_beside, not_writable
from spanwright.io.files import InputFile
from spanwright.io.paths import STDIN, Inputs, as_paths
from spanwright.io.pool import cores

Row = dict[str, Any]


def tag_on_ray(
    address: str,
    tagger: BatchTagger,
    inputs: Inputs,
    options: ReadOptions,
    target: Target,
    workers: int | None,
    observe: Observer,
) -> None:
    """Tag the inputs on a cluster, into a folder of shards. If the output is a file, join them into it."""
    require_extra("ray", "--ray", "ray", "pandas")
    if target.path is None:
        raise UsageError("With --ray the workers write the output. Name a folder for it with -o.")
    if address == LOCAL:
        workers = workers or cores()
    options = replace(options, language=tagger.model.language)
    output, folder = target.path, _shard_folder(target.path, target.format)
    encoding = Encoding.of(target._replace(path=None) if folder.format else target)
    try:
        files = _files(inputs, options, observe)
        stamps = {file.name: stamp_of(file.path) for file in files}
        shards = split_into_shards(files, options)
        with connected(address, workers) as ray:
            folder.receipts.mkdir(parents=True, exist_ok=True)
            with locked(folder.receipts, output):
                surveys = dict(_mapped(ray, shards, _survey))
                missing = [*absent(inputs), *unreadable(shards, surveys)]
                guard_work(folder.receipts, missing, has_work=any(folder.receipts.glob("*.json")))
                shards = list(
                    settle(shards, surveys, key_of(tagger.key, tagger.choices, encoding, folder.format))
                )
                total = BatchResult()
                with _unchanged(stamps, shards, folder):
                    for event in _tag_shards(ray, shards, folder, Tagging(tagger, encoding), workers):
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
    has_suffix = by_suffix(Path(output.name.lower().removesuffix(".gz")).suffix)
    if FORMATS[format].writes_folder or output.is_file() or (has_suffix and not output.is_dir()):
        return ShardFolder(hidden_beside(output.resolve(), ".shards"), "", None, uuid4().hex)
    if output.exists() and not (
        output.is_dir() and ((output / RECEIPTS).is_dir() or not any(output.iterdir()))
    ):
        raise UsageError(f"{output} exists and holds no shards. Choose a new or empty folder.")
    suffix = FORMATS[format].suffixes or [FORMATS[format].written_suffix]
    return ShardFolder(output.resolve(), suffix[0], format, uuid4().hex)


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
    ray: Any, shards: list[Shard], folder: ShardFolder, work: Tagging, workers: int | None
) -> Iterator[ProgressEvent]:
    (folder.receipts / "finished").unlink(missing_ok=True)
    done, removed = folder.keep_only(shards)
    if removed:
        warn(f"The model, the options or the input have changed. Earlier shards removed: {removed:,}.")
    for number, result in sorted(done.items()):
        yield ProgressEvent(result, shards[number].size, is_reused=True)
    folder.clear_scratch()
    if not (missing := [shard for shard in shards if shard.number not in done]):
        return
    folder.scratch.mkdir()
    # Without a number, the pool starts on the cores that are free and grows with the cluster.
    most = min(workers or len(missing), len(missing))
    free = int(ray.available_resources().get("CPU", 0))
    pool = ray.data.ActorPoolStrategy(min_size=1, initial_size=min(workers or free or 1, most), max_size=most)
    abandoned = []
    for number, reply in _mapped(ray, missing, _Worker, compute=pool, fn_constructor_args=(folder, work)):
        if isinstance(reply, str):
            raise UsageError(reply)
        if reply is None:
            abandoned.append(shards[number].describe())
        else:
            yield ProgressEvent(BatchResult(**reply), shards[number].size, is_reused=False)
    if abandoned:
        raise SpanwrightError(
            f"Worker after worker died on {'; '.join(abandoned)}. The other shards are done. "
            "Give the workers more memory, and run the command again."
        )


def _finish(folder: ShardFolder, count: int, total: BatchResult, target: Target) -> None:
    tally = Tally(total.adjusted)
    folder.clear_scratch()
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


def _mapped(
    ray: Any, shards: list[Shard], function: Callable[..., Any], **options: Any
) -> Iterator[tuple[int, Any]]:
    """Run ``function`` on the cluster, and yield each shard's number and reply. Both travel as JSON."""
    rows = [{"shard": json.dumps(msgspec.to_builtins(shard))} for shard in shards]
    dataset = ray.data.from_items(rows, override_num_blocks=len(rows)).map(function, num_cpus=1, **options)
    try:
        for batch in dataset.iter_batches(batch_size=None, batch_format="pyarrow", prefetch_batches=0):
            yield from ((row["number"], json.loads(row["result"])) for row in batch.to_pylist())
    except ray.exceptions.RayError as error:
        raise SpanwrightError(
            f"Ray gave up: {str(error).strip().splitlines()[-1]} "
            "The finished shards are kept, and the same command goes on from them."
        ) from None


def _shard_in(row: Row) -> Shard:
    return msgspec.convert(json.loads(row["shard"]), Shard)


def _survey(row: Row) -> Row:
    shard = _shard_in(row)
    return {"number": shard.number, "result": json.dumps(survey(shard))}


class _Worker:
    """A Ray actor, which keeps its model from shard to shard."""

    def __init__(self, folder: ShardFolder, work: Tagging) -> None:
        self._folder, self._work = folder, work

    def __call__(self, row: Row) -> Row:
        shard = _shard_in(row)
        try:
            result = self._folder.write(shard, self._work)
            reply: object = result.notes() if result else None
        except UsageError as error:  # Raised here, it would reach the user inside a traceback.
            reply = str(error)
        return {"number": shard.number, "result": json.dumps(reply)}
