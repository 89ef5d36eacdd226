"""The desk: it reads the inputs, takes a clerk's decisions, and keeps the output folder in step with them.

A decision is stored first and carried out second. ``_settle`` does whatever a crash left between the two.
"""

import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from datetime import datetime
from importlib.metadata import version
from pathlib import Path
from typing import Any, NamedTuple

from spanwright.apps.redaction import Correction, Redactor
from spanwright.apps.redaction.case_files import CaseFile, CaseFiles, Survey, case_of, survey
from spanwright.batch.keys import digest_of_values
from spanwright.errors import InputError, SpanwrightError
from spanwright.formats import ReadOptions
from spanwright.io.database import Conflict
from spanwright.io.paths import digest_of
from spanwright.web.desk import entries
from spanwright.web.desk.drafts import Basis, Draft, drafted
from spanwright.web.desk.entries import APPROVED, WAITING, Entry, in_effect
from spanwright.web.desk.inputs import Inputs, InputSnapshot
from spanwright.web.desk.output import Names, OutputFolder
from spanwright.web.desk.store import DeskDatabase, Event, Output

_SECONDS_BETWEEN_SCANS = 10
_SECONDS_OF_REST = 0.4  # The reading rests when a document is opened, so that the page is drawn first.
_CHANGED = "The document has changed since it was shown, here or in another window. Read it again."


class Signature(NamedTuple):
    """Who asks for a change, and what they had on the screen."""

    clerk: str
    seen: str
    request: str  # The same for each try of one request.


_BY_THE_DESK = Signature("", "", "")


