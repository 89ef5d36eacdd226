"""What stays in a document and may yet identify someone, and the cases that call for extra care."""

import math
import tomllib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

import regex

from spanwright.apps.redaction.planning.finder import Finder, key_of
from spanwright.apps.redaction.planning.plan import UNLIKELY, RedactionPlan
from spanwright.apps.redaction.planning.roles import MINOR
from spanwright.apps.redaction.planning.search import Mask
from spanwright.apps.redaction.planning.texts import Text
from spanwright.apps.redaction.policy import fragments_of
from spanwright.knowledge.rules import expand
from spanwright.languages.zh.script import CHARACTER, simplified
from spanwright.text.overlaps import keep_first

NAME, OCR = "may be a name", "read by OCR"
_SETTLED = "\0"  # Stands for each character that is masked, or is a name that stays.
_CHINESE = regex.compile(f"[{CHARACTER}·]+")
_NO_NAME_BY_ITSELF = regex.compile(rf"{CHARACTER}|\d|\A[a-z ]+\Z")  # On the model's word alone.
_PATTERN_RISK = 0.3  # What a doubt without a score adds to a document's risk.

Place = tuple[int, int]


class Sign(NamedTuple):
    """One piece of evidence on a candidate: in it, before it, after it, or read from its start."""

    weight: float
    where: str
    pattern: regex.Pattern[str]

    def shows(self, text: str, start: int, end: int) -> bool:
        if self.where == "name":
            return self.pattern.fullmatch(text, start, end) is not None
        return self.pattern.match(text, end if self.where == "after" else start) is not None


class Signs:
    """The patterns and weights of ``signs.toml``."""

    def __init__(self) -> None:
        table = tomllib.loads(Path(__file__).with_name("signs.toml").read_text("utf-8"))
        fragments = fragments_of("strict") | table["fragments"]

        def compiled(pattern: str) -> regex.Pattern[str]:
            return regex.compile(expand(pattern, fragments), regex.VERBOSE | regex.DOTALL)

        names = table["names"]
        self.candidate, self.bias, self.lowest = compiled(names["candidate"]), names["bias"], names["lowest"]
        self.model_weight = names["model_weight"]
        self.of_names = {
            name: Sign(sign["weight"], where, compiled(f"(?<={pattern})" if where == "before" else pattern))
            for name, sign in names["signs"].items()
            for where, pattern in sign.items()
            if where != "weight"
        }
        self.patterns = {kind: compiled(pattern) for kind, pattern in table["patterns"].items()}
        self.cautions = {kind: compiled(pattern) for kind, pattern in table["cautions"].items()}

    def candidates(self, text: str, by_model: Mapping[Place, float]) -> Iterator[tuple[Place, float]]:
        """Yield each stretch that may be a Chinese name, with what the model's score adds as evidence."""
        places = dict.fromkeys(by_model)
        for match in self.candidate.finditer(text, overlapped=True):
            start, end = match.span()
            places |= {(start, each): None for each in range(max(end - 1, start + 2), end + 1)}
        return ((place, math.sqrt(by_model.get(place, 0))) for place in places)

    def chance(self, text: str, place: Place, by_model: float) -> float:
        weights = (sign.weight for sign in self.of_names.values() if sign.shows(text, *place))
        return 1 / (1 + math.exp(-self.bias - self.model_weight * by_model - sum(weights)))


signs = cache(Signs)


def what_stays(text: Text, masks: Iterable[Mask], left: Sequence[Mask]) -> tuple[str, dict[Place, float]]:
    """Give the closed-up view with what is settled blotted out, and the model's Chinese candidates in it."""

    def place_of(mask: Mask) -> Place:
        return text.from_value(mask.start, mask.end)

    characters = list(simplified(text.closed))
    for start, end in map(place_of, [*masks, *(mask for mask in left if mask.kind != UNLIKELY)]):
        characters[start:end] = _SETTLED * (end - start)
    stays = "".join(characters)
    scores = {place_of(mask): mask.score or 0 for mask in left if mask.kind == UNLIKELY}
    return stays, {place: score for place, score in scores.items() if _CHINESE.fullmatch(stays, *place)}


