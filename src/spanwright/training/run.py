"""One training run, with the table that shows what each ingredient bought."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from spanwright.evaluation.labelled_sets import only_labels
from spanwright.evaluation.results import Evaluation
from spanwright.evaluation.scoring import compare
from spanwright.io.progress import Progress
from spanwright.model.recogniser import Model
from spanwright.project.settings import Project
from spanwright.text.document import Document
from spanwright.training.checks import check_training
from spanwright.training.corpus import Corpus, FeaturizedDocument, covered_labels, featurize, refeaturize
from spanwright.training.pretrained import with_pretrained
from spanwright.training.strategies import fit, fit_and_hold_out
from spanwright.training.trainer import F1_TOLERANCE, FOLDS
from spanwright.training.weak_labels.annotation import annotated_document

RULES_ALONE, GOLD_ALONE, WITH_RAW, FINAL = "knowledge alone", "gold alone", "with raw text", "final model"
ALL_LABELS = "all labels"


def train_model(project: Project, corpus: Corpus, progress: Progress) -> Model:
    """Train a model and, unless the project says otherwise, put the closing table on its card."""
    check_training(project, corpus)
    corpus = with_pretrained(project, corpus, progress)
    if not project.training.report:
        return fit(project, corpus, progress)
    # With an encoder, training all over again for each fold would take minutes.
    if corpus.pretrained and not corpus.dev:
        return _reported(project, corpus, *fit_and_hold_out(project, corpus, progress), progress)
    return _reported(project, corpus, fit(project, corpus, progress), [], progress)


def cross_validate(
    corpus: Corpus, folds: int, train: Callable[[Corpus, Progress], Model], progress: Progress
) -> list[Document]:
    """Each gold document as tagged by a model for which the whole of training was run without it."""
    tagged: dict[int, Document] = {}
    for number, fold in enumerate(corpus.gold_folds(folds), 1):
        part = replace(corpus, gold=corpus.gold_without(fold))
        model = train(part, progress.within(f"Fold {number} of {folds}"))
        tagged |= {index: model(corpus.gold[index].document) for index in fold}
    return [tagged[index] for index in range(len(corpus.gold))]


def _reported(
    project: Project, corpus: Corpus, model: Model, held_out: list[Document], progress: Progress
) -> Model:
    """Add the closing table to a model's card. If it shows that raw text did harm, train again without.

    ``held_out`` is the gold as training's own folds tagged it, if that is to serve for cross-validation.
    """
    folds = len(corpus.gold_folds(FOLDS if held_out else project.training.report_folds))
    if not corpus.dev and (folds < 2 or not project.learner.type.cross_validates):
        return model
    eval_docs, knowledge = corpus.dev or corpus.gold, corpus.knowledge

    def train(part: Corpus, told: Progress) -> Model:
        return fit(project.with_checkpoint(None), part, told)

    def score(whole: Corpus, step: str, trained: Model | None = None) -> dict[str, float]:
        told = progress.within(step)
        if corpus.dev:
            tagged = list((trained or train(whole, told)).pipe(each.document for each in eval_docs))
        elif held_out:
            tagged = held_out if trained else fit_and_hold_out(project, whole, told)[1]
        else:
            tagged = cross_validate(whole, folds, train, told)
        return f1_by_label(eval_docs, tagged, knowledge.labels)

    scores, facts = {}, {}
    if any(knowledge.labels_of(source) for source in range(len(knowledge.sources))):
        unlabelled = (featurize(replace(each.document, spans=()), knowledge) for each in eval_docs)
        annotated = [annotated_document(each, knowledge) for each in unlabelled]
        scores[RULES_ALONE] = f1_by_label(eval_docs, annotated, knowledge.labels)
    has_knowledge = bool(knowledge.sources or corpus.weak)
    if not project.learner.type.slow and corpus.gold and (has_knowledge or corpus.raw):
        scores[GOLD_ALONE] = score(_gold_alone(corpus), "Gold alone")
    final = score(corpus, "Cross-validation", model)

    def beats_final(system: str) -> bool:
        return system in scores and scores[system][ALL_LABELS] > final[ALL_LABELS] + F1_TOLERANCE

    # A label that the gold lacks is learnt from the raw text, which then has to stay.
    in_gold = covered_labels(corpus.gold).all()
    if beats_final(GOLD_ALONE) and corpus.raw and in_gold:
        without_raw = replace(corpus, raw=[])
        better = score(without_raw, "Without raw text") if has_knowledge else scores[GOLD_ALONE]
        if better[ALL_LABELS] > final[ALL_LABELS] + F1_TOLERANCE:
            facts["Raw text"] = (
                f"it took F1 from {better[ALL_LABELS]:.1f} to {final[ALL_LABELS]:.1f}, "
                "so the final model was trained without it"
            )
            scores[WITH_RAW], final = final, better
            model = train(without_raw, progress.within("Without raw text"))
    if beats_final(GOLD_ALONE) and knowledge.sources:
        facts["Knowledge"] = (
            "the gold alone did better; `spanwright annotate` shows how precise each source is"
        )
    told = {
        "scored_on": f"{len(eval_docs)} dev documents"
        if corpus.dev
        else f"gold, by {folds}-fold cross-validation",
        "scores": scores | {FINAL: final},
        "facts": model.card.facts | facts,
    }
    return replace(model, card=model.card.model_copy(update=told))


def score_against(
    eval_docs: Sequence[FeaturizedDocument], tagged: Sequence[Document], labels: Sequence[str]
) -> Evaluation:
    """Score tagged documents against their gold, each on the labels that its file speaks for."""
    names = np.array(labels)
    judged = [
        only_labels(each, names[doc.covers].tolist()) for doc, each in zip(eval_docs, tagged, strict=True)
    ]
    scored = names[covered_labels(eval_docs)].tolist()
    return compare([doc.document for doc in eval_docs], judged, scored)


def f1_by_label(
    eval_docs: Sequence[FeaturizedDocument], tagged: Sequence[Document], labels: Sequence[str]
) -> dict[str, float]:
    """Give one row of the closing table: F1 for each label, and for all together."""
    result = score_against(eval_docs, tagged, labels)
    scores = {label: score.f1 for label, score in result.labels.items()} | {ALL_LABELS: result.micro.f1}
    return {label: round(f1, 1) for label, f1 in scores.items()}


def _gold_alone(corpus: Corpus) -> Corpus:
    """Make a corpus of the gold, with no knowledge and no other text."""
    knowledge = corpus.knowledge.with_sources(())
    gold = [refeaturize(each, knowledge) for each in corpus.gold]
    return Corpus(knowledge, gold, [], [], [], corpus.pretrained)
