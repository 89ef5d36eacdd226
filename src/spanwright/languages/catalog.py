"""The languages that have conventions of their own."""

from spanwright.languages.conventions import Conventions
from spanwright.languages.en.conventions import English
from spanwright.languages.zh.conventions import Chinese

CONVENTIONS: dict[str, Conventions] = {"en": English(), "zh": Chinese()}


def conventions_of(language: str) -> Conventions:
    """Look up a code such as ``zh`` or ``zh-Hant``. Any other language gets the general conventions."""
    return CONVENTIONS.get(language.partition("-")[0].lower()) or Conventions()
