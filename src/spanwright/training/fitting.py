"""Fitting knowledge to a corpus, so that no training document's features have seen its own labels."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from spanwright.errors import InputError, UsageError
from spanwright.io.progress import Progress
from spanwright.knowledge.collection import Knowledge
from spanwright.knowledge.source import Evidence, SavedSource, Source
from spanwright.knowledge.triggers.mining import LabelledText, TriggerMiner
from spanwright.knowledge.triggers.source import Trigger, Triggers
from spanwright.project.settings import Project, TrainingSettings
from spanwright.text.phrases import longest_rows
from spanwright.text.tokens import Tokens
from spanwright.training.corpus import Corpus, FeaturizedDocument, load_corpus
from spanwright.training.pretrained import with_pretrained
from spanwright.training.sources import listed_triggers, mines_triggers, reads_raw_in_part

_FOLDS = 5


class OutOfFoldTriggers:
    """Stands in for the triggers during training. Each text gets those that were mined without it."""

    def __init__(self, whole: Triggers, by_text: dict[str, Triggers]) -> None:
        self.whole = whole
        self.declaration = whole.declaration
        self._by_text = by_text
        self._none = whole.replaced([], [])

    def of(self, tokens: Tokens) -> Triggers:
        """A text that is new here is a training text with other mentions in it, so it gets none."""
        return self._by_text.get(tokens.text, self._none)

    def read(self, tokens: Tokens) -> Evidence:
        return self.of(tokens).read(tokens)

    def save(self) -> SavedSource:
        return self.whole.save()


def fit_knowledge(project: Project, corpus: Corpus, progress: Progress) -> Corpus:
    """Fetch the encoder, mine triggers, and read the raw text in full if that was put off and is needed."""
    corpus = with_pretrained(project, corpus, progress)
    if not reads_raw_in_part(project):
        corpus = replace(corpus, raw=[read_in_full(each, corpus.knowledge) for each in corpus.raw])
    old = corpus.knowledge
    if not (mines_triggers(project) and old.sources and isinstance(old.sources[-1], Triggers)):
        return corpus
    empty = old.sources[-1]
    texts = marked_texts(corpus)
    miner = TriggerMiner(texts, old.labels, empty.analyser, project.triggers)
    # Copies of one text share a fold.
    numbers = {text: number for number, text in enumerate(dict.fromkeys(each.tokens.text for each in texts))}
    folds = np.array([numbers[each.tokens.text] % _FOLDS for each in texts])
    *parts, whole = (
        empty.replaced(
            listed_triggers(project, old.labels, miner.mine(without=np.flatnonzero(folds == fold))),
            old.labels,
        )
        for fold in progress.track(range(_FOLDS + 1), "Mining triggers")
    )
    by_text = {each.tokens.text: whole for each in corpus.dev}
    triggers = OutOfFoldTriggers(whole, by_text | {text: parts[n % _FOLDS] for text, n in numbers.items()})
    knowledge = old.with_sources([*old.sources[:-1], triggers])
    return replace(corpus, knowledge=knowledge).map(lambda each: _with_triggers(each, triggers))


def mine_project(project: Project, progress: Progress) -> list[Trigger]:
    """The triggers that training would mine, without the work that only a learner needs."""
    if not (project.data.gold or project.data.weak or project.data.raw):
        raise UsageError("There is nothing to mine. Give --gold, or --raw with a gazetteer or a recipe.")
    needless = {name: Project.model_fields[name].default for name in ("features", "wordnet", "names")}
    mining = project.triggers.model_copy(update={"mine": True, "path": None})
    in_part = TrainingSettings(strategy="bootstrap")  # which leaves the raw text without attributes
    project = project.model_copy(update=needless | {"triggers": mining, "training": in_part})
    corpus = load_corpus(project, progress)
    analyser = project.analyser().without_context()
    found = TriggerMiner(marked_texts(corpus), corpus.knowledge.labels, analyser, mining).mine()
    if not found:
        raise InputError(
            f"No trigger stands before {mining.min_support} or more entities with enough confidence. "
            "Give more text, or lower triggers.min_support or triggers.min_confidence with --set."
        )
    return found


def with_final_triggers(knowledge: Knowledge) -> Knowledge:
    """The knowledge for a finished model, with the triggers that were mined from everything."""
    sources: Sequence[Source] = [
        each.whole if isinstance(each, OutOfFoldTriggers) else each for each in knowledge.sources
    ]
    return knowledge.with_sources(sources)


def marked_texts(corpus: Corpus) -> list[LabelledText]:
    texts = [LabelledText(each.tokens, each.spans, is_gold=True) for each in corpus.gold]
    for each in corpus.weak + corpus.raw:
        hits = each.matches if each.hits is None else each.hits
        spans = longest_rows(np.concatenate([each.spans, hits[:, :3]]), len(each.tokens))
        texts.append(LabelledText(each.tokens, spans, is_gold=False))
    return texts


def read_in_full(doc: FeaturizedDocument, knowledge: Knowledge) -> FeaturizedDocument:
    if doc.attributes.shape[1] == len(knowledge.attributes):
        return doc
    return replace(doc, attributes=knowledge.read(doc.tokens).attributes)


def _with_triggers(doc: FeaturizedDocument, triggers: Source) -> FeaturizedDocument:
    """The triggers are the last source, so their attributes are the last columns."""
    if not doc.attributes.shape[1]:
        return doc
    values = np.column_stack(triggers.read(doc.tokens).attributes)
    return replace(doc, attributes=np.column_stack([doc.attributes[:, : -values.shape[1]], values]))
