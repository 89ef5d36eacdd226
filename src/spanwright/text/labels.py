"""Labels that different tools spell differently."""

from collections.abc import Collection

_SYNONYMS = {"per": "person"}


def spelled_as(label: str, known: Collection[str]) -> str:
    """Give the known label that means the same, such as PERSON for PER or Person; else the label itself."""
    if label in known:
        return label
    return next((each for each in known if _meaning(each) == _meaning(label)), label)


def _meaning(label: str) -> str:
    return _SYNONYMS.get(label.casefold(), label.casefold())
