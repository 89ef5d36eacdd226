"""Joining a fast model and a transformer, and finding the doubt at which a sentence is passed on."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from spanwright.errors import UsageError
from spanwright.evaluation.labelled_sets import LabelledSet, only_labels, without_overlaps
from spanwright.io.progress import Progress
from spanwright.knowledge.collection import Knowledge
from spanwright.model.cascade import Cascade, Focusable, first_look
from spanwright.model.recogniser import Model
from spanwright.text.document import Document
from spanwright.training.corpus import featurize
from spanwright.training.distillation.side_by_side import compared


def check_cascade(fast: Model, slow: Model, share: float) -> None:
    if not 0 <= share <= 1:
        raise UsageError(f"--share is a number from 0 to 1, such as 0.15 for 15%, not {share:g}.")
    if isinstance(fast.tagger, Focusable) or not isinstance(slow.tagger, Focusable):
        raise UsageError(
            "A cascade takes a CRF or LSTM model first and a transformer or an outside model second, "
            f"and these are {fast.card.learner} and {slow.card.learner}."
        )
    if set(fast.labels) != set(slow.labels):
        raise UsageError(
            f"The fast model finds {', '.join(fast.labels)}, and the transformer {', '.join(slow.labels)}. "
            "Train both for the same labels, rename an outside model's with --label OLD=NEW, "
            "or make the fast one with `spanwright distill`."
        )


def build_cascade(
    fast: Model, slow: Model, share: float, sample: Sequence[Document], progress: Progress
) -> Cascade:
    """Of text like ``sample``, at most ``share`` goes to the transformer, with the context that it reads."""
    doubts, costs, size = [], [], 0
    for document in progress.track(sample, "Finding how unsure the fast model is"):
        look = first_look(fast, document.text, slow.labels)
        doubts.append(look.doubts)
        costs.append(look.costs)
        size += len(look.tokens)
    if not size:
        raise UsageError(
            "A cascade needs some text like that which it will tag, to keep to its share. Give --raw."
        )
    all_doubts, all_costs = np.concatenate(doubts), np.concatenate(costs)
    order = np.argsort(-all_doubts)
    beyond = order[np.cumsum(all_costs[order]) > share * size]
    # The doubt of the first sentence that does not fit. None is above 1, and none below 0.
    least_doubt = 1.0 if share == 0 else -1.0 if share == 1 else float(all_doubts[beyond[0]])
    sent = min(all_costs[all_doubts > least_doubt].sum() / size, 1)
    facts = slow.card.facts | {
        "Cascade": f"a {fast.card.learner} model first; {sent:.1%} of a sample of {len(sample):,} documents "
        "went on to the transformer"
    }
    card = slow.card.model_copy(update={"facts": facts, "scored_on": "", "scores": {}, "speeds": {}})
    return Cascade.of(fast, replace(slow, card=card), least_doubt)


def with_scores(cascade: Cascade, dev: Sequence[LabelledSet], progress: Progress) -> Model:
    labels, renames = cascade.labels, cascade.knowledge.renames
    eval_docs = [
        featurize(resolved, Knowledge((), labels), file.covered(resolved, renames), split_tokens=False)
        for file in dev
        for resolved in without_overlaps([only_labels(each, labels) for each in file.documents], "dev")
    ]
    if not any(len(each.spans) for each in eval_docs):
        raise UsageError(f"The dev documents have no span labelled {' or '.join(labels)}. Check the file.")
    models = {"transformer": cascade.slow, "fast model": cascade.fast, "cascade": cascade}
    return compared(cascade, models, eval_docs, (), progress)