class Desk:
    """The queue of documents, and the decisions on them. Any thread may call it.

    ``model`` names the redactor's model, and changes whenever that does.
    """

    def __init__(
        self,
        redactor: Redactor,
        model: str,
        inputs: Sequence[Path],
        output: Path,
        database: Path,
        options: ReadOptions,
        case_folders: bool = False,
    ) -> None:
        self.redactor, self.database = redactor, DeskDatabase(database)
        self.folder = OutputFolder(output, database.with_suffix(".edited"))
        self.problem: str | None = None  # What went wrong in the background.
        self._options = replace(options, language=options.language or redactor.model.language)
        self._inputs = Inputs(inputs, self._options, redactor.files)
        self._cases = CaseFiles(redactor.policy, output) if case_folders else None
        self._surveys: dict[Entry, tuple[object, list[Survey]]] = {}
        self._settings = model, f"{redactor.files[0].stem} {digest_of_values(redactor.policy)[:16]}"
        self._has_new_drafts, self._rests_until = False, 0.0
        self._program = version("spanwright")
        self._lock, self._next_in_line = threading.Lock(), threading.Lock()
        self._entries = {
            each.number: Entry(each.number, each.place, each.id, self._settings, each.output)
            for each in self.database.documents()
        }
        for event in self.database.events():
            self._entries[event.document].events.append(event)
        self.scan()
        self.other_files = self.folder.count_others(self.entries)

    @property
    def entries(self) -> list[Entry]:
        """The documents that are among the inputs, or in the output folder."""
        return [entry for entry in list(self._entries.values()) if entry.source or entry.output]

    @property
    def all_entries(self) -> dict[int, Entry]:
        return dict(self._entries)

    # Reading

    def work(self, stop: threading.Event) -> None:
        """Read all documents, and then watch the inputs, until ``stop`` is set."""
        while not stop.is_set():
            try:
                self.read_all(stop.is_set)
                self.problem = None
                if not stop.wait(_SECONDS_BETWEEN_SCANS):
                    self.scan()
            except SpanwrightError as error:
                self.problem = str(error)
                stop.wait(_SECONDS_BETWEEN_SCANS)

    def scan(self) -> None:
        """Take in the inputs that are new, have changed or have moved."""
        sources = self._inputs.scan()
        with self._turn():
            known = {entry.place: entry for entry in self._entries.values()}
            gone = (entry for place, entry in known.items() if place not in sources and entry.events)
            moved = {(entry.id, entry.events[-1].input_hash): entry for entry in gone}
            placed, last = {}, max(self._entries, default=0)
            for place, source in sources.items():
                entry = known.get(place) or moved.pop((source.id, source.hash), None)
                if entry is None:
                    entry = Entry(last := last + 1, "", "", self._settings)
                if (entry.place, entry.id) != (place, source.id):
                    placed[entry] = source
            if placed:
                self.database.place((entry.number, each.place, each.id) for entry, each in placed.items())
            for entry, source in placed.items():
                entry.place, entry.id = source.place, source.id
                self._entries[entry.number] = entry
            for entry in self._entries.values():
                self._set_source(entry, sources.get(entry.place))
                self._settle(entry)

    def read_all(self, is_stopped: Callable[[], bool] = lambda: False) -> None:
        """Draft what has not been drafted: first what waits, and then what was decided before."""
        unread = [entry for entry in self.entries if entry.source and not entry.draft]
        for entry in sorted(unread, key=lambda entry: entry.state != WAITING):
            if is_stopped():
                return
            while (rest := self._rests_until - time.monotonic()) > 0:
                time.sleep(rest)
            with self._turn():
                if not entry.draft:
                    self._read(entry)
        if self._has_new_drafts:
            self._has_new_drafts = False
            self._rename_outputs()

    def open(self, number: int) -> Entry:
        """Give a document, with a draft of its input as that is now."""
        if (entry := self._entries.get(number)) is None:
            raise InputError("Its input is no longer there.")
        draft, self._rests_until = entry.draft, time.monotonic() + _SECONDS_OF_REST
        if entry.source and (not draft or draft.result.has_passing_fault or entry.source.has_changed):
            with self._turn():
                self._read(entry)
        return entry

    def preview(self, number: int) -> bytes:
        """Give the file that approving a document would write, with the pages and layout that it has."""
        entry = self.open(number)
        with self._turn():
            if entry.draft:
                with drafted(self.redactor, self._options, entry.draft.basis) as draft:
                    if draft.has_output:
                        return Path(draft.result.staged[0]).read_bytes()
        raise InputError("It has no output to approve.")

    def name_and_token(self, entry: Entry, draft: Draft | None) -> tuple[str, str]:
        """Give the output's name, and a token that changes with anything that the page shows of a draft."""
        name = Names(self.entries).of(draft) if draft and draft.has_output else ""
        by_people = sum(bool(event.clerk) for event in entry.events)
        return name, digest_of_values(entry.number, self._settings, draft and draft.version, name, by_people)

    @contextmanager
    def _turn(self) -> Iterator[None]:
        """Do one thing at a time. Whoever waits goes next, so the reading never keeps a clerk out."""
        with self._next_in_line:
            self._lock.acquire()
        try:
            yield
        finally:
            self._lock.release()

    def _set_source(self, entry: Entry, source: InputSnapshot | None) -> None:
        if source != entry.source:
            entry.source, entry.draft = source, None

    def _case_of(self, entry: Entry) -> str | None:
        return case_of(entry.id) if self._cases else None

    def _read(self, entry: Entry) -> None:
        """Bring a document's draft and output up to date, and those of the others in its case."""
        case = self._case_of(entry)
        group = [each for each in self.entries if self._case_of(each) == case] if case else [entry]
        for each in group:
            self._set_source(each, each.source and self._inputs.again(each.source))
        case_file = self._case_file(entry, entry.corrections)
        for each in group:
            if each.source:
                basis = Basis(each.source, each.corrections, case_file)
                if not each.draft or each.draft.basis != basis or each.draft.result.has_passing_fault:
                    each.draft = self._draft(basis)
            self._settle(each)

    def _draft(self, basis: Basis) -> Draft:
        self._has_new_drafts = True
        with drafted(self.redactor, self._options, basis) as draft:
            return draft

    def _case_file(self, entry: Entry, corrections: Sequence[Correction]) -> CaseFile:
        """Join the case of a document, as it is if that has these corrections."""
        if not (self._cases and (case := self._case_of(entry))):
            return {}
        surveys = []
        for each in sorted(
            (each for each in self.entries if case_of(each.id) == case), key=lambda each: each.id
        ):
            if each.source and not each.source.error:
                own = corrections if each is entry else each.corrections
                if self._surveys.get(each, [None])[0] != (each.source, own):
                    found = survey(
                        self.redactor.corrected(own), each.source.open(self._options), self._options
                    )
                    self._surveys[each] = (each.source, own), found
                surveys += self._surveys[each][1]
        return self._cases.join(case, surveys)

    # Deciding

    def correct(self, number: int, by: Signature, make: Callable[[Draft], list[Correction]]) -> None:
        """Add a step of corrections, which ``make`` gives from the draft that the clerk saw."""
        with self._deciding(number, by) as entry:
            if entry:
                before = self._editable(entry)
                step = make(before)
                corrections = in_effect([*entry.steps, step])
                after = self._draft(
                    Basis(before.basis.source, corrections, self._case_file(entry, corrections))
                )
                if new_errors := [each for each in after.result.errors if each not in before.result.errors]:
                    raise InputError(new_errors[0])
                if (after.result.reviews, after.withheld) == (before.result.reviews, before.withheld):
                    raise InputError("That changes nothing in this document.")
                actions = ", ".join(dict.fromkeys(each.action for each in step))
                self._record(entry, by, entries.CORRECT, actions, step)
                entry.draft = after
                self._read(entry)

    def undo(self, number: int, by: Signature) -> None:
        with self._deciding(number, by) as entry:
            if entry:
                self._editable(entry)
                if not entry.steps:
                    raise InputError("There is nothing to undo.")
                self._record(entry, by, entries.UNDO)
                self._read(entry)

    def approve(self, number: int, by: Signature) -> None:
        """Redact the input once more, and publish the result if it is what the clerk saw."""
        with self._deciding(number, by) as entry:
            if entry:
                draft = self._editable(entry)
                if draft.withheld:
                    raise InputError(
                        "The policy withholds it. Choose to publish it all the same, and then approve it."
                    )
                if not draft.has_output:
                    raise InputError("It has no output to approve.")
                self._publish(entry, draft, Names(self.entries).of(draft), by, entries.APPROVE)

    def withhold(self, number: int, by: Signature, reason: str, note: str) -> None:
        with self._deciding(number, by) as entry:
            if entry:
                self._record(entry, by, entries.WITHHOLD, reason, note)
                self._settle(entry)

    def withdraw(self, number: int, by: Signature) -> None:
        """Take back an approval or a withholding."""
        with self._deciding(number, by) as entry:
            if entry and (decision := entry.decision):
                self._record(entry, by, entries.WITHDRAW, decision.action)
                self._settle(entry)

    @contextmanager
    def _deciding(self, number: int, by: Signature) -> Iterator[Entry | None]:
        """Give the document if it is as the clerk saw it, or None if this request was carried out before."""
        entry = self.open(number)
        with self._turn():
            self._read(entry)
            if any(event.request == by.request for event in entry.events):
                yield None
            elif self.name_and_token(entry, entry.draft)[1] != by.seen:
                raise Conflict(_CHANGED)
            else:
                yield entry

    def _editable(self, entry: Entry) -> Draft:
        if entry.state == APPROVED:
            raise InputError("It is approved. Withdraw the approval before you change it.")
        if not entry.draft:
            raise InputError("Its input is no longer there.")
        return entry.draft

    def _record(
        self,
        entry: Entry,
        by: Signature,
        action: str,
        detail: str = "",
        private: Any = None,
        new_output: Output | None = None,
    ) -> None:
        output = new_output or entry.output
        event = Event(
            entry.number,
            datetime.now().astimezone().isoformat(timespec="seconds"),
            by.clerk,
            action,
            detail,
            *self._settings,
            self._program,
            entry.source.hash if entry.source else "",
            output.hash if output else "",
            entry.draft.version if entry.draft else "",
            by.request,
            private,
        )
        self.database.record(entry.number, [event], output)
        entry.events, entry.output = [*entry.events, event], output

    # The output folder

    def _settle(self, entry: Entry) -> None:
        """Take out a file that is not approved, and write one that is approved and was never finished."""
        draft, output, decision = entry.draft, entry.output, entry.decision
        if entry.state != APPROVED:
            if output:
                self.folder.remove(output)
                self._record(entry, _BY_THE_DESK, entries.TAKE_OUT, entry.lapse or "by a decision")
                self._set_output(entry, None)
        elif draft and decision and draft.version == decision.version and not (output and output.is_written):
            name = Names(self.entries).cleaned(decision.private, draft)
            self._publish(entry, draft, name, _BY_THE_DESK, entries.PUT_BACK)

    def _set_output(self, entry: Entry, output: Output | None) -> None:
        self.database.record(entry.number, [], output)
        entry.output = output

    def _publish(self, entry: Entry, seen: Draft, wanted: str, by: Signature, action: str) -> None:
        with drafted(self.redactor, self._options, seen.basis) as draft:
            if draft.version != seen.version or seen.basis.source.has_changed:
                entry.draft = None
                raise Conflict(_CHANGED)
            if entry.output:
                self.folder.remove(entry.output)
            if self._cases and (case := self._case_of(entry)):
                self._cases.remember(case, seen.basis.case_file)
            staged = Path(draft.result.staged[0])
            hash = digest_of(staged)
            output = Output(self.folder.free_name(wanted, entry, hash, self.entries), hash)
            if by.clerk or output != entry.output:  # Another try at writing it is no new event.
                self._record(entry, by, action, private=wanted, new_output=output)
            self.folder.write(staged, output.name)
            self._set_output(entry, output._replace(is_written=True))

    def _rename_outputs(self) -> None:
        """Take from the names of published files what other documents have since shown to be secret."""
        names = Names(self.entries)
        for entry in self.entries:
            draft, output = entry.draft, entry.output
            if (
                draft
                and draft.has_output
                and output
                and (name := names.cleaned(output.name, draft)) != output.name
            ):
                with self._turn():
                    if entry.draft is draft and entry.output == output and self.folder.has(output):
                        self._publish(entry, draft, name, _BY_THE_DESK, entries.RENAME)
