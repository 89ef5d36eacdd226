"""An outside model as a ``Model``, under the labels that its user wants."""

from collections.abc import Collection, Mapping
from dataclasses import replace

from spanwright.errors import UsageError
from spanwright.knowledge.collection import Knowledge
from spanwright.model.card import OUTSIDE, Card
from spanwright.model.cascade import Cascade
from spanwright.model.outside.tagger import OutsideTagger
from spanwright.model.recogniser import Model
from spanwright.text.labels import spelled_as


def as_model(tagger: OutsideTagger) -> Model:
    about = tagger.model.about
    card = Card(
        language=about.language, scripts=about.scripts, learner=about.kind, facts={OUTSIDE: about.name}
    )
    return Model(Knowledge((), tagger.labels), tagger, None, card)


def outside_tagger(model: Model) -> OutsideTagger | None:
    """Give the tagger of an outside model, or None for any other, a cascade included."""
    return (
        model.tagger if isinstance(model.tagger, OutsideTagger) and not isinstance(model, Cascade) else None
    )


def with_labels(model: Model, names: Mapping[str, str]) -> Model:
    """Keep the labels in ``names``, if there are any, each under its new name. Several may share one."""
    if not names:
        return model
    if not (tagger := outside_tagger(model)):
        raise UsageError(
            "Here --label is for an outside model. One that you trained keeps its labels: "
            "choose them when you train it."
        )
    names = own_names(model, names)
    return as_model(
        replace(tagger, names={own: names[old] for own, old in tagger.names.items() if old in names})
    )


def own_names(model: Model, names: Mapping[str, str]) -> dict[str, str]:
    """Spell the keys of ``names`` as the model spells its labels, and refuse those that it lacks."""
    names = {spelled_as(old, model.labels): new for old, new in names.items()}
    for label in names:
        model.check_label(label)
    return names


def in_terms_of(model: Model, known: Collection[str], renames: Mapping[str, str]) -> Model:
    """Rename an outside model's labels, and spell them as the ``known`` ones that mean the same."""
    if not outside_tagger(model):
        return model
    return with_labels(model, {label: spelled_as(renames.get(label, label), known) for label in model.labels})


def behind(fast: Model, slow: Model) -> Model:
    """Give an outside model the labels and the word cuts of the fast model before it in a cascade."""
    if not outside_tagger(slow):
        return slow
    slow = in_terms_of(slow, fast.labels, fast.knowledge.renames)
    slow = with_labels(slow, {label: label for label in slow.labels if label in fast.labels})
    return replace(
        slow, knowledge=Knowledge((), slow.labels, fast.knowledge.renames, fast.knowledge.word_cuts)
    )
