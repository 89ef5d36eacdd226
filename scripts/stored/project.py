"""A project file, with its review database and trigger file."""

import shutil
from pathlib import Path

import spanwright
from spanwright.knowledge.triggers.source import Trigger
from spanwright.project.file import load_project
from spanwright.web.review import knowledge, proposals
from spanwright.web.review.workspace import Workspace
from stored.models import EXAMPLES

MORE_KNOWLEDGE = r"""
[[rules]]
name = "master"
label = "PERSON"
pattern = '({{word}} {{word}}), her master'
role = "master"
scope = "head"
within = 500

[[rules]]
name = "offices"
label = "VESSEL"
pattern = 'Harbour Office'
exclude = true

[[gazetteers]]
name = "ranks"
use = "feature"
weigh = true
entries = { rank = ["Captain", "Pilot"] }

[features]
orthography = true
quotes = true

[wordnet]
path = "wordnet.tab"
hypernyms = 0

[training]
seed = 3

[learner.crf]
dropout = 0.3
"""


def make_project():
    """The harbour example with more kinds of knowledge, after some work on the review page."""
    folder = Path(shutil.copytree(EXAMPLES / "harbour", "project"))
    (folder / "wordnet.tab").write_text("".join(f"04194289-n\tlemma\t{w}\n" for w in ("ship", "vessel")))
    with (folder / "spanwright.toml").open("a", encoding="utf-8") as file:
        file.write(MORE_KNOWLEDGE)
    workspace = Workspace(folder, {}, 0.3, print)
    workspace.add_label("BERTH")
    for number in range(5):
        opened = workspace.open(workspace.next_key())
        spans = spanwright.load("names")(opened.document.text).spans
        workspace.save(opened.key, 0, spans, workspace.labels(), skipped=number == 4)
    workspace.save(opened.key, 1, (), workspace.labels(), skipped=True)
    knowledge.add_rule(workspace, {"name": "tug", "label": "VESSEL", "pattern": "tug ({{word}})"})
    proposals.decide_entry(workspace, "VESSEL", "Silver Gannet", accept=True)
    proposals.decide_entry(workspace, "PERSON", "Monday", accept=False)
    proposals.decide_trigger(workspace, Trigger("boarded the", "VESSEL", "rule", 4, 0.9), accept=True)
    proposals.decide_trigger(workspace, Trigger("tanker", "VESSEL", "word", 3, 0.8), accept=True)
    workspace.database.keep_note("gold count", len(workspace.gold()))
    return {
        "settings": load_project(folder).model_dump(mode="json", exclude_unset=True),
        "labels": workspace.labels(),
        "decided": sorted(map("\t".join, workspace.decided_entries())),
        "gold count": len(workspace.gold()),
        "waiting": workspace.waiting(),
        "reviewed": [
            [*each[:-1], each.document.text, [span.to_dict() for span in each.document.spans]]
            for each in workspace.reviewed().values()
        ],
    }
