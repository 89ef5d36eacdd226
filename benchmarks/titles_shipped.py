"""The shipped model pl-titles on the test file: as it is, through `protect`, and with titles set in italics.

    python benchmarks/titles_shipped.py            # the shipped model
    python benchmarks/titles_shipped.py --teacher  # also its teacher, and a --pretrained student of that

The second trains what scripts/build_titles_model.py has not left in build/pl-titles.
"""

import argparse
import re
import sys
from pathlib import Path
from random import Random

from tasks import DATA, print_table

import spanwright
from spanwright import Document
from spanwright.apps.protection.job import Protector

sys.path.append(str(Path(__file__).parents[1] / "scripts"))
import build_titles_model

TITLES = DATA / "pl-titles"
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


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--teacher", action="store_true")
    gold, random = list(spanwright.read_documents(TITLES / "test.jsonl")), Random(0)
    copies = [in_italics(each, random) for each in gold]
    model = spanwright.load("pl-titles")
    rows = [
        [name, *scores(gold, list(map(tag, gold))), *italic_shares(copies, list(map(tag, copies)))]
        for name, tag in (("pl-titles", model), ("through protect", Protector.of_model(model).find))
    ]
    if parser.parse_args().teacher:
        if not (student := build_titles_model.WORK / "pretrained").exists():
            listed, quiet = {"TITLE": TITLES / "titles.txt"}, {"training.report": False}
            build_titles_model.student(TITLES, student, pretrained=True, gazetteer=listed, set=quiet)
        for name, folder in (
            ("teacher", build_titles_model.teacher(TITLES)),
            ("pretrained student", student),
        ):
            rows.append([name, *scores(gold, list(spanwright.load(folder).pipe(gold))), "", ""])
    print_table(["model", "P", "R", "F1", "95%", "italic titles found", "other italics marked"], rows)


if __name__ == "__main__":
    main()
