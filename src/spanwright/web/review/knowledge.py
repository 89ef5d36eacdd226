"""What each source finds, and what a new rule would find.

Nothing here looks at dev, or at what may become dev: a rule tuned on it would flatter the score.
"""

import time
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import regex
from pydantic import ValidationError

from spanwright.errors import InputError
from spanwright.evaluation.labelled_sets import only_labels
from spanwright.kernels import Int32Array
from spanwright.knowledge.collection import Knowledge
from spanwright.knowledge.rules import RuleSettings, build_rule
from spanwright.project import edits
from spanwright.settings import fault_messages
from spanwright.text.document import Document
from spanwright.text.overlaps import keep_longest
from spanwright.training.corpus import FeaturizedDocument, featurize
from spanwright.training.weak_labels.annotation import as_set
from spanwright.web.review.workspace import Workspace

_SAMPLE_CHARACTERS, _SAMPLE_SECONDS, _SMALLEST_SAMPLE = 2_000_000, 3.0, 20
_EXAMPLES, _CONTEXT = 15, 40


class Excerpt(NamedTuple):
    before: str
    text: str
    after: str

    @classmethod
    def of(cls, text: str, start: int, end: int) -> "Excerpt":
        return cls(text[max(start - _CONTEXT, 0) : start], text[start:end], text[end : end + _CONTEXT])


@dataclass
class Findings:
    """One source on a sample of the raw text, and on the gold."""

    name: str
    labels: list[str]
    rule: dict[str, Any] | None = None  # its table, if it is a rule
    editable: bool = False
    documents: int = 0
    matches: int = 0
    examples: list[Excerpt] = field(default_factory=list)
    gold_matches: int = 0
    right: int = 0
    wrong: list[Excerpt] = field(default_factory=list)

    def count(self, raw: FeaturizedDocument, matches: Int32Array) -> None:
        rows = sorted(as_set(matches))
        self.documents += bool(rows)
        self.matches += len(rows)
        self.examples += [_excerpt(raw, row) for row in rows[: min(2, _EXAMPLES - len(self.examples))]]

    def judge(self, gold: FeaturizedDocument, matches: Int32Array) -> None:
        rows = as_set(matches)
        wrong = sorted(rows - as_set(gold.spans))
        self.gold_matches += len(rows)
        self.right += len(rows) - len(wrong)
        self.wrong += [_excerpt(gold, row) for row in wrong[: _EXAMPLES - len(self.wrong)]]


def featurized_raw(workspace: Workspace, knowledge: Knowledge) -> Iterator[FeaturizedDocument]:
    return (featurize(document, knowledge) for document in timed_sample(workspace))


def timed_sample(workspace: Workspace) -> Iterator[Document]:
    """As much raw text as the caller gets through in a few seconds."""
    deadline = time.monotonic() + _SAMPLE_SECONDS
    for number, document in enumerate(workspace.raw_sample(_SAMPLE_CHARACTERS).values()):
        if number >= _SMALLEST_SAMPLE and time.monotonic() > deadline:
            return
        yield document


def featurized_gold(workspace: Workspace, knowledge: Knowledge) -> Iterator[FeaturizedDocument]:
    for document, covered in workspace.gold():
        spans = keep_longest(only_labels(document, knowledge.labels).spans)
        yield featurize(replace(document, spans=spans), knowledge, covered)


def report(workspace: Workspace, knowledge: Knowledge) -> dict[str, Any]:
    findings = {
        source: Findings(declared.name, [knowledge.labels[label] for label in labels])
        for source, declared in enumerate(knowledge.declarations)
        if (labels := knowledge.labels_of(source))
    }
    counts = {"raw": 0, "gold": 0}
    for featurized in featurized_raw(workspace, knowledge):
        counts["raw"] += 1
        for source, found in findings.items():
            found.count(featurized, featurized.matches[featurized.matches[:, 3] == source])
    for featurized in featurized_gold(workspace, knowledge):
        counts["gold"] += 1
        judged = featurized.matches[featurized.covers[featurized.matches[:, 2]]]
        for source, found in findings.items():
            found.judge(featurized, judged[judged[:, 3] == source])
    return counts | {"sources": [vars(found) for found in findings.values()]}


