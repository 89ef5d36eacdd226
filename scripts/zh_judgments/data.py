"""The gold, the raw text and the ordinary words that the model is trained on."""

import json
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from importlib.metadata import distribution
from pathlib import Path
from random import Random
from typing import Any

import regex

from spanwright import Document, Span, read_documents
from spanwright.languages.zh.script import simplified
from spanwright.project.file import load_project
from zh_judgments import examples
from zh_judgments.names import Names

HERE = Path(__file__).parent
# Places in a mainland header or signature where only a name can stand.
_PLAIN_NAME = regex.compile(
    r"(?:(?:[原被]告|代[理表]人)[:：]|审判[长员]\s*(?=..\S?\n)|书记员\s*(?=..\S?$))"
    r"(\p{Han}{2,3})(?<![某告人任审].?)(?=[，,\n]|$)"
)
_USUAL = 6  # uses of a character in the given names that the judgments have
_COMMON_SURNAMES = 120


def raw_judgments(data: Path) -> dict[str, Document]:
    held_out = set((HERE / "held-out.txt").read_text("utf-8").split())
    files = [data / "zh-judgments" / f"raw-{name}.jsonl.gz" for name in ("1000", "more", "taiwan")]
    return {str(each.id): each for each in read_documents(files) if each.id not in held_out}


def labelled(name: str, raw: Mapping[str, Document]) -> Iterator[Document]:
    """Join a file of offsets with the texts that they point into."""
    for row in map(json.loads, (HERE / name).read_text("utf-8").splitlines()):
        text = raw[row["id"]].text
        if len(text) != row["length"]:
            raise ValueError(f"{name}: {row['id']} is not the text that was labelled")
        spans = [Span(a, b, label, text[a:b], None, None, *role) for a, b, label, *role in row["spans"]]
        document = Document(text, tuple(spans), row["id"])
        yield examples.excerpt(document, *row["excerpt"]) if "excerpt" in row else document


def plain_names(raw: Mapping[str, Document]) -> list[str]:
    return sorted({name for each in raw.values() for name in _PLAIN_NAME.findall(each.text)})


def ordinary_words(seen: Sequence[str]) -> list[str]:
    """List the words of jieba's dictionary that start like a name and are none.

    Its class of persons is a guess that also holds many plants and things. Those are the entries with a
    character that given names seldom have.
    """
    surnames, given = Counter(name[0] for name in seen), Counter("".join(name[1:] for name in seen))
    common = dict(surnames.most_common(_COMMON_SURNAMES))
    lines = Path(str(distribution("jieba").locate_file("jieba/dict.txt"))).read_text("utf-8").splitlines()
    words = set()
    for written, _, word_class in map(str.split, lines):
        word = simplified(written)
        if regex.fullmatch(r"\p{Han}{2,3}(?<!某.?)", word) and word[0] in (surnames if word[2:] else common):
            is_like_a_name = min(given[each] for each in word[1:]) >= _USUAL
            if word_class not in ("nrt", "nrfg") and not (word_class == "nr" and is_like_a_name):
                words.add(word)
    return sorted(words)


def telling_words(words: Sequence[str]) -> dict[str, Any]:
    """Add the words to the recipe's own list. A second list would slow tagging."""
    [own] = load_project(recipe="zh-judgments").model_dump(exclude_unset=True)["gazetteers"]
    listed = {entry for entries in own["entries"].values() for entry in entries}
    return own | {
        "entries": own["entries"] | {"ordinary_word": [each for each in words if each not in listed]}
    }


def news(data: Path) -> Iterator[Document]:
    """Yield the news sentences that name a person, and every fourth of the others."""
    for number, document in enumerate(read_documents(data / "zh-news" / "train.jsonl")):
        persons = examples.excerpt(document, 0, len(document.text))
        if persons.spans or number % 4 == 0:
            yield persons


def made_examples(
    mainland: Sequence[Document],
    taiwan: Sequence[Document],
    seen: Sequence[str],
    words: Sequence[str],
    random: Random,
) -> Iterator[Document]:
    """Yield examples with invented names, and examples with none."""
    names = Names(seen, random)
    yield from examples.with_other_names(mainland, names, 2500, random)
    yield from examples.taiwanese_layouts(taiwan, names, random)
    yield from examples.lists(names, words, 500, random)
    yield from examples.nameless_fragments(mainland, 1000, random)
