"""Where a desk may read and write, and that it is the only one there."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from spanwright.apps.redaction.publishing.ledger import state_path
from spanwright.apps.redaction.publishing.run import check_places
from spanwright.errors import UsageError
from spanwright.io.atomic import not_writable


@contextmanager
def reserved_database(
    chosen: Path | None, inputs: Sequence[Path], output: Path, settings: Sequence[Path]
) -> Iterator[Path]:
    """Check the paths, and give that of the database, which no other desk can open meanwhile."""
    database = chosen or state_path(output, ".sqlite")
    for path in inputs:
        if not (os.path.isdir(path) or os.path.isfile(path)):  # noqa: PTH112, PTH113 (Path raises if forbidden)
            raise UsageError(f"{path}: no such file or folder. Check the path.")
    check_places(inputs, output, False, settings, [database])
    lock = FileLock(f"{database}.lock", timeout=0)
    try:
        database.parent.mkdir(parents=True, exist_ok=True)
        lock.acquire()
    except Timeout:
        raise UsageError(f"Another desk is open for {output}. Use its address, or stop it first.") from None
    except OSError as error:
        raise not_writable(database, error) from None
    try:
        yield database
    finally:
        lock.release()
