"""A teacher for self-training that sees the pretrained encoder's vectors in their context.

The table knows a piece but not its sentence. So the encoder is run, once and on a limited amount of text: on
the gold, where the teacher learns, and on the raw passages that the fast model is least sure of.
"""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np

from spanwright.kernels.simd import padded
from spanwright.learners.lattice import likely_spans
from spanwright.learners.pretrained.context import Contexts, TokenRange
from spanwright.learners.pretrained.learner import PretrainedLearner
from spanwright.learners.pretrained.teacher import ContextTeacher
from spanwright.learners.protocol import UNKNOWN, Example, Tagger
from spanwright.model.recogniser import tag_scores
from spanwright.text.columns import FIRST
from spanwright.training.corpus import FeaturizedDocument, covered_labels
from spanwright.training.examples import Excerpts, gold_example
from spanwright.training.sampling import in_parts
from spanwright.training.trainer import Trained, Trainer

# How much of what the encoder reads may be gold.
_GOLD_SHARE = 0.4
# Sentences are joined into passages of at least so many tokens, which gives short ones a context.
_PASSAGE = 24
# In tokens. A corpus in one file is cut up, since the encoder's tokeniser takes a text whole.
_LONGEST_TEXT = 20_000
_LOWEST_PROBABILITY = 0.002
# The teacher's say beside the fast model's. Held-out gold chooses.
_SHARES = (0.35, 0.6)


def with_context(trainer: Trainer, trained: Trained) -> Trained:
    """Make a teacher of a trained model and the encoder. If that is no better, the model itself serves."""
    pretrained, gold, progress = trainer.corpus.pretrained, trainer.corpus.gold, trainer.progress
    if not (pretrained and (contexts := pretrained.contexts) and gold):
        return trained
    assert isinstance(trainer.blank, PretrainedLearner)
    most = trainer.settings.encoder_pieces
    passages = _by_doubt(gold, trained.tagger)
    contexts.read(passages, int(_GOLD_SHARE * most), progress, "The encoder reads the gold")
    examples = {id(each): _read_part(each, contexts) for each in gold if contexts.was_read(each.tokens).any()}

    # Of a label that the gold is silent about, only the fast model knows anything.
    covered = np.repeat(covered_labels(gold), 4)
    known = np.zeros(padded(1 + len(covered)), np.float32)
    known[1 : 1 + len(covered)] = covered

    teachers = []
    for fast, left_out in progress.track([(trained.tagger, ()), *trained.held_out], "Training its teacher"):
        learner, skipped = trainer.blank.on_contexts(contexts), set(map(id, left_out))
        for _ in range(trainer.settings.gold_epochs):
            learner.learn([each for key, each in examples.items() if key not in skipped], trainer.random)
        teachers.append(ContextTeacher(fast, *learner.parts(), contexts, known))

    def mixed(share: float) -> Trained:
        main, *others = (replace(each, shares=share * known) for each in teachers)
        return Trained(main, [(own, fold) for own, (_, fold) in zip(others, trained.held_out, strict=True)])

    scores = {share: trainer.f1(mixed(share)).value for share in _SHARES}
    share = max(scores, key=scores.__getitem__)
    if scores[share] < trainer.f1(trained).value:
        return trained
    trainer.unlabelled = in_parts(trainer.unlabelled, _LONGEST_TEXT, trainer.knowledge)
    contexts.read(_by_doubt(trainer.unlabelled, trained.tagger), most, progress, "The encoder reads raw text")
    return mixed(share)


def _by_doubt(docs: Sequence[FeaturizedDocument], tagger: Tagger) -> Iterable[TokenRange]:
    """Passages, first those that have the most doubt and known entities for their length."""
    passages, worths = [], []
    for doc in docs:
        tokens = doc.tokens
        if not len(tokens):
            continue
        scores = tag_scores(tagger, tokens, doc.attributes)
        spans, probabilities = likely_spans(scores, tagger.transitions, _LOWEST_PROBABILITY)
        # The root gives weight to slight doubts, which is all that a model has of a name that it misses.
        doubts = np.bincount(spans[:, FIRST], probabilities * (1 - probabilities), len(tokens)) ** 0.5
        doubts[doc.spans[:, FIRST]] += 1
        edges = [0]
        for first in gold_example(doc).sentences[:, FIRST].tolist():
            if edges[-1] + _PASSAGE <= first <= len(tokens) - _PASSAGE // 2:
                edges.append(first)
        passages += [TokenRange(tokens, *bounds) for bounds in pairwise([*edges, len(tokens)])]
        worths += (np.add.reduceat(doubts, edges) / np.diff([*edges, len(tokens)])).tolist()
    return [passages[index] for index in np.argsort(np.negative(worths), kind="stable")]


def _read_part(doc: FeaturizedDocument, contexts: Contexts) -> Example:
    whole = gold_example(doc)
    read = np.logical_and.reduceat(contexts.was_read(doc.tokens), whole.sentences[:, FIRST])
    tags = np.where(np.repeat(read, np.diff(whole.sentences)[:, 0]), whole.tags, UNKNOWN).astype(np.int32)
    return Excerpts(whole.tokens, whole.attributes, tags, whole.unmarked_costs)