def find_doubts(text: Text, plan: RedactionPlan, masks: Sequence[Mask], left: Sequence[Mask]) -> list[Mask]:
    """List a text's doubts in order. One about a name has its chance as the score.

    ``masks`` and ``left`` are the plan's for this text. Nothing that the clerk has kept is in doubt.
    """
    found = [mask._replace(kind=NAME) for mask in left if mask.kind == UNLIKELY]
    if text.is_prose and not text.is_title:
        # Where there are signs to go by, a weak model's own scores would bury the real names in false alarms.
        found = [mask for mask in found if not _NO_NAME_BY_ITSELF.search(mask.text)]
        found += _by_signs(text, *what_stays(text, masks, left))
    # Of two that overlap the likelier one counts, and a home or a school before any name in it.
    found.sort(key=lambda mask: -(1.0 if mask.score is None else mask.score))
    settled = [mask[:2] for mask in (*masks, *left) if mask.kind != UNLIKELY]
    settled += [text.in_value(start, end) for start, end in plan.search.spared_in(text.closed)]
    return sorted(keep_first((mask for mask in found if mask.text), settled), key=lambda mask: mask.start)


def _by_signs(text: Text, stays: str, by_model: Mapping[Place, float]) -> Iterator[Mask]:
    def doubt(place: Place, kind: str, score: float | None = None) -> Mask:
        start, end = text.in_value(*place)
        return Mask(start, end, text.value[start:end], text.value[start:end], kind, None, score, "signs")

    for kind, pattern in signs().patterns.items():
        for match in pattern.finditer(stays):
            yield doubt((min(match.starts("entity")), max(match.ends("entity"))), kind)
    chances = (
        (place, signs().chance(stays, place, each)) for place, each in signs().candidates(stays, by_model)
    )
    likely = [doubt(place, NAME, chance) for place, chance in chances if chance >= signs().lowest]
    best: dict[str, float | None] = {}
    for mask in keep_first(sorted(likely, key=lambda mask: -(mask.score or 0))):
        best.setdefault(key_of(mask.text), mask.score)
    # What looks like a name in one place is in doubt in all.
    yield from (doubt((start, end), NAME, best[key]) for start, end, key in Finder(best).find(stays))


def find_cautions(texts: Iterable[Text], plan: RedactionPlan) -> list[str]:
    """Name what makes a slip in this document graver than in others."""
    whole = "\n".join(simplified(text.closed) for text in texts if text.is_prose)
    found = [kind for kind, pattern in signs().cautions.items() if pattern.search(whole)]
    has_minor = any(MINOR in entity.roles for entity in plan.entities.by_key.values())
    return list(dict.fromkeys(["minors"] * has_minor + found))


def distinct(doubts: Iterable[Mask]) -> list[Mask]:
    """Keep the first doubt about each text, and put the gravest first."""
    first: dict[str, Mask] = {}
    for doubt in doubts:
        first.setdefault(key_of(doubt.text), doubt)
    return sorted(first.values(), key=lambda doubt: -_risk(doubt))


def risk_of(cautions: Sequence[str], doubts: Iterable[Mask]) -> float:
    """Rate a document for the order of reading. One caution outweighs any number of doubts."""
    total = sum(map(_risk, distinct(doubts)))
    return len(cautions) + total / (1 + total)


def _risk(doubt: Mask) -> float:
    return _PATTERN_RISK if doubt.score is None else doubt.score


def describe(doubt: Mask) -> str:
    """Say what a doubt is about, or how likely a name is one: "4% likely a name"."""
    return doubt.kind if doubt.score is None else f"{min(max(doubt.score, 0.01), 0.99):.0%} likely a name"