def sources(workspace: Workspace) -> dict[str, Any]:
    """Report on the project's rules and lists, with the table of each rule as it is written."""
    workspace.reload()
    result, own = report(workspace, workspace.knowledge()), edits.own_rules(workspace.file)
    rules = {rule.name or f"rule {number}": rule for number, rule in enumerate(workspace.project.rules, 1)}
    for source in result["sources"]:
        if rule := rules.pop(source["name"], None):
            source |= {"rule": rule.model_dump(exclude_unset=True), "editable": rule in own}
    return result


def try_rule(workspace: Workspace, table: Mapping[str, Any]) -> dict[str, Any]:
    rule = build_rule(_checked_settings(workspace, table), workspace.project.fragments)
    return report(workspace, workspace.knowledge([rule]))


def add_rule(workspace: Workspace, table: Mapping[str, Any]) -> None:
    with workspace.changing():
        edits.add_rule(workspace.file, _new_rule(workspace, table, workspace.project.rules))


def replace_rule(workspace: Workspace, old: Mapping[str, Any], new: Mapping[str, Any]) -> None:
    with workspace.changing():
        index = _own_index(workspace, old)
        others = [rule for rule in workspace.project.rules if rule.model_dump(exclude_unset=True) != old]
        edits.replace_rule(workspace.file, index, _new_rule(workspace, new, others))


def remove_rule(workspace: Workspace, table: Mapping[str, Any]) -> None:
    with workspace.changing():
        edits.remove_rule(workspace.file, _own_index(workspace, table))


def _own_index(workspace: Workspace, table: Mapping[str, Any]) -> int:
    """Find a rule in the project file by what it says, because its number changes when the file does."""
    own = [rule.model_dump(exclude_unset=True) for rule in edits.own_rules(workspace.file)]
    if table not in own:
        raise InputError("The project file has no such rule any more. Open this tab again.")
    return own.index(dict(table))


def _new_rule(
    workspace: Workspace, table: Mapping[str, Any], others: Sequence[RuleSettings]
) -> dict[str, Any]:
    settings = _checked_settings(workspace, table)
    if settings.name and settings.name in (rule.name for rule in others):
        raise InputError(f"There is a rule named {settings.name!r} already. Choose another name.")
    if settings.model_dump(exclude={"name"}) in (rule.model_dump(exclude={"name"}) for rule in others):
        raise InputError("The project has this rule already.")
    return settings.model_dump(exclude_unset=True)


def check_label(workspace: Workspace, label: str) -> None:
    if label not in workspace.labels():
        raise InputError(f"The project has no label {label}. Add it first.")


def _checked_settings(workspace: Workspace, table: Mapping[str, Any]) -> RuleSettings:
    """Validate a rule from the page. A key that is null is left out, since TOML has no null."""
    for key, value in table.items():
        if (isinstance(value, int) and value >= 2**63) or regex.search(r"\p{Cs}", str(value)):
            raise InputError(f"{key}: a project file cannot hold this value.")
    try:
        settings = RuleSettings.model_validate({key: each for key, each in table.items() if each is not None})
        check_label(workspace, settings.label)
        build_rule(settings, workspace.project.fragments)
        return settings
    except ValidationError as error:
        raise InputError("; ".join(fault_messages(error))) from None
    except ValueError as error:
        raise InputError(str(error)) from None


def _excerpt(featurized: FeaturizedDocument, row: tuple[int, ...]) -> Excerpt:
    tokens = featurized.tokens
    return Excerpt.of(tokens.text, int(tokens.starts[row[0]]), int(tokens.ends[row[1] - 1]))
