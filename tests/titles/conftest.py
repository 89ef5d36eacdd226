import itertools

import pytest

import spanwright
from spanwright.text.document import Document, Span

ADJECTIVES = ["Biała", "Stara", "Długa", "Wielka", "Złota", "Ostatnia"]
NOUNS = ["droga", "rzeka", "wyspa", "zima", "wieża"]
PEOPLE = ["Anna Wrona", "Piotr Sowa", "Maria Czajka", "Jan Kruk", "Ewa Sroka"]
FRAMES = [
    "{person} grał w filmie „{title}” przez rok.",
    "Wczoraj {person} pisał o powieści {title}, ale krótko.",
    "W domu czekał {person} i mówił „dzień dobry”. Potem w filmie {title} padał deszcz.",
]


@pytest.fixture(scope="session")
def sentences():
    """Invented sentences, each with a TITLE and a NAME."""
    documents = []
    for number, words in enumerate(itertools.product(ADJECTIVES, NOUNS)):
        title, person = " ".join(words), PEOPLE[number * 3 // 2 % len(PEOPLE)]
        text = FRAMES[number % len(FRAMES)].format(person=person, title=title)
        spans = [
            Span(text.index(name), text.index(name) + len(name), label, name)
            for name, label in ((person, "NAME"), (title, "TITLE"))
        ]
        documents.append(Document(text, tuple(spans), number))
    return documents


@pytest.fixture(scope="session")
def titles_model(sentences, tmp_path_factory):
    folder = tmp_path_factory.mktemp("titles") / "model"
    spanwright.train(recipe="pl-titles", gold=sentences, output=folder, set={"training.report": False})
    return folder
