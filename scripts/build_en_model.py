"""Train the en-judgments model that ships inside the package. No dev or test file is read."""

import importlib
import random
import tomllib
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import regex
from evaluation_data import data_folder
from faker.config import AVAILABLE_LOCALES
from faker.providers.address.en_US import Provider as Places

import spanwright
from spanwright import Document, Span
from spanwright.languages.en.conventions import English
from spanwright.model.loading import SHIPPED

ABOUT = """
`en-judgments` finds persons, organisations and places in English court decisions, letters and notes. A
person's span is the name without its title.

It was trained with the recipe of the same name, on these data, whose labels are their makers' work:

| data | by | licence |
|---|---|---|
| 174 Strasbourg cases of the Text Anonymization Benchmark | Pilán et al. 2022 | MIT |
| 1,000 Wikipedia openings of Re-DocRED | DocRED, revised by Tan et al. 2022 | MIT; Wikipedia's text |
| posts of the Broad Twitter Corpus | Derczynski et al. 2016 | CC BY 4.0 |
| sentences of Indian judgments | OpenNyAI | Apache-2.0 |

Letters and notes were generated from phrases that a model wrote, with names from those data. The lists
of names and countries are Faker's (MIT, copyright Daniele Faraglia), and are stored as hashes. The raw text
is Strasbourg and UK judgments, from trusthlt/mining-legal-arguments (Apache-2.0) and
nationalarchives/tna-judgments-parser (MIT), and prose from GAP, WikiSplit, OneStopEnglish and Wikipedia
(CC BY-SA). The courts' own terms were not checked.

It misses some names. Spanwright's docs/english.md gives the measured rate. `make en-model` rebuilds it.
"""

LABELS = dict.fromkeys(("PERSON", "PER", "OTHER_PERSON", "WITNESS", "JUDGE", "LAWYER"), "PERSON")
LABELS |= {"ORG": "ORG", "COURT": "ORG", "LOC": "LOC", "GPE": "LOC"}
# A party may be a person or not, and the names inside a citation have no labels.
UNCLEAR = {"PETITIONER", "RESPONDENT", "PRECEDENT"}
PLAIN_NAME = regex.compile(r"(\p{Lu}\p{Ll}{2,}) (?:\p{Lu}[\p{L}.]* )?(\p{Lu}[\p{L}'-]+\p{Ll})")
ONE_NAME = regex.compile(r"(?=\p{Lu})\p{Latin}{3,}")
LETTERS, LINES_IN_A_LETTER = 2000, 8


def relabelled(documents: Iterable[Document]) -> list[Document]:
    """Give documents the model's three labels, and take the titles out of persons' spans."""
    return [
        Document(each.text, tuple(filter(None, map(_relabelled, each.spans))), each.id)
        for each in documents
        if not any(span.label in UNCLEAR for span in each.spans)
    ]


def _relabelled(span: Span) -> Span | None:
    label = LABELS.get(span.label)
    name = English().bare_name(span.text) if label == "PERSON" else span.text
    start = span.start + span.text.rfind(name)
    return Span(start, start + len(name), label, name) if label and name else None


def letters(sources: list[list[Document]], made_up: list[str], draw: random.Random) -> Iterator[Document]:
    """Generate letters and notes. Each source gives as many of the names, so that they are of all origins."""
    phrases = tomllib.loads(Path(__file__).with_name("en_phrases.toml").read_text("utf-8"))
    lines = 2 * phrases["with_names"] + 3 * phrases["without_names"]
    spans = [[span for each in documents for span in each.spans] for documents in sources]
    names = [
        sorted({span.text for span in each if span.label == "PERSON" and PLAIN_NAME.fullmatch(span.text)})
        for each in spans
    ]
    names.append(made_up)
    others = {
        label: sorted(
            {span.text for each in spans for span in each if span.label == label and span.text.istitle()}
        )
        for label in ("ORG", "LOC")
    }

    def mention(slot: str) -> tuple[str, str]:
        if label := {"org": "ORG", "place": "LOC"}.get(slot.lower()):
            return draw.choice(others[label]), label
        name = draw.choice(draw.choice(names))
        return {"given": name.split()[0], "surname": name.split()[-1]}.get(slot, name), "PERSON"

    for _ in range(LETTERS):
        template = "".join(
            line + draw.choice("\n " if line[-1] == "." else "\n")
            for line in draw.sample(lines, LINES_IN_A_LETTER)
        )
        template = regex.sub(
            r"\((.*?)\)", lambda choice: draw.choice(choice[1].split("|")), template, flags=regex.S
        )
        text, found = "", []
        for words, slot in regex.findall(r"([^{]*)(?:\{(\w+)\})?", template):
            text += words
            if slot:
                name, label = mention(slot)
                name = name.upper() if slot.isupper() else name
                found.append(Span(len(text), len(text) + len(name), label, name))
                text += name
        yield Document(text, tuple(found))


def known_names(attributes: str) -> list[str]:
    """List the one-word names in Latin letters that any of Faker's locales has under matching attributes."""
    names = set()
    for locale in AVAILABLE_LOCALES:
        with suppress(ModuleNotFoundError):
            provider = importlib.import_module(f"faker.providers.person.{locale}").Provider
            for attribute, entries in vars(provider).items():
                if regex.search(attributes, attribute) and isinstance(entries, tuple | list | dict):
                    names |= {each for each in entries if isinstance(each, str) and ONE_NAME.fullmatch(each)}
    return sorted(names)


def training_data(data: Path) -> dict[str, Any]:
    def read(*names: str) -> list[Document]:
        return [each for name in names for each in spanwright.read_documents(data / name)]

    cases = relabelled(read("en-echr/train.jsonl", "en-echr/train-more.jsonl"))
    wikipedia = relabelled(read("en-general/re-docred.jsonl.gz"))
    indian = relabelled(read("en-general/indian-legal-train.jsonl.gz"))
    # A handle is labelled as its owner, and would teach that any word in lower case may be a name.
    posts = [
        each
        for each in relabelled(read("en-general/btc.jsonl.gz"))
        if not regex.search("[@#]", "".join(span.text for span in each.spans))
    ]
    given, surnames, draw = known_names("first_.*names"), known_names("last_.*names"), random.Random(0)
    made_up = [f"{name} {draw.choice(surnames)}" for name in given]
    generated = letters([cases, wikipedia, indian, posts], made_up, draw)
    lists = {
        "given name": given,
        "surname": surnames,
        "country or state": [*Places.countries, *Places.states],
    }
    return {
        "gold": [*cases, *wikipedia, *indian, *posts, *generated],
        "raw": read("en-general/raw-judgments.jsonl.gz", "en-general/raw-prose.jsonl.gz"),
        "gazetteer": [
            spanwright.Gazetteer(kind, names, kind, "smart", "feature") for kind, names in lists.items()
        ],
    }


if __name__ == "__main__":
    spanwright.train(
        recipe="en-judgments",
        **training_data(data_folder()),
        set={
            "about": ABOUT,
            "training.report": False,
            "training.gold_epochs": 4,
            "training.weak_epochs": 1,
            "learner.max_features": 170_000,  # With the lists, this keeps the model under 10 MB.
        },
        output=SHIPPED / "en-judgments",
    )
