"""A document in the queue, and the state that follows from what was done to it."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from spanwright.apps.redaction import Correction
from spanwright.apps.redaction.planning.finder import key_of
from spanwright.web.desk.drafts import Draft
from spanwright.web.desk.inputs import InputSnapshot
from spanwright.web.desk.store import Event, Output

WAITING, APPROVED, WITHHELD, FAILED = STATES = "waiting", "approved", "withheld", "failed"
# The actions of events: a person's, and then the desk's own.
CORRECT, UNDO, APPROVE, WITHHOLD, WITHDRAW = "correct", "undo", "approve", "withhold", "withdraw"
TAKE_OUT, PUT_BACK, RENAME = "take out", "put back", "rename"
# These show more of a text, so they do not pass to another text under the same path.
_REVEALING = ("keep", "keep here", "role", "publish")


@dataclass(eq=False)
class Entry:
    """A document in the queue. ``settings`` are the model and the policy that the desk runs with now."""

    number: int
    place: str
    id: str
    settings: tuple[str, str]
    output: Output | None = None
    events: list[Event] = field(default_factory=list)
    source: InputSnapshot | None = None  # None if it is no longer among the inputs.
    draft: Draft | None = None  # None until it has been read.

    @property
    def decision(self) -> Event | None:
        """The approval or withholding that a person last gave, unless it was withdrawn."""
        is_corrected = False
        for event in self.events[::-1]:
            if event.action == WITHHOLD or (event.action == APPROVE and not is_corrected):
                return event
            if event.action in (APPROVE, WITHDRAW):
                break
            is_corrected |= event.action in (CORRECT, UNDO)
        return None

    @property
    def lapse(self) -> str | None:
        """What has changed since the approval, so that it no longer holds."""
        approval, source, draft = self.decision, self.source, self.draft
        if not approval or approval.action != APPROVE:
            return None
        if approval.model != self.settings[0]:
            return "the model has changed"
        if approval.policy != self.settings[1]:
            return "the policy has changed"
        # An input that is gone, or cannot be read just now, says nothing against its output.
        if source and source.hash and source.hash != approval.input_hash:
            return "the input has changed"
        if draft and not draft.result.has_passing_fault and draft.version != approval.version:
            return "its masks have changed"
        return None

    @property
    def state(self) -> str:
        decision, draft = self.decision, self.draft
        if decision and decision.action == WITHHOLD:
            return WITHHELD
        if decision and not self.lapse:
            return APPROVED
        if draft and draft.withheld:
            return WITHHELD
        return FAILED if draft and not draft.has_output else WAITING

    @property
    def steps(self) -> list[list[Correction]]:
        """The corrections of each step that has not been undone."""
        steps: list[list[Correction]] = []
        for event in self.events:
            if event.action == UNDO:
                steps.pop()
            elif event.action == CORRECT:
                is_same_input = self.source is None or self.source.hash == event.input_hash
                made = map(Correction._make, event.private)
                steps.append([each for each in made if is_same_input or each.action not in _REVEALING])
        return steps

    @property
    def corrections(self) -> list[Correction]:
        return in_effect(self.steps)


def in_effect(steps: Sequence[Sequence[Correction]]) -> list[Correction]:
    """List the corrections that no later one has overruled."""
    holding: list[Correction] = []
    for later in (each for step in steps for each in step):
        holding = [*(each for each in holding if not _overrules(later, each)), later]
    return holding


def _overrules(later: Correction, earlier: Correction) -> bool:
    if later.action == "split" and earlier.action == "merge":
        return key_of(later.text) in (key_of(earlier.text), key_of(earlier.replacement))
    if later.has_text and earlier.action.endswith(" here"):
        return key_of(later.text) == key_of(earlier.words)
    return later.subject == earlier.subject
