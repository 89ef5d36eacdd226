"""The written form, its prefixes and suffixes, and the kinds of character in it, each as a feature."""

from collections.abc import Callable

import numpy as np

from spanwright.kernels import text_key
from spanwright.knowledge.source import Attribute, Declaration, Evidence, SavedSource, feature_switch
from spanwright.knowledge.values import combined
from spanwright.text.caches import FormTable
from spanwright.text.tokens import Tokens

_AFFIX_LENGTHS = (1, 2, 3, 4)
_KINDS: dict[str, Callable[[str], bool]] = {
    "upper case": str.isupper,
    "lower case": str.islower,
    "digit": str.isdigit,
    "symbol": lambda character: not character.isalnum(),
}


class Orthography:
    declaration = Declaration(
        "orthography",
        attributes=(
            Attribute("orth", (-2, -1, 0, 1, 2)),
            *(
                Attribute(f"{end}-{length}", (0,))
                for end in ("prefix", "suffix")
                for length in _AFFIX_LENGTHS
            ),
            *(Attribute(f"{test} {kind}") for test in ("starts with", "has") for kind in _KINDS),
        ),
        carries="word forms, affixes and orthographic flags",
    )

    def __init__(self) -> None:
        self._table = FormTable(_describe, len(self.declaration.attributes) - 1)

    def read(self, tokens: Tokens) -> Evidence:
        return Evidence(
            attributes=[
                combined(tokens.forms, np.zeros_like(tokens.forms)),
                *self._table(tokens).T.astype(np.int32),
            ]
        )

    def save(self) -> SavedSource:
        return SavedSource("orthography", {})


def _describe(form: str) -> list[int]:
    word = form.lower() if form.isalnum() else ""
    affixes = [word[:length] for length in _AFFIX_LENGTHS] + [word[-length:] for length in _AFFIX_LENGTHS]
    return [
        *(text_key(affix) if affix else 0 for affix in affixes),
        *(is_kind(form[0]) for is_kind in _KINDS.values()),
        *(any(map(is_kind, form)) for is_kind in _KINDS.values()),
    ]


SOURCE = feature_switch("orthography", lambda _: Orthography(), {"orthography": lambda _: Orthography()})
