"""Students of outside teachers: with no gold, beside gold, and of a simulated noisy teacher.

    python benchmarks/teachers.py                        # dev files
    python benchmarks/teachers.py --test                 # the figures in the manual
    python benchmarks/teachers.py hf en-echr --name trial
    python benchmarks/teachers.py --test --labeller FILE # a language model, for PER, ORG, LOC and MISC

spacy needs en_core_web_lg. Labels, models and scores are kept in benchmarks/.runs/teachers, so a stopped run
goes on where it was, and no text is labelled twice. After changing the code, give a new --name.
"""

import argparse
import json
import time
from collections.abc import Callable, Sequence
from functools import partial
from itertools import accumulate
from pathlib import Path
from random import Random
from typing import Any

import numpy as np
from tasks import DATA, RUNS, print_table

import spanwright
from spanwright import Document, Model
from spanwright.model.outside.protocol import About, certain
from spanwright.model.outside.replies import end_run
from spanwright.model.outside.tagger import OutsideTagger
from spanwright.model.outside_models import as_model, outside_tagger
from spanwright.project.file import parse_override
from spanwright.text.normalization import plain_document
from spanwright.text.tokens import Tokens

FOLDER = RUNS / "teachers"
BERT, SPACY = "hf:dslim/bert-base-NER", "spacy:en_core_web_lg"
SPACY_MISC = ("NORP", "EVENT", "WORK_OF_ART", "PRODUCT", "LANGUAGE", "LAW")
SPACY_LABELS = {"PERSON": "PER", "ORG": "ORG", "GPE": "LOC", "LOC": "LOC", "FAC": "LOC"}
# For each teacher: its labels in en-wikigold's terms, and how many characters of raw prose it gets.
WITHOUT_GOLD = {
    "hf": (BERT, {}, 6_200_000),
    "spacy": (SPACY, SPACY_LABELS | dict.fromkeys(SPACY_MISC, "MISC"), 4_000_000),
}
# For each set: BERT's labels in its terms, and all of its labels that BERT has a name for.
BESIDE_GOLD = {
    "en-echr": ({"PER": "PERSON", "ORG": "ORG", "LOC": "LOC"}, ("PERSON", "ORG", "LOC")),
    "en-wnut": (
        {"PER": "person", "ORG": "group", "LOC": "location"},
        ("person", "group", "corporation", "location"),
    ),
}
DROPPED, MISTYPED = 0.25, 0.10
SENTENCES = 20

Result = dict[str, float]


class Simulated:
    """A teacher that knows the gold of some documents, and drops and mistypes a share of it."""

    def __init__(self, gold: Sequence[Document]) -> None:
        labels = tuple(sorted({span.label for each in gold for span in each.spans}))
        self.about = About(kind="simulated", name="simulated", address="", version="", labels=labels)
        random = Random(0)
        self._documents = []
        for document in map(plain_document, gold):
            rows = []
            for span in document.spans:
                draw, label = random.random(), labels.index(span.label)
                if DROPPED <= draw < DROPPED + MISTYPED:
                    label = (label + random.randrange(1, len(labels))) % len(labels)
                if draw >= DROPPED:
                    rows.append((span.start, span.end, label))
            self._documents.append((document.text, np.array(rows, np.int32).reshape(-1, 3)))

    def probabilities(self, tokens: Tokens, sentences: Sequence[Sequence[int]]) -> Any:
        spans = []
        if sentences:
            text, rows = next(each for each in self._documents if tokens.text in each[0])
            start = text.index(tokens.text)
            rows = rows[(rows[:, 0] >= start) & (rows[:, 1] <= start + len(tokens.text))]
            spans = np.column_stack([*tokens.covering(rows[:, 0] - start, rows[:, 1] - start), rows[:, 2]])
        return certain(spans, len(tokens), len(self.about.labels))


class LabellingClock:
    """Adds to a file the processor time that a teacher spends on raw text."""

    def __init__(self, file: Path) -> None:
        self._file, self._since = file, None

    def __call__(self, step: str, done: int, total: int) -> None:
        if self._since is not None:
            self._file.write_text(str(self.seconds + time.process_time() - self._since))
        self._since = time.process_time() if "labels raw text" in step else None

    @property
    def seconds(self) -> float:
        return float(self._file.read_text()) if self._file.exists() else 0.0


def kept(name: str, measure: Callable[[], Result]) -> Result:
    file = FOLDER / f"{name}.json"
    if not file.exists():
        file.write_text(json.dumps(measure()))
    return json.loads(file.read_text())


def scored(open_model: Callable[[], Model], gold: Sequence[Document], labels: Sequence[str] = ()) -> Result:
    """F1 on ``labels``, even those that the model lacks, and characters a processor second."""
    model = open_model()
    texts = [each.text for each in gold]
    # Compiling is not to be timed. A hub model remembers what it has read, so it warms up on little.
    list(model.pipe(texts[:2] if outside_tagger(model) else texts))
    started = time.process_time()
    tagged = list(model.pipe(texts))
    speed = sum(map(len, texts)) / (time.process_time() - started)
    return {"f1": spanwright.evaluate(predictions=tagged, gold=gold, label=labels).overall.f1, "speed": speed}


def trained(name: str, train: Callable[..., Model], options: argparse.Namespace, **arguments: Any) -> Model:
    folder = FOLDER / f"{name}, {options.name}"
    if not folder.exists():
        settings = {"training.report": False} | dict(map(parse_override, options.set))
        train(**arguments, pretrained=options.pretrained, set=settings, output=folder)
    return spanwright.load(folder)


