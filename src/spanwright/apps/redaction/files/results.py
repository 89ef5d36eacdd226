"""What comes of redacting a file."""

import hashlib
from collections import Counter
from dataclasses import dataclass, field
from typing import NamedTuple

from spanwright.apps.redaction.files.hashing import merged
from spanwright.apps.redaction.planning.search import Mask, Secret
from spanwright.text.overlaps import keep_first


class Shown(NamedTuple):
    """A passage as the report and the desk show it."""

    kind: str
    text: str
    masks: list[Mask]
    left: list[Mask]  # The names that stay.
    doubts: list[Mask]

    def marks(self) -> list[Mask]:
        """List in order the masks and, where none is, the doubts and the names that stay."""
        left = sorted((mask for mask in self.left if mask.text), key=lambda mask: mask.start - mask.end)
        others = keep_first([*self.doubts, *left], (mask[:2] for mask in self.masks))
        return sorted([*self.masks, *others], key=lambda mask: mask.start)


class Review(NamedTuple):
    document: str  # Its name in a corrections file.
    passages: list[Shown]
    is_frame: bool = False
    cautions: tuple[str, ...] = ()

    def doubts(self) -> list[Mask]:
        """List the doubts that no other row has settled."""
        return [
            doubt
            for shown in self.passages
            for doubt in keep_first(shown.doubts, (mask[:2] for mask in shown.masks))
        ]


@dataclass
class FileResult:
    """What came of a file, or of a portion of its rows. It holds real names.

    What is staged is ready to publish, under a name cleaned from ``path``.
    """

    name: str
    id: str = ""  # Its path below the folder or zip that was given.
    case_numbers: set[str] = field(default_factory=set)  # The first of each document that has one.
    fingerprint: str = ""  # Of its name and all its text.
    sketch: list[int] = field(default_factory=list)  # Of its text.
    people: set[int] = field(default_factory=set)  # The buckets of its names and identifiers.
    staged: list[str] = field(default_factory=list)  # The path of a file for each portion.
    rows: str = ""  # The path of a portion's notes on its rows, until they have shared their secrets.
    format: str = ""  # Of the input.
    has_header: bool = False  # Then each portion begins with it.
    is_broken: bool = False  # By a fault that is no single row's, so nothing of the file is published.
    is_refused: bool = False  # Some of it was read, and found unfit to publish.
    has_passing_fault: bool = False  # One that lies with the machine, and says nothing of the input.
    read_by_ocr: bool = False  # Then a misread name may have stayed.
    path: str = ""
    own_name: str = ""  # The last part of the path, with the masks of the file's first document.
    guessed: dict[str, str] = field(
        default_factory=dict
    )  # Names that only its folders hold, and their masks.
    headings: dict[str, str] = field(default_factory=dict)  # Of columns, and what they are to become.
    documents: int = 0
    characters: int = 0
    masks: int = 0
    removed: dict[str, int] = field(default_factory=dict)
    withheld: list[tuple[str, str]] = field(default_factory=list)
    errors: list[str] = field(default_factory=list)
    secrets: dict[str, Secret] = field(default_factory=dict)
    # Corrections, by their places in the list.
    named_by: set[int] = field(default_factory=set)  # Those that name the file, or a row of it.
    met: set[int] = field(default_factory=set)  # Those that hold for it, and whose text it has.
    passed_by: set[int] = field(default_factory=set)  # Those for other documents, whose text stays in it.
    reviews: list[Review] = field(default_factory=list)

    def extend(self, portion: "FileResult") -> None:
        """Take in the next portion of the same file, without its secrets and reviews."""
        joined = self.fingerprint + portion.fingerprint
        self.fingerprint = hashlib.sha256(joined.encode()).hexdigest() if self.fingerprint else joined
        self.id, self.format = self.id or portion.id, self.format or portion.format
        self.path, self.own_name = self.path or portion.path, self.own_name or portion.own_name
        self.sketch = merged(self.sketch, portion.sketch)
        self.people |= portion.people
        self.case_numbers |= portion.case_numbers
        self.named_by |= portion.named_by
        self.met |= portion.met
        self.passed_by |= portion.passed_by
        self.staged += portion.staged
        self.has_header |= portion.has_header
        self.is_broken |= portion.is_broken
        self.read_by_ocr |= portion.read_by_ocr
        self.is_refused |= portion.is_refused
        self.has_passing_fault |= portion.has_passing_fault
        self.documents += portion.documents
        self.characters += portion.characters
        self.masks += portion.masks
        self.removed = Counter(self.removed) + Counter(portion.removed)
        self.withheld += portion.withheld
        self.errors += portion.errors
        if self.is_broken:
            self.forget_output()

    def fail(self, message: str) -> None:
        """Publish nothing of the file. The message names it, as every error of an input does."""
        self.errors.append(message)
        self.is_broken = True
        self.forget_output()

    def forget_output(self) -> None:
        self.staged, self.reviews, self.removed = [], [], {}
        self.documents = self.characters = self.masks = 0
