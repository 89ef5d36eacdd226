"""Noticing that an input was written to while it was read, which would lose or double records."""

from pathlib import Path

from spanwright.errors import SpanwrightError

Stamp = tuple[int, int, int, int] | None


class InputChangedError(SpanwrightError):
    """An input changed while it was read. The run ends, since its records cannot be taken back."""

    def __init__(self, name: str) -> None:
        super().__init__(
            f"{name} was changed while it was being read, so records could be lost or doubled, and the run "
            "was stopped. Run the command again when nothing is writing to that file."
        )


def stamp_of(path: Path | None) -> Stamp:
    """Return the values that any write to a file changes, or None for a pipe or a missing file."""
    try:
        status = path.stat() if path else None
    except OSError:
        return None
    return (status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns) if status else None


def has_changed(path: Path | None, before: Stamp) -> bool:
    """Whether the file was written to. One that has gone was either read whole or is named as missing."""
    return stamp_of(path) not in (before, None)