def student(name: str, teacher: Model | str, options: argparse.Namespace, **arguments: Any) -> Model:
    """The amount of text limits the teacher, so that a busy machine gives the same student."""
    clock = LabellingClock(FOLDER / f"{name}.seconds")
    distill = partial(
        spanwright.distill, teacher, minutes=10_000, cache=FOLDER / f"{name}.labels", progress=clock
    )
    return trained(name, distill, options, **arguments)


def read(folder: str, name: str) -> list[Document]:
    return list(spanwright.read_documents(next((DATA / folder).glob(f"{name}.jsonl*"))))


def first_characters(documents: list[Document], count: int) -> list[Document]:
    Random(0).shuffle(documents)
    sizes = accumulate(len(each.text) for each in documents)
    return [each for each, size in zip(documents, sizes, strict=True) if size <= count]


def as_options(names: dict[str, str]) -> list[str]:
    return [f"{old}={new}" for old, new in names.items()]


def without_gold(kind: str, options: argparse.Namespace) -> None:
    teacher, names, characters = WITHOUT_GOLD[kind]
    gold, raw = (
        read("en-wikigold", options.split),
        first_characters(read("en-general", "raw-prose"), characters),
    )
    open_student = partial(student, kind, teacher, options, raw=raw, label=as_options(names))
    slow = kept(f"{kind} {options.split}", partial(scored, partial(spanwright.load, teacher, names), gold))
    fast = kept(f"{kind} {options.split}, {options.name}", partial(scored, open_student, gold))
    minutes = LabellingClock(FOLDER / f"{kind}.seconds").seconds / 60
    header = [
        "teacher",
        "characters",
        "minutes",
        "its F1",
        "student's",
        "%",
        "its speed",
        "student's",
        "times",
    ]
    row = [
        teacher,
        sum(len(each.text) for each in raw),
        minutes,
        slow["f1"],
        fast["f1"],
        100 * fast["f1"] / slow["f1"],
    ]
    print_table(header, [[*row, *map(round, (slow["speed"], fast["speed"], fast["speed"] / slow["speed"]))]])


def beside_gold(name: str, options: argparse.Namespace) -> None:
    names, labels = BESIDE_GOLD[name]
    gold, judges, raw = read(name, "train"), read(name, options.split), read(name, "raw")
    systems = {
        "teacher": partial(spanwright.load, BERT, names),
        "gold alone": partial(trained, f"{name} gold", spanwright.train, options, gold=gold),
        "gold and raw": partial(trained, f"{name} raw", spanwright.train, options, gold=gold, raw=raw),
        "gold and teacher": partial(
            student, name, BERT, options, gold=gold, raw=raw, label=as_options(names)
        ),
    }
    row: list[Any] = [name]
    for system, open_model in systems.items():
        run = f"{name} {system} {options.split}" + f", {options.name}" * (system != "teacher")
        row.append(kept(run, partial(scored, open_model, judges, labels))["f1"])
    print_table(
        ["set", *systems, "minutes"], [[*row, LabellingClock(FOLDER / f"{name}.seconds").seconds / 60]]
    )


def simulated(_: str, options: argparse.Namespace) -> None:
    """Only labelled text can be simulated on. For choices, part of dev stands in for the test file."""
    known, dev = read("es-clinical", "train"), read("es-clinical", "dev")
    known, judges = (
        (known + dev, read("es-clinical", "test")) if options.test else (known + dev[:30], dev[30:])
    )
    teacher = as_model(OutsideTagger.of(Simulated(known + judges)))
    name, texts = f"simulated {options.split}", [each.text for each in known]
    slow = kept(name, partial(scored, lambda: teacher, judges))
    fast = kept(
        f"{name}, {options.name}",
        partial(scored, partial(student, name, teacher, options, texts=texts), judges),
    )
    print_table(
        ["set", "documents", "simulated teacher", "student"],
        [["es-clinical", len(known), slow["f1"], fast["f1"]]],
    )


def language_model(file: Path, options: argparse.Namespace) -> None:
    """A sentence that gets no answer counts as one with nothing found."""
    gold, errors = read("en-wikigold", options.split)[:SENTENCES], []
    answered = {each.id: each for each in spanwright.load(file).pipe(gold, on_error=errors.append)}
    tagged = [answered.get(each.id, Document(each.text)) for each in gold]
    score = spanwright.evaluate(predictions=tagged, gold=gold).overall
    row = [len(gold), len(errors), score.precision, score.recall, score.f1]
    print_table(["sentences", "unanswered", "precision", "recall", "F1"], [row])
    print(*end_run())


PARTS = (
    dict.fromkeys(WITHOUT_GOLD, without_gold)
    | dict.fromkeys(BESIDE_GOLD, beside_gold)
    | {"simulated": simulated}
)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"any of {', '.join(PARTS)}")
    parser.add_argument("--test", action="store_true", help="score the test files, not dev")
    parser.add_argument("--pretrained", action="store_true", help="for every model that is trained")
    parser.add_argument("--set", action="append", default=[], metavar="KEY=VALUE", help="a project key")
    parser.add_argument("--name", default="default", help="keeps this run apart from others")
    parser.add_argument("--labeller", type=Path, metavar="FILE", help="score only this language model")
    options = parser.parse_args()
    if unknown := set(options.parts) - set(PARTS):
        parser.error(f"there is no part {', '.join(sorted(unknown))}")
    options.split = "test" if options.test else "dev"
    options.name = " ".join([options.name, *["pretrained"] * options.pretrained, *options.set])
    FOLDER.mkdir(parents=True, exist_ok=True)
    if options.labeller:
        language_model(options.labeller, options)
        return
    for part in options.parts or PARTS:
        PARTS[part](part, options)


if __name__ == "__main__":
    main()
