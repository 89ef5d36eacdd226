"""What the clerk does on the page, as the corrections that ``redact`` understands too."""

from typing import Annotated, Literal

from pydantic import BaseModel, Field

from spanwright.apps.redaction import Correction
from spanwright.apps.redaction.corrections import fault_of
from spanwright.apps.redaction.planning.finder import Finder, key_of
from spanwright.apps.redaction.planning.places import name_place
from spanwright.apps.redaction.planning.views import normalize_spacing
from spanwright.errors import InputError
from spanwright.web.desk.drafts import Draft
from spanwright.web.desk.marked_text import MarkedText
from spanwright.web.pages import Count, Line

ShortLine = Annotated[Line, Field(max_length=500)]


class Edit(BaseModel):
    """An action on a range of the marked text, or on a text that is named."""

    action: Literal["mask", "keep", "keep here", "merge", "split", "role", "publish"]
    start: Count = 0
    end: Count = 0
    text: ShortLine | None = None
    value: ShortLine | None = None  # The replacement, the other name or the role.

    def corrections(self, draft: Draft) -> list[Correction]:
        if self.action == "publish":
            return [Correction("publish")]
        if self.text is None:
            corrections = self._for_range(MarkedText(draft))
        else:
            corrections = [Correction(self.action, self.text, "", self.value or "")]
        for each in corrections:
            if fault := fault_of(each):
                raise InputError(fault)
            if each.action.startswith("mask") and each.replacement:
                # The last search takes a replacement on trust.
                secrets = Finder([each.words, *(secret.value for secret in draft.result.secrets.values())])
                if secrets.find(normalize_spacing(each.replacement).text, any_case=True):
                    raise InputError("A replacement must not hold a real name or number.")
        return corrections

    def _for_range(self, marked: MarkedText) -> list[Correction]:
        shown, start, end = marked.locate(self.start, self.end)
        words, texts = shown.text[start:end], list({each.text for each in marked.passages})
        is_searchable = len(key_of(words)) > 1  # One character is a part of too many words.
        if self.action == "keep here" or (self.action == "mask" and not is_searchable):
            action = "mask here" if self.action == "mask" else self.action
            return [Correction(action, name_place(shown.text, start, end, texts), "", self.value or "")]
        if self.action == "keep" and not is_searchable:
            masks = [
                (each.text, mask) for each in marked.passages for mask in each.masks if mask.text == words
            ]
            return [Correction("keep here", name_place(text, *mask[:2], texts)) for text, mask in masks]
        return [Correction(self.action, words, "", self.value or "")]
