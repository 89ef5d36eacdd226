"""The shipped model pl-titles on the test file: as it is, through `protect`, and with titles set in italics.

    python benchmarks/titles_shipped.py              # the shipped model
    python benchmarks/titles_shipped.py --no-copies  # also a student that had no copies in italics
    python benchmarks/titles_shipped.py --teacher    # beside the recipe, its teacher and a cascade

The last two train what scripts/build_titles_model.py has not left in build/pl-titles.
"""

import argparse
import json
import re
import sys
import time
from pathlib import Path
from random import Random

from tasks import RUNS, print_table
from titles import DATA, trained

import spanwright
from spanwright import Document
from spanwright.apps.protection.job import Protector

sys.path.append(str(Path(__file__).parents[1] / "scripts"))
import build_titles_model

# None of these is among the phrases that training uses.
FOREIGN = (
    *("ad rem", "à propos", "in vitro", "pro bono", "genius loci", "fin de siècle", "savoir-vivre"),
    *("per capita", "happy end", "post factum", "Zeitgeist", "Apis mellifera"),
)
WORDS = re.compile(r"(?<!\S)[^\W\d]{3,}(?=[ ,.])")
NEXT_WORD = re.compile(r" [^\W\d]+\b")


def in_italics(document: Document, random: Random) -> Document:
    """A copy with its titles unquoted and in italics, as are any words or a foreign phrase in two places."""
    text, changes = document.text, []
    for start, end, _, words, *_ in document.spans:
        quoted = text[start - 1 : start] in tuple('"„“”«') and text[end : end + 1] in tuple('"”“»')
        changes.append((start - quoted, end + quoted, words, True))
    found = list(WORDS.finditer(text))
    for word in random.sample(found, min(len(found), 2)):
        start, end = word.span()
        if (more := NEXT_WORD.match(text, end)) and random.random() < 0.4:
            end = more.end()
        if all(end + 1 < first or last + 1 < start for first, last, *_ in changes):
            changes.append(
                (start, end, random.choice(FOREIGN) if random.random() < 0.3 else text[start:end], False)
            )
    copy, done, spans, italics = "", 0, [], []
    for start, end, words, is_title in sorted(changes):
        copy += text[done:start]
        italics.append((len(copy), len(copy) + len(words)))
        spans += [(*italics[-1], "TITLE")] * is_title
        copy, done = copy + words, end
    return Document(copy + text[done:], tuple(spans), document.id, italics=tuple(italics))


def italic_shares(copies: list[Document], tagged: list[Document]) -> list[float]:
    """The per cent of italic titles that are found exactly, and of other italic runs that a span touches."""
    titles, others = [], []
    for copy, found in zip(copies, tagged, strict=True):
        gold, spans = ({span[:2] for span in each.spans} for each in (copy, found))
        titles += [run in spans for run in gold]
        others += [any(a < end and start < b for a, b in spans) for start, end in set(copy.italics) - gold]
    return [100 * sum(each) / len(each) for each in (titles, others)]


def scores(gold: list[Document], tagged: list[Document]) -> list[float | str]:
    score = spanwright.evaluate(tagged, gold).micro
    return [score.precision, score.recall, score.f1, "{:.1f} to {:.1f}".format(*score.f1_interval)]


def with_italics(gold: list[Document], no_copies: bool) -> None:
    random, model = Random(0), spanwright.load("pl-titles")
    copies = [in_italics(each, random) for each in gold]
    taggers = {"pl-titles": model, "through protect": Protector.of_model(model).find}
    if no_copies:
        if not (folder := build_titles_model.WORK / "no-copies").exists():
            build_titles_model.student(DATA, folder, {"training.italic_copies": []})
        taggers["no copies in italics"] = spanwright.load(folder)
    rows = [
        [name, *scores(gold, list(map(tag, gold))), *italic_shares(copies, list(map(tag, copies)))]
        for name, tag in taggers.items()
    ]
    print_table(["model", "P", "R", "F1", "95%", "italic titles found", "other italics marked"], rows)


def beside_teacher(gold: list[Document]) -> None:
    """Speed is in processor time, and Morfeusz has met the words before the clock starts."""
    student, teacher = spanwright.load("pl-titles"), spanwright.load(build_titles_model.teacher(DATA))
    models = {
        "CRF": spanwright.load(trained("recipe")),
        "student": student,
        "cascade": spanwright.cascade(student, teacher, raw=DATA / "names.jsonl"),
        "transformer": teacher,
    }
    for name in ("CRF", "student"):
        list(models[name].pipe(gold))
    rows = []
    for name, model in models.items():
        started = time.process_time()
        tagged = list(model.pipe(gold))
        speed = sum(len(each.text) for each in gold) / (time.process_time() - started)
        rows.append([name, *scores(gold, tagged), speed])
    print_table(["model", "P", "R", "F1", "95%", "characters a second"], rows)
    for_the_plot = {name: {"F1": f1, "characters a second": speed} for name, _, _, f1, _, speed in rows}
    (RUNS / "transformer").mkdir(exist_ok=True)
    (RUNS / "transformer" / "pl-titles.scores.json").write_text(json.dumps(for_the_plot))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--no-copies", action="store_true")
    parser.add_argument("--teacher", action="store_true")
    arguments, test = parser.parse_args(), list(spanwright.read_documents(DATA / "test.jsonl"))
    if arguments.teacher:
        beside_teacher(test)
    else:
        with_italics(test, arguments.no_copies)
