"""A model, a policy and the clerk's corrections, applied to one document at a time."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from copy import copy
from pathlib import Path
from typing import NamedTuple, get_args

import regex

from spanwright.apps.redaction.corrections import Correction, CorrectionIndex, read_corrections
from spanwright.apps.redaction.planning.candidates import Detector
from spanwright.apps.redaction.planning.plan import RedactionPlan
from spanwright.apps.redaction.planning.search import Mask, Search, Secret
from spanwright.apps.redaction.planning.texts import Text
from spanwright.apps.redaction.planning.views import between_breaks
from spanwright.apps.redaction.policy import Style, default_policy, load_policy, policy_path
from spanwright.errors import InputError, UsageError
from spanwright.formats.passages import Edit, apply_edits
from spanwright.model.recogniser import Model
from spanwright.settings import suggest
from spanwright.text.labels import spelled_as

# Matched at the end of a name: the stop of its last initial, where that does not end the sentence too.
_STOP_OF_INITIAL = regex.compile(r"(?<=(?:\A|[\s.])\p{Lu})\.(?=[,;:)'’]| [\p{Ll}(])")


class PassingFault(InputError):
    """A fault that may not recur, and so takes no earlier output back."""


class Redaction(NamedTuple):
    text: str | None  # None if the document is withheld.
    masks: tuple[Mask, ...]
    withheld: str | None = None


class Redactor:
    """Masks people and their identifiers in texts. It is safe to share between threads.

    Args:
        model: Finds the names.
        policy: The name of a shipped policy, or the path of a policy file. The default is
            ``"en-strict"`` for an English model, and ``"strict"`` for any other.
        style: ``"surname"``, ``"placeholder"`` or ``"initials"``, in place of the policy's.
        corrections: What to mask or keep whatever the model says, or the path of a table of it.
    """

    def __init__(
        self,
        model: Model,
        policy: str | Path | None = None,
        *,
        style: str | None = None,
        corrections: str | Path | Sequence[Correction] | None = None,
    ) -> None:
        self.model = model
        policy = default_policy(model.language) if policy is None else policy
        written = load_policy(policy)
        labels = {spelled_as(name, model.labels): label for name, label in written.labels.items()}
        self.policy = written.model_copy(update={"labels": labels})
        self.files = [policy_path(policy)]  # What it was read from, which no output may replace.
        if missing := [label for label in self.policy.labels if label not in model.labels]:
            raise UsageError(
                f"The policy {policy} masks {missing[0]}, "
                f"but the model's labels are {', '.join(model.labels)}. "
                f'Write a policy file with the lines extends = "{default_policy(model.language)}" '
                f"and [labels.{model.labels[0]}], "
                "one such line for each label to mask, and pass it as --policy."
            )
        if style is not None:
            if style not in get_args(Style):
                raise UsageError(f"Unknown style {style!r}; {suggest(style, list(get_args(Style)))}")
            self.policy = self.policy.model_copy(update={"style": style})
        if isinstance(corrections, str | Path):
            self.files.append(Path(corrections))
            corrections = read_corrections(corrections, model.language)
        self.corrections = list(corrections or ())
        self.correction_index = CorrectionIndex(self.corrections)
        self.working_folder: str | None = None  # Where the inputs were named, if on another machine.
        self._detector = Detector(model, self.policy)
        self._case_file: Mapping[str, Secret] = {}

    def corrected(self, corrections: Sequence[Correction]) -> "Redactor":
        """Make a redactor with the same model and policy, and with other corrections.

        Args:
            corrections: They take the place of this one's.
        """
        other = copy(self)
        other.corrections, other.correction_index = list(corrections), CorrectionIndex(corrections)
        return other

    def in_case(self, case_file: Mapping[str, Secret]) -> "Redactor":
        """Make a redactor for the documents of one case.

        Args:
            case_file: What goes from all of them, with its masks, as ``CaseFiles.join`` gives it.
        """
        other = copy(self)
        other._case_file = case_file
        return other

    def redact(self, text: str, document: str = "") -> Redaction:
        """Redact one text. ``document`` is the name under which corrections know it."""
        where, index = document or "The text", self.correction_index
        with timeouts_fail(where):
            passage = Text(text)
            plan = self.plan([passage], [document])
            if plan.withheld:
                return Redaction(None, (), plan.withheld)
            self.refuse_unreadable([text], where)
            index.refuse_unmet(index.naming([document]), index.found_in([passage.closed]), where)
            masks = plan.masks(passage)
            redacted = apply_edits(text, edits_for(text, masks))
            refuse_leaks(plan.search, redacted, "text", where)
        return Redaction(redacted, tuple(masks))

    def plan(
        self, texts: Sequence[Text], names: Collection[str], known: Mapping[str, Secret] | None = None
    ) -> RedactionPlan:
        corrections = self.correction_index.holding(names)
        return RedactionPlan(self._current_detector(), texts, corrections, known, self._case_file)

    def read_ahead(self, texts: Iterable[Text]) -> None:
        """Find the candidates in the texts of many documents at once, which is faster than one by one."""
        # A fault recurs when its own document is planned, and fails that one alone.
        with suppress(InputError, TimeoutError, MemoryError):
            self._current_detector().read(texts)

    def _current_detector(self) -> Detector:
        if self._detector.model is not self.model or self._detector.policy is not self.policy:
            self._detector = Detector(self.model, self.policy)
        return self._detector

    def refuse_unreadable(self, texts: Iterable[str], where: str) -> None:
        """Fail a text that is unlike all that the model was trained on, where it would find no names."""
        try:
            self.model.check_readable("\n".join(texts))
        except InputError as error:
            raise InputError(f"{where}: not written, since {error}") from None


def edits_for(text: str, masks: Sequence[Mask]) -> list[Edit]:
    """List the edits that put masks in a text and leave its lines as they are."""
    edits = []
    for mask in masks:
        new = mask.replacement
        # 张某1 before 5000元 must not read as 15000元.
        if new[-1:].isdigit() and text[mask.end : mask.end + 1].isdigit():
            new += " "
        # M.E. at the end of a sentence has one stop.
        takes_stop = new.endswith(".") or (new.endswith("]") and _STOP_OF_INITIAL.match(text, mask.end))
        last = mask.end + bool(takes_stop and text.startswith(".", mask.end))
        for start, end in between_breaks(text, mask.start, last):
            edits.append((start, end, new))
            new = ""
    return edits


def refuse_leaks(search: Search, output: str, kind: str, where: str) -> None:
    if leaks := search.leaks(output):
        raise InputError(
            f"{where}: not written, since {leaks[0]!r} could still be read in its {kind}. "
            "Edit that place in a copy of the document, or add a correction."
        )


@contextmanager
def timeouts_fail(where: str) -> Iterator[None]:
    """Fail the document when time or memory runs out. Skipping a pattern would leak what it finds."""
    try:
        yield
    except TimeoutError:
        raise PassingFault(
            f"{where}: not written, since a pattern of the policy timed out. Bound or unnest its repeats."
        ) from None
    except MemoryError:
        raise PassingFault(
            f"{where}: not written, since memory ran out. Try again with fewer --jobs."
        ) from None
