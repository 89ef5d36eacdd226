"""How gold and weak labels are combined."""

from dataclasses import replace
from typing import Protocol, runtime_checkable

import numpy as np

from spanwright.errors import UsageError
from spanwright.io.progress import Progress
from spanwright.languages.identify import language_of
from spanwright.languages.scripts import scripts_of
from spanwright.learners.protocol import Learner, Schedule, Tagger
from spanwright.model.card import PRETRAINED, Card
from spanwright.model.document_pass import DocumentPass
from spanwright.model.recogniser import Model, mention_key
from spanwright.project.settings import Project
from spanwright.text.document import Document
from spanwright.training.bootstrap import bootstrap
from spanwright.training.context_teacher import with_context
from spanwright.training.corpus import Corpus
from spanwright.training.examples import gold_example
from spanwright.training.fitting import fit_knowledge, with_final_triggers
from spanwright.training.lstm import train_lstm, weak_examples_for_lstm
from spanwright.training.trainer import Strategy, Trained, Trainer


@runtime_checkable
class _HasWeakCopy(Protocol):
    def with_weak_copy(self) -> Learner: ...


def merge(trainer: Trainer) -> Trained:
    """The baseline: gold and weak labels in one pile, all taken at their word."""
    examples = trainer.weak_examples(partial=False) + [gold_example(each) for each in trainer.corpus.gold]
    learner = trainer.blank.branch()
    for _ in trainer.progress.track(range(trainer.settings.gold_epochs), "Learning"):
        learner.learn(examples, trainer.random)
    return Trained(learner.tagger())


def staged(trainer: Trainer) -> Trained:
    """Weak labels first, then gold."""
    base = trainer.pretrain(trainer.weak_examples(partial=False), "Learning from weak labels", swap=False)
    return trainer.finish(base, (), "Learning from gold", swap=False)


def joint(trainer: Trainer) -> Trained:
    """Gold and weak labels, the weak ones with weights of their own: Aux-LSTM's idea, made linear."""
    if not isinstance(trainer.blank, _HasWeakCopy):
        raise UsageError("The strategy joint is for the learner crf. Its neural form is --learner aux-lstm.")
    trainer.blank = trainer.blank.with_weak_copy()
    return _weak_then_gold(trainer, "Learning from both")


def complete(trainer: Trainer) -> Trained:
    """Partial weak labels, then gold, then rounds of self-training for as long as they do no harm."""
    trained = _weak_then_gold(trainer, "Learning from gold")
    rounds = trainer.settings.rounds if trainer.unlabelled else 0
    for number in range(1, rounds + 1):
        student = trainer.self_trained(with_context(trainer, trained), f"Round {number} of {rounds}")
        before, after = trainer.f1(trained), trainer.f1(student)
        if after.is_clearly_below(before):
            trainer.facts["Self-training"] = (
                f"round {number} took F1 on held-out gold from {before.value:.1f} to {after.value:.1f}, "
                "so the model from before it was kept"
            )
            break
        trained = student
    return trained


def _weak_then_gold(trainer: Trainer, last_step: str) -> Trained:
    swap, weak = trainer.settings.swap_mentions, trainer.weak_examples(partial=True)
    base = trainer.pretrain(weak, "Learning from weak labels", swap=swap)
    return trainer.finish(base, weak, last_step, swap=swap)


STRATEGIES: dict[str, Strategy] = {
    "complete": complete,
    "joint": joint,
    "staged": staged,
    "merge": merge,
    "bootstrap": bootstrap,
}


def fit(project: Project, corpus: Corpus, progress: Progress) -> Model:
    """Train a model by the project's strategy, with no report."""
    trainer = Trainer(project, fit_knowledge(project, corpus, progress), progress)
    strategy = STRATEGIES[project.training.strategy]
    if project.learner.type.train is Schedule.FINE_TUNING:
        from spanwright.training.transformer.run import train_transformer  # which imports PyTorch

        return _model(project, trainer, *train_transformer(project.learner, trainer, strategy))
    if project.learner.type.train is Schedule.EPOCHS:
        weak = weak_examples_for_lstm(trainer, strategy)
        return finished(project, trainer, train_lstm(project.learner, trainer, weak))
    return finished(project, trainer, strategy(trainer))


def fit_and_hold_out(project: Project, corpus: Corpus, progress: Progress) -> tuple[Model, list[Document]]:
    """Train a CRF, and tag each gold document with the tagger that training held it out from.

    That stands in for cross-validation at no cost. The list is empty if the strategy holds nothing out.
    """
    trainer = Trainer(project, fit_knowledge(project, corpus, progress), progress)
    trained = STRATEGIES[project.training.strategy](trainer)
    model = finished(project, trainer, trained)
    return model, tag_held_out(model, trainer, trained)


def tag_held_out(model: Model, trainer: Trainer, trained: Trained) -> list[Document]:
    """Tag each gold document with the tagger that has not seen it. The list is empty if there is none."""
    tagged: dict[int, Document] = {}
    for tagger, fold in trained.held_out:
        own = replace(model, tagger=tagger, knowledge=trainer.knowledge.for_tagging())
        tagged |= {id(each): own(each.document) for each in fold}
    return [tagged[id(each)] for each in trainer.corpus.gold] if tagged else []


def finished(project: Project, trainer: Trainer, trained: Trained) -> Model:
    """Make a model of a trained tagger, with its document pass and its card."""
    wanted = project.training.document_pass
    document_pass = trainer.document_pass(trained, trainer.knowledge.for_tagging()) if wanted else None
    return _model(project, trainer, trained.tagger, document_pass, {})


def _model(
    project: Project,
    trainer: Trainer,
    tagger: Tagger,
    document_pass: DocumentPass | None,
    facts: dict[str, str],
) -> Model:
    corpus = trainer.corpus
    texts = corpus.texts
    if corpus.pretrained:
        facts = {PRETRAINED: corpus.pretrained.name} | facts
    card = Card(
        about=project.about,
        language=project.language or language_of(texts),
        scripts=scripts_of(texts),
        learner=project.learner.name,
        strategy=project.training.strategy,
        seed=project.training.seed,
        documents={kind: len(getattr(corpus, kind)) for kind in ("gold", "weak", "raw", "dev")},
        facts=trainer.facts | facts,
    )
    mentions = {mention_key(span.text) for each in corpus.gold for span in each.document.spans}
    knowledge = with_final_triggers(corpus.knowledge.for_tagging())
    return Model(knowledge, tagger, document_pass, card, np.array(sorted(mentions), np.int32))
