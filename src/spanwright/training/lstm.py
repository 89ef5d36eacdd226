"""Training an LSTM: which labels each task gets, when to stop, and how to resume."""

import copy
import zlib
from collections.abc import Sequence
from dataclasses import asdict, dataclass

import numpy as np

from spanwright.learners import lstm
from spanwright.learners.catalog import LearnerSettings
from spanwright.learners.lattice import viterbi
from spanwright.learners.lstm.batches import Sentence, sentences_of
from spanwright.learners.lstm.inputs import fit_encoder
from spanwright.learners.protocol import Example, Tagger
from spanwright.learners.tags import read_spans
from spanwright.model.recogniser import tag_scores
from spanwright.training.augmentation import MentionSwapper
from spanwright.training.checkpoint import Checkpoint, fingerprint
from spanwright.training.corpus import Corpus, FeaturizedDocument
from spanwright.training.examples import gold_example
from spanwright.training.trainer import Strategy, Trained, Trainer
from spanwright.training.weak_labels.annotation import as_set

# Without dev documents, one gold document in so many is kept back until the last epoch, for the
# document pass. They are too few to stop early by.
_HOLD_OUT_EVERY = 5
_SWAPPED_COPIES, _SWAPPED_SHARE = 4, 0.5


@dataclass
class _History:
    """How far training has come."""

    epochs: int = 0
    best_f1: float = 0.0
    best_step: int = 0


def train_lstm(chosen: LearnerSettings, trainer: Trainer, weak_examples: Sequence[Example]) -> Trained:
    from spanwright.learners.lstm.learner import LstmLearner, seeded

    settings, training, corpus, knowledge = (
        chosen.of(lstm.LEARNER),
        trainer.settings,
        trainer.corpus,
        trainer.knowledge,
    )
    labels = [zlib.crc32(each.tags.tobytes()) for each in weak_examples]
    decisive = [
        chosen.name,
        settings.model_dump(),
        training.model_dump(exclude={"checkpoint", "report"}),
        labels,
    ]
    checkpoint = Checkpoint(training.checkpoint, fingerprint(decisive, [corpus]))
    resumed = checkpoint.load()

    texts = [(each.tokens, each.attributes) for each in corpus.gold + trainer.unlabelled]
    encoder = fit_encoder(settings, texts)
    weak = sentences_of(weak_examples, encoder)
    gold, eval_docs = _set_aside(corpus, wanted=training.document_pass)

    def tasks(gold: Sequence[FeaturizedDocument]) -> tuple[list[Sentence], list[Sentence]]:
        """Sentences for the main task and for the auxiliary one."""
        trusted = sentences_of(_gold_examples(gold, trainer), encoder)
        if weak and not (trusted and settings.main_weight):
            return weak, []
        if not chosen.type.auxiliary_head and training.strategy == "merge":
            return trusted + weak, []
        return trusted, weak

    def run_epoch(number: int, step_name: str) -> None:
        # Seeded by its number, so that an epoch is the same whether or not training was resumed.
        random = np.random.default_rng([training.seed, number])
        with seeded(random):
            for step in trainer.progress.track(learner.plan_epoch(main, auxiliary, random), step_name):
                learner.learn(step, random)

    main, auxiliary = tasks(gold)
    with seeded(np.random.default_rng(training.seed)):
        two_heads = chosen.type.auxiliary_head and bool(auxiliary)
        learner = LstmLearner(settings, encoder, len(knowledge.labels), knowledge.attributes, two_heads)
    history = _History(**resumed[0]) if resumed else _History()
    if resumed:
        learner.restore(resumed[1])
    else:
        trainer.progress.tell("Learning word2vec embeddings", 0, 1)
        learner.pretrain_embeddings(texts, training.seed % 2**32)

    while history.epochs < settings.epochs and not 0 < settings.patience <= learner.steps - history.best_step:
        history.epochs += 1
        so_far = f", best F1 so far {history.best_f1:.1f}" if history.best_f1 else ""
        run_epoch(history.epochs, f"Epoch {history.epochs} of at most {settings.epochs}{so_far}")
        f1 = _f1(learner.tagger(), corpus.dev) if settings.patience and corpus.dev else 0.0
        # A few documents judge roughly, so later weights are preferred unless they are clearly worse.
        if f1 > history.best_f1 - settings.tolerance or not history.best_f1:
            history.best_f1, history.best_step = max(f1, history.best_f1), learner.steps
            learner.keep_as_best()
        checkpoint.save(asdict(history), learner.state())

    learner.return_to_best()
    tagger = learner.tagger()
    held_out = [(tagger, eval_docs)] if eval_docs else []
    if len(gold) < len(corpus.gold):
        main, auxiliary = tasks(corpus.gold)
        run_epoch(history.epochs + 1, "Last epoch, with all the gold")
        tagger = learner.tagger()
    return Trained(tagger, held_out)


def weak_examples_for_lstm(trainer: Trainer, strategy: Strategy) -> list[Example]:
    """Label the raw text for an LSTM.

    Rounds of labelling would each cost an LSTM's training, so the CRF goes through them in its place.
    """
    if trainer.settings.strategy == "merge":
        return trainer.weak_examples(partial=False)
    if not trainer.settings.rounds or not trainer.unlabelled:
        return trainer.weak_examples(partial=True)
    teacher = copy.copy(trainer)
    teacher.progress = trainer.progress.within("CRF")
    return teacher.completed_examples(strategy(teacher), "Labelling raw text for the LSTM")


def _gold_examples(gold: Sequence[FeaturizedDocument], trainer: Trainer) -> list[Example]:
    examples = [gold_example(each) for each in gold]
    if not trainer.settings.swap_mentions or trainer.settings.strategy == "merge":
        return examples
    swapper = MentionSwapper(examples, trainer.knowledge, _SWAPPED_SHARE)
    return [each for _ in range(_SWAPPED_COPIES) for each in swapper.varied(trainer.random)]


def _set_aside(
    corpus: Corpus, wanted: bool
) -> tuple[Sequence[FeaturizedDocument], Sequence[FeaturizedDocument]]:
    """Gold to learn from, and documents by which to calibrate the document pass."""
    if corpus.dev or not wanted:
        return corpus.gold, corpus.dev
    folds = corpus.gold_folds(_HOLD_OUT_EVERY)
    aside = folds[-1] if len(folds) == _HOLD_OUT_EVERY else []
    kept = corpus.gold_without(aside)
    if not any(len(each.spans) for each in kept):
        return corpus.gold, []
    return kept, [corpus.gold[index] for index in aside]


def _f1(tagger: Tagger, eval_docs: Sequence[FeaturizedDocument]) -> float:
    """Score the learner alone, without rules or the document pass."""
    right = spans = 0
    for doc in (each for each in eval_docs if len(each.tokens)):
        found = read_spans(viterbi(tag_scores(tagger, doc.tokens, doc.attributes), tagger.transitions))
        found = found[doc.covers[found[:, 2]]]
        right += len(as_set(found) & as_set(doc.spans))
        spans += len(found) + len(doc.spans)
    return 200 * right / max(spans, 1)
