"""A draft as one text with marks, which is how the page shows it and points into it."""

from bisect import bisect_right
from collections.abc import Collection
from typing import Any

from spanwright.apps.redaction import Mask
from spanwright.apps.redaction.doubts import describe
from spanwright.apps.redaction.files.results import Shown
from spanwright.apps.redaction.planning.finder import key_of
from spanwright.apps.redaction.planning.plan import KEPT
from spanwright.apps.redaction.redactor import edits_for
from spanwright.apps.redaction.wording import in_chinese
from spanwright.errors import InputError
from spanwright.formats.passages import apply_edits
from spanwright.web.desk.drafts import Draft

Words = tuple[str, str]  # In English and in Chinese.


def both(english: str) -> Words:
    return english, in_chinese(english)


class MarkedText:
    """Lays a draft's passages end to end, each on new lines. Offsets are into that original text."""

    def __init__(self, draft: Draft) -> None:
        self._draft = draft
        self.passages: list[Shown] = []
        self._headings: list[Words | None] = []
        self._starts = [0]
        for review in draft.result.reviews:
            row = review.document.removeprefix(draft.result.name).lstrip(", ")
            for shown in review.passages:
                english, chinese = (
                    " · ".join(filter(None, each)) for each in zip(both(row), both(shown.kind), strict=True)
                )
                self._headings.append((english, chinese) if row or shown.kind != "text" else None)
                self.passages.append(shown)
                self._starts.append(self._starts[-1] + len(shown.text) + 1)
        self.text = "\n".join(shown.text for shown in self.passages)

    def locate(self, start: int, end: int) -> tuple[Shown, int, int]:
        """Give the passage that a range lies in, and the range within that."""
        index = bisect_right(self._starts, start) - 1
        if not (start < end <= len(self.text) and end < self._starts[index + 1]):
            raise InputError("Select text within one part of the document.")
        return self.passages[index], start - self._starts[index], end - self._starts[index]

    def marks(self) -> list[dict[str, Any]]:
        """List the headings of passages, the masks, the doubts and the names that stay, in order."""
        marks: list[dict[str, Any]] = []
        for shown, heading, offset in zip(self.passages, self._headings, self._starts, strict=False):
            if heading:
                marks.append({"start": offset, "end": offset, "type": "heading", "about": heading})
            for mask in shown.marks():
                mark: dict[str, Any] = {"start": offset + mask.start, "end": offset + mask.end}
                if mask.replacement != mask.text:
                    mark |= {"type": "mask", "about": both(mask.kind), "shown": _published(shown.text, mask)}
                elif mask.kind == KEPT:
                    mark |= {"type": "kept", "about": both("name that stays")}
                else:
                    mark |= {"type": "doubt", "about": both(describe(mask)), "score": mask.score}
                marks.append(mark | {"key": key_of(mask.text)})
        return marks

    def people(self, labels: Collection[str]) -> list[dict[str, Any]]:
        """List the people in order of appearance: those who are masked, and those who stay."""
        restored = {key_of(each.text) for each in self._draft.basis.corrections if each.action == "keep"}
        people: dict[object, dict[str, Any]] = {}
        for row, review in enumerate(self._draft.result.reviews):  # Each row has its own numbers.
            for mask in (mask for shown in review.passages for mask in shown.marks()):
                key = key_of(mask.text)
                if mask.kind in (*labels, KEPT) and len(key) > 1 and key not in restored:
                    new = None if mask.kind == KEPT else mask.replacement
                    role = mask.role and both(mask.role)
                    person = people.setdefault((row, new or key), {"mask": new, "role": role, "names": {}})
                    person["names"].setdefault(key, mask.text)
        return [person | {"names": list(person["names"].items())} for person in people.values()]


def _published(text: str, mask: Mask) -> str:
    """Give what the output has in a mask's place, with the line breaks that stay in it."""
    edits = [(start - mask.start, end - mask.start, new) for start, end, new in edits_for(text, [mask])]
    return apply_edits(mask.text, edits)
