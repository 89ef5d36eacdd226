import itertools

import numpy as np
import pytest

import spanwright
from spanwright import Document, Span, SpanwrightWarning
from spanwright.knowledge.linguistic.analyser import Analyser
from spanwright.knowledge.linguistic.topic import Topic
from spanwright.text.tokens import tokenize

NAMES = ["".join(each) for each in itertools.product(["Ba", "Ko", "Mi", "Tu", "Ze"], "lnrst", ["a", "on"])]
FILM, SEA = "the director and the actors came", "the sailors and the harbour slept"
QUIET = {"training.report": False}


def passage(words, name):
    """Only words that are further off than the CRF looks tell a film from a ship."""
    text = f'{words}, and so it was that we saw "{name}" there at last.'
    start = text.index(name)
    return Document(text, (Span(start, start + len(name), "TITLE", name),) * (words == FILM))


DOCUMENTS = [passage(words, name) for name in NAMES for words in (FILM, SEA)]


@pytest.fixture(scope="module")
def teacher():
    rule = {"label": "TITLE", "pattern": r'director[^"]*"(?P<entity>\w+)"'}
    return spanwright.train(rules=[rule], gold=DOCUMENTS[:40], set=QUIET)


def test_a_student_learns_the_words_that_surround_its_teachers_entities(teacher):
    data = {"gold": DOCUMENTS[:8], "texts": [each.text for each in DOCUMENTS[8:80]]}
    no_rule = {"gazetteer": spanwright.Gazetteer("TITLE", ["Nothing"])}  # or it would get the teacher's

    def f1(topics):
        student = spanwright.distill(teacher, **data, **no_rule, set=QUIET | {"features.topics": topics})
        return spanwright.evaluate(spanwright.load(student.to_bytes()), DOCUMENTS[80:]).micro.f1

    assert f1(["TITLE"]) == 100
    with pytest.warns(SpanwrightWarning, match="features.topics"):
        assert f1(["TITEL"]) < 80


def test_a_few_texts_give_no_topic():
    tokens = tokenize(passage(FILM, "Bala").text)
    assert Topic.learn("TITLE", Analyser(), [(tokens, np.array(tokens.strings()) == "Bala")]) is None
