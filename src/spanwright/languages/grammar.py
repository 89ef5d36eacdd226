"""A word's grammar as a row of numbers, whether a dictionary or a tagger supplied it."""

from dataclasses import dataclass
from functools import lru_cache

from spanwright.kernels import text_key

# The columns of an analysis. All are hashes, except for AGREEMENT and ROLE.
LEMMA, TAG, CLASS, CASE, NUMBER, GENDER, AGREEMENT, ROLE, NAME_CLASS = range(9)
COLUMNS = 9
# What a word does in a noun group.
OTHER, NOUN, ADJECTIVE, PREPOSITION, CONJUNCTION = range(5)


@dataclass(frozen=True, eq=False)  # There is one object for each tag, so it is hashed quickly.
class Tag:
    """One reading of a word. A category holds several values where they are written alike."""

    text: str
    word_class: str
    role: int
    cases: tuple[str, ...]
    numbers: tuple[str, ...]
    genders: tuple[str, ...]
    agreement: int


@lru_cache(maxsize=20_000)
def tag_columns(tags: tuple[Tag, ...]) -> tuple[int, ...]:
    """The columns from TAG to ROLE. The first tag gives the class; what stays ambiguous is kept as a set."""
    best = tags[0]
    alike = [tag for tag in tags if tag.word_class == best.word_class]
    agreement = 0
    for tag in tags:
        agreement |= tag.agreement
    return (
        _set_key({tag.text for tag in alike}),
        text_key(best.word_class),
        _set_key({case for tag in alike for case in tag.cases}),
        _set_key({number for tag in alike for number in tag.numbers}),
        _set_key({gender for tag in alike for gender in tag.genders}),
        agreement if best.role in (NOUN, ADJECTIVE) else 0,
        best.role,
    )


def _set_key(values: set[str]) -> int:
    return text_key(".".join(sorted(values))) if values else 0
