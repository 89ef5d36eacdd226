"""Who is named in a document: which candidates are names, whose they are, and in which roles."""

from collections.abc import Sequence

from spanwright.apps.redaction.planning.aliases import link_names
from spanwright.apps.redaction.planning.candidates import Detector
from spanwright.apps.redaction.planning.entities import Entity, EntityIndex
from spanwright.apps.redaction.planning.finder import Finder, count_each, key_of
from spanwright.apps.redaction.planning.organisations import narrow_to_roles
from spanwright.apps.redaction.planning.roles import read_roles
from spanwright.apps.redaction.planning.texts import Text
from spanwright.apps.redaction.policy import Pattern, matches
from spanwright.languages.conventions import Conventions
from spanwright.languages.zh.script import FULL_STOP, simplified
from spanwright.text.document import Span

# What recurs more often and never scores well is more often a brand than a person.
_SELDOM = 3
_VERY_OFTEN, _GOOD_SCORE, _SURE_SCORE = 12, 0.7, 0.9
_EDGES = f' \n,.;:、{FULL_STOP}·()"“”‘’《》'


def find_people(detector: Detector, texts: Sequence[Text]) -> EntityIndex:
    """Index the names in the texts of one document."""
    index = EntityIndex(detector.policy, texts)
    introduced: set[str] = set()  # The keys of the names that a pattern found.
    detector.read(texts)
    for text in texts:
        by_model, by_pattern, *_ = detector.candidates(text)
        if text.is_title:
            index.guesses[text] = [*by_model, *by_pattern]
        elif by_model or by_pattern:
            introduced |= _add_names(index, detector, text, by_model, by_pattern)
    if index.by_key:
        if next_word := index.policy.names.next_word:
            _drop_overruns(index, next_word, introduced)
        _doubt_brands(index, introduced)
        read_roles(index, link_names(index))
    narrow_to_roles(index)
    return index


def _add_names(
    index: EntityIndex, detector: Detector, text: Text, by_model: list[Span], by_pattern: list[Span]
) -> set[str]:
    """Register the candidates of one text. Return the keys of those that a pattern found."""
    policy, introduced = index.policy, set()
    places = {span[:2] for span in by_pattern}
    named = [
        (span, name, 1.0 if span.score is None else span.score)
        for span in (*by_model, *by_pattern)
        if span.start >= len(text.cue) and key_of(name := _name_at(policy.conventions, text.closed, span))
    ]
    times = count_each(
        (name for span, name, score in named if score < policy.labels[span.label].threshold), [text.closed]
    )
    for span, name, score in named:
        label, key, is_introduced = policy.labels[span.label], key_of(name), span[:2] in places
        if label.person and not is_introduced and matches(policy.names.ordinary, name):
            continue
        is_doubtful = score < label.threshold and not (
            label.person
            and score >= label.plausible_threshold
            and matches(policy.names.plausible, name)
            and times[name] <= _SELDOM
        )
        if label.person and matches(policy.names.masked, name):
            index.masks_in_text.add(name)
        elif len(key) == 1 and not is_doubtful:
            index.bare_surnames[text].append(span)
        if len(key) == 1:
            continue
        entity = index.add(name, Entity(name, span.label, score, span.source, is_doubtful=is_doubtful))
        entity.is_doubtful &= is_doubtful
        entity.roles.update(filter(None, (span.role, detector.rule_roles.get(span.source or ""))))
        if score > entity.score:
            entity.score, entity.source = score, span.source
        if is_introduced:
            introduced.add(key)
    return introduced


def _name_at(conventions: Conventions, text: str, span: Span) -> str:
    """Give a span's name without punctuation around it, and with the Jr. that a model leaves out."""
    name = conventions.bare_name(text[span.start : span.end].strip(_EDGES)).strip(_EDGES)
    suffix = conventions.name_suffix.match(text[span.end - 1 : span.end + 7], 1) if " " in name else None
    return name + suffix[0].rstrip(".") if suffix else name


def _drop_overruns(index: EntityIndex, next_word: Pattern, introduced: set[str]) -> None:
    """Drop names that are a known name and one more character, as 张云民 is in 张云民间借贷."""
    likely = {key for key, entity in index.by_key.items() if not entity.is_doubtful}
    unspaced = index.policy.conventions.unspaced_name
    if not (suspects := [key for key in index.by_key if key[:-1] in likely and unspaced.fullmatch(key)]):
        return
    finder = Finder(suspects)
    real = {
        key
        for text in index.texts
        for _, end, key in finder.find(text.closed)
        if not next_word.at(text.closed, end - 1)
    }

    def is_mere_guess(key: str) -> bool:
        entity = index.by_key[key]
        is_shown = entity.roles or key in introduced or matches(index.policy.names.plausible, key)
        return not is_shown and entity.score < _SURE_SCORE

    index.drop(index.by_key[key] for key in suspects if key not in real or is_mere_guess(key))


def _doubt_brands(index: EntityIndex, introduced: set[str]) -> None:
    """Doubt a very frequent name that never gets a role or a good score. It is often a trade mark."""
    if (plausible := index.policy.names.plausible) is None:
        return
    weak = [
        key
        for key, entity in index.by_key.items()
        if entity.score < _GOOD_SCORE
        and not entity.roles
        and index.is_person(entity)
        and len(key) <= 3
        and key not in introduced
        and index.policy.conventions.unspaced_name.fullmatch(key)
    ]
    times = count_each(weak, (simplified(text.closed) for text in index.texts))
    for key in weak:
        index.by_key[key].is_doubtful = times[key] > _VERY_OFTEN and not plausible.covers(key)
