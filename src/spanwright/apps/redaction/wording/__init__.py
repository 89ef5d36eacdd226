"""What the report and the desk say about documents, in Chinese too: terms, reasons and errors."""

import tomllib
from functools import cache
from pathlib import Path

import regex

from spanwright.apps.redaction.planning.finder import key_of


@cache
def chinese() -> dict[str, dict[str, str]]:
    """Give the tables of ``zh.toml``, each from English to Chinese."""
    return tomllib.loads(Path(__file__).with_name("zh.toml").read_text("utf-8"))


def english_terms(table: str) -> dict[str, str]:
    """Turn a table round, from the key of each Chinese term. ``|`` parts the terms for one thing."""
    return {key_of(term): name for name, terms in chinese()[table].items() for term in terms.split("|")}


@cache
def _templates() -> list[tuple[regex.Pattern[str], str]]:
    return [
        (regex.compile("(.*?)".join(map(regex.escape, english.split("{}"))), regex.DOTALL), translation)
        for english, translation in chinese()["messages"].items()
    ]


def in_chinese(english: str) -> str:
    """Translate a term, a list of roles or a message. What is unknown, such as a name, stays as it is."""
    terms = chinese()["terms"] | chinese()["roles"]
    if english in terms:
        return terms[english]
    if all(part in terms for part in english.split(", ")):
        return "、".join(terms[part] for part in english.split(", "))
    for pattern, translation in _templates():
        if match := pattern.fullmatch(english):
            return translation.format(*map(in_chinese, match.groups()))
    return english
