"""Compiling ahead. A kernel is compiled for the types that it is called with, so small jobs are run."""

import warnings
from contextlib import suppress
from itertools import product

import regex

from spanwright.api.applications import protect, redact
from spanwright.api.evaluation import explain
from spanwright.api.knowledge import Gazetteer, Rule
from spanwright.api.training import train
from spanwright.errors import SpanwrightError
from spanwright.model.loading import load
from spanwright.model.outside.tagger import OutsideTagger
from spanwright.model.recogniser import Model, warm_up
from spanwright.text.cues import CuedPattern

# Invented. Some kernels run only where a rule has matched, or in a text that the model can read.
_TEXTS = (
    "The applicant, Mr Adam Lee, was born in 1970 and lives in Leeds.\nMr Lee sued Acme Ltd (“AL”).",
    "原告：王明，男，1970年1月1日出生，住北京市海淀区。\n王明向本院起诉。",
    "W 1999 roku powstał film „Pan Tadeusz” w reżyserii Andrzeja Wajdy.\nPan Tadeusz to także poemat.",
)
_NAMES = ("Adam Lee", "Eve Hart", "Tom Reed", "Ann Moss", "Joe Park", "Sue Lamb")


def compile_for(model: Model) -> None:
    """Compile what tagging, redacting, protecting and explaining with a model need."""
    warm_up(model)
    CuedPattern.of(regex.compile("abc"))  # A pattern is given its cues only after much text.
    if isinstance(model.tagger, OutsideTagger):  # A request might cost money.
        return
    with warnings.catch_warnings(action="ignore"):
        list(model.pipe(_TEXTS))
        for text in _TEXTS:
            for job in (redact, protect, explain):
                with suppress(SpanwrightError):  # Few models suit every job, or every language.
                    job(model, text)


def compile_training() -> None:
    """Compile what training a CRF needs, and what the model that comes of it needs."""
    sentences = [f"The court heard {name} today. Mr {name} spoke." for name in _NAMES]
    words = " ".join(map("".join, product("bcdfghklmn", repeat=3)))  # enough of them to be clustered
    with warnings.catch_warnings(action="ignore"):
        model = train(
            gold=[(text, [(16, 24, "PERSON"), (35, 43, "PERSON")]) for text in sentences],
            texts=[f"{text} {_TEXTS[0]} {words}" for text in sentences],
            gazetteer=Gazetteer("PERSON", _NAMES),
            rules=[Rule("PERSON", r"Mr (\w+ \w+)"), Rule("PERSON", "Acme Ltd", exclude=True)],
        )
    compile_for(load(model.to_bytes()))
