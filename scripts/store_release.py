"""Keeps what this version writes in tests/stored/VERSION.tar.xz, so that later versions are tested on it.

Run it once for each release, with the `dev` extra installed. All the text is invented.
"""

import json
import os
import shutil
import tarfile
import tempfile
from importlib.metadata import version
from pathlib import Path
from string import ascii_letters

from transformers import BertConfig, BertModel, BertTokenizer

import spanwright
from spanwright import Document, Span
from spanwright.formats.tables.records import span_record
from spanwright.knowledge.triggers.source import Trigger
from spanwright.project.file import load_project
from spanwright.web.review import knowledge, proposals
from spanwright.web.review.workspace import Workspace

ROOT = Path(__file__).resolve().parent.parent
QUICK = {"training.report": False, "learner.crf.max_features": 400}
TINY_LSTM = {
    "training.rounds": 0,
    **{f"learner.lstm.{key}": 8 for key in ("embedding_size", "hidden_size", "dense_size", "batch_size")},
    "learner.lstm.epochs": 3,
    "learner.lstm.epoch_steps": 60,
}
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
ENGLISH = (
    "Ada Thorne, her master, took the ship “Silver Gannet” past the Harbour Office.\r\n"
    "Later the tanker Marram, the BLUE HERON and Bramble Two met Thorne and Zoë O’Dell at Berth 12.\n\n"
    "Pilot Émile Roux\u00a0boarded the MV Grey\nWagtail (GW); the GW and the vessel Ｏｓｐｒｅｙ sailed."
)
POLISH = [
    "Anna Wrona grała w filmie „Biała droga” przez rok.",
    "Wczoraj Jan Kruk pisał o powieści „Stara rzeka”, ale krótko.",
    "W domu czekała Ewa Sroka. Potem w filmie „Złota wieża” padał deszcz.",
    "Piotr Sowa nie zna „Ostatniej zimy” ani wyspy.",
]
CHINESE = "被告：许望舒，男。案外人陆青禾、云溪市听雨茶业有限公司称，许望舒住云溪市白石镇。\n审判长　　顾　川"


def marked(text, **names):
    spans = [
        Span(start, start + len(name), label, name)
        for label, of_label in names.items()
        for name in of_label
        for start in range(len(text))
        if text.startswith(name, start)
    ]
    return Document(text, tuple(sorted(spans)))


def make_project():
    """The harbour example with more kinds of knowledge, after some work on the review page."""
    folder = Path(shutil.copytree(ROOT / "examples/harbour", "project"))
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
            [*each[:-1], each.document.text, [span_record(span) for span in each.document.spans]]
            for each in workspace.reviewed().values()
        ],
    }


def make_models():
    """Each model's name, with a text that it has not seen."""
    spanwright.train("project", output="crf", set=QUICK | {"names.model": "names"})
    spanwright.train(ROOT / "examples/harbour", output="lstm", learner="aux-lstm", set=QUICK | TINY_LSTM)
    titles = ["Biała droga", "Stara rzeka", "Złota wieża", "Ostatniej zimy"]
    Path("titles.txt").write_text("Biała droga\nOstatnia zima\nDługa wyspa\n", "utf-8")
    spanwright.train(
        recipe="pl-titles",
        gold=[marked(text, TITLE=titles) for text in POLISH],
        gazetteer="TITLE=titles.txt",
        output="polish",
        set=QUICK | {"features.morphology": True, "features.noun_groups": True},
    )
    people = ["林晚舟", "欧阳砚", "霍景行", "邵一禾", "沈　砚", "唐听澜"]
    judgment = marked((ROOT / "examples/judgment.txt").read_text("utf-8"), PERSON=people)
    spanwright.train(recipe="zh-judgments", gold=[judgment], output="chinese", set=QUICK)
    polish = "O „Długiej wyspie” i filmie Cicha woda mówiła Maria Czajka. Zna też Białą drogę i „Nowy dom”."
    make_transformers()
    return dict.fromkeys(("crf", "lstm", "transformer", "cascade"), ENGLISH) | {
        "polish": polish,
        "chinese": CHINESE,
    }


def make_transformers():
    """On an encoder with random weights that reads letters. In float32, which is alike on all processors."""
    pieces = [
        "[PAD]",
        "[UNK]",
        "[CLS]",
        "[SEP]",
        "[MASK]",
        *ascii_letters,
        *(f"##{each}" for each in ascii_letters),
    ]
    vocabulary = {piece: index for index, piece in enumerate(pieces)}
    BertTokenizer(vocab=vocabulary, do_lower_case=False).save_pretrained("encoder")
    sizes = {"hidden_size": 16, "intermediate_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2}
    BertModel(BertConfig(vocab_size=len(pieces), **sizes, max_position_embeddings=64)).save_pretrained(
        "encoder"
    )
    keys = {
        "encoder": "encoder",
        "steps": 100,
        "learning_rate": 0.02,
        "crf_share": 0.5,
        "precision": "float32",
    }
    tiny = QUICK | {f"learner.transformer.{key}": value for key, value in keys.items()}
    spanwright.train(ROOT / "examples/harbour", output="transformer", learner="transformer", set=tiny)
    spanwright.cascade("names", "transformer", raw=Document(ENGLISH), share=0.5, output="cascade")


def anonymous(member):
    return member.replace(mtime=0, uid=0, gid=0, uname="", gname="", deep=False)


def main():
    target = ROOT / "tests/stored" / f"{version('spanwright')}.tar.xz"
    with tempfile.TemporaryDirectory() as scratch, tarfile.open(target, "x:xz", preset=9) as archive:
        os.chdir(scratch)
        spanwright.train(ROOT / "examples/harbour", output="names", set=QUICK)
        expected = {"project": make_project(), "models": {}}
        for name, text in make_models().items():
            spans = spanwright.load(name)(text, threshold=0.02).spans
            expected["models"][name] = {"text": text, "spans": [span_record(span) for span in spans]}
        Path("expected.json").write_text(json.dumps(expected, ensure_ascii=False, indent=1), "utf-8")
        for name in ("expected.json", "project", *expected["models"]):
            archive.add(name, filter=anonymous)


if __name__ == "__main__":
    main()
