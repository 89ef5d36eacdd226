"""What every reader and writer is handed."""

import codecs
import warnings
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from spanwright.errors import InputError, SpanwrightWarning, UsageError
from spanwright.text.document import Document

# A reader yields the error of a bad record, so that it can go on, and raises the error of a bad file.
Results = Iterator[Document | InputError]
FIELD_ROLES = ("spans", "start", "end", "label", "mention", "tokens", "tags")


@dataclass(frozen=True)
class ReadOptions:
    """What the user says about the inputs. Whatever is left out is recognised from the files.

    Attributes:
        format: A format's name, such as `"conll"`.
        encoding: An encoding's name, such as `"gb18030"`.
        text_fields: The fields or columns that hold the text. Several are joined with line breaks.
        id_field: The one that holds the id.
        needs_text: If false, a record may have only other fields.
        language: A code such as `"zh"`. Only that language's encodings are then detected.
        field_names: Pairs such as `("start", "from")`, for labels under unusual names. The first of each
            is `spans`, `start`, `end`, `label`, `mention`, `tokens` or `tags`.
        tag_names: The tags that the numbers 0, 1, 2 and so on stand for.
        labelled: True to read gold: inline tags in a .txt file are then labels, and examples that may
            never have been annotated are left out. False if only the texts are wanted.
        to_text: Whether a PDF or a picture that is edited comes out as plain text, and not as a PDF.
    """

    format: str | None = None
    encoding: str | None = None
    text_fields: tuple[str, ...] = ()
    id_field: str | None = None
    needs_text: bool = True
    language: str | None = None
    field_names: tuple[tuple[str, str], ...] = ()
    tag_names: tuple[str, ...] = ()
    labelled: bool | None = None
    to_text: bool = False

    def __post_init__(self) -> None:
        if isinstance(self.text_fields, str):  # Or each of its letters would be taken for a field.
            object.__setattr__(self, "text_fields", (self.text_fields,))
        for role in dict(self.field_names).keys() - FIELD_ROLES:
            raise UsageError(f"Cannot name a field for {role!r}. Choose from: {', '.join(FIELD_ROLES)}.")
        if self.encoding is not None:
            try:
                codecs.lookup(self.encoding)
                "a".encode(self.encoding)
            except LookupError:
                raise UsageError(
                    f"Unknown encoding {self.encoding!r}. Try utf-8, gb18030, utf-16, cp1250 or iso-8859-2."
                ) from None


class Tally(Counter[str]):
    """Counts what was adjusted or left out, for one warning at the end."""

    def warn(self) -> None:
        if counts := [f"{what}: {count:,}" for what, count in self.items() if count]:
            warnings.warn("; ".join(counts) + ".", SpanwrightWarning, stacklevel=2)


def excerpt(value: object) -> str:
    """Quote a value for a message, cut to 60 characters."""
    shown = repr(value)
    return shown if len(shown) <= 60 else shown[:57] + "..."


def encodable(value: Any) -> Any:
    """Replace half of a surrogate pair, which JSON can bring and UTF-8 cannot hold, with "?"."""
    return value.encode("utf-8", "replace").decode() if isinstance(value, str) else value
