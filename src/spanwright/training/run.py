"""One training run, with the table that shows what each ingredient bought."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace

import numpy as np

from spanwright.errors import UsageError, require_extra
from spanwright.evaluation.labelled_sets import only_labels
from spanwright.evaluation.scoring import compare
from spanwright.io.progress import Progress
from spanwright.knowledge.collection import Knowledge
from spanwright.model.recogniser import Model
from spanwright.project.settings import Project
from spanwright.text.document import Document
from spanwright.training.corpus import Corpus, FeaturizedDocument, read
from spanwright.training.pretrained import with_pretrained
from spanwright.training.strategies import fit
from spanwright.training.weak_labels.annotation import annotated_document

RULES_ALONE, GOLD_ALONE, FINAL = "knowledge alone", "gold alone", "final model"


def train_model(project: Project, corpus: Corpus, progress: Progress) -> Model:
    check_training(project, corpus)
    corpus = with_pretrained(project, corpus, progress)
    model = fit(project, corpus, progress)
    scored_on, scores = _report(project, corpus, model, progress) if project.training.report else ("", {})
    return replace(model, card=model.card.model_copy(update={"scored_on": scored_on, "scores": scores}))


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


def check_learner(project: Project) -> None:
    """Refuse a learner that cannot be trained, as far as that can be told without reading any data."""
    name, learner, strategy = project.learner.name, project.learner.type, project.training.strategy
    if learner.extra:
        require_extra(learner.extra[0], f"The learner {name}", *learner.extra[1:])
    if strategy in learner.refused_strategies:
        raise UsageError(f"The strategy {strategy} is for the CRF. With {name}, choose merge or the default.")
    project.learner.of(learner)


def check_training(project: Project, corpus: Corpus) -> None:
    if not (corpus.gold or corpus.weak or corpus.raw):
        raise UsageError("There are no documents to learn from. Give --gold, --weak or --raw.")
    labelled = any(len(each.spans) for each in corpus.gold + corpus.weak)
    if not labelled and not any(len(each.matches) for each in corpus.raw + corpus.weak):
        raise UsageError(
            "There is no entity to learn from: no labelled document has one, and the knowledge matches "
            "nothing in the raw text. `spanwright annotate` shows what each source finds."
        )
    if corpus.dev and not any(len(each.spans) for each in corpus.dev):
        raise UsageError(
            f"The dev documents have no span labelled {' or '.join(corpus.knowledge.labels)}. "
            "Check the file, or rename its labels with --label OLD=NEW."
        )
    check_learner(project)
    if project.learner.type.auxiliary_head and not any(
        len(each.spans) or len(each.matches) for each in corpus.weak + corpus.raw
    ):
        cause = (
            "the knowledge matches nothing in the raw text; `spanwright annotate` shows what it finds"
            if corpus.raw
            else "there is none; give --weak, or --raw together with a recipe, a rule or a gazetteer"
        )
        raise UsageError(
            f"{project.learner.name} learns from auto-annotated text, and {cause}. "
            "For gold alone, use --learner lstm."
        )


def _report(
    project: Project, corpus: Corpus, model: Model, progress: Progress
) -> tuple[str, dict[str, dict[str, float]]]:
    folds = len(corpus.gold_folds(project.training.report_folds))
    if not corpus.dev and (folds < 2 or not project.learner.type.cross_validates):
        return "", {}
    judges = corpus.dev or corpus.gold
    labels = corpus.knowledge.labels
    no_knowledge = Knowledge((), labels)
    gold_only = Corpus(no_knowledge, [_reread(each, no_knowledge) for each in corpus.gold], [], [], [])

    def train(part: Corpus, told: Progress) -> Model:
        return fit(project.with_checkpoint(None), part, told)

    def tagged_by(whole: Corpus, step: str, trained: Model | None = None) -> Iterable[Document]:
        if not corpus.dev:
            return cross_validate(whole, folds, train, progress.within(step))
        return (trained or train(whole, progress.within(step))).pipe(each.document for each in judges)

    systems: dict[str, Iterable[Document]] = {}
    if any(corpus.knowledge.labels_of(source) for source in range(len(corpus.knowledge.sources))):
        systems[RULES_ALONE] = [
            annotated_document(read(replace(each.document, spans=()), corpus.knowledge), corpus.knowledge)
            for each in judges
        ]
    if (
        not project.learner.type.slow
        and corpus.gold
        and (corpus.knowledge.sources or corpus.raw or corpus.weak)
    ):
        systems[GOLD_ALONE] = tagged_by(gold_only, "Gold alone")
    systems[FINAL] = tagged_by(corpus, "Cross-validation", model)
    scored_on = f"{len(judges)} dev documents" if corpus.dev else f"gold, by {folds}-fold cross-validation"
    return scored_on, {name: f1_by_label(judges, list(tagged), labels) for name, tagged in systems.items()}


def f1_by_label(
    judges: Sequence[FeaturizedDocument], tagged: Sequence[Document], labels: Sequence[str]
) -> dict[str, float]:
    """Each document judges only the labels that its file speaks for."""
    names = np.array(labels)
    judged = [
        only_labels(each, names[judge.covers].tolist()) for judge, each in zip(judges, tagged, strict=True)
    ]
    scored = names[np.any([judge.covers for judge in judges], axis=0)].tolist()
    result = compare([judge.document for judge in judges], judged, scored)
    scores = {label: score.f1 for label, score in result.labels.items()} | {"all labels": result.micro.f1}
    return {label: round(f1, 1) for label, f1 in scores.items()}


def _reread(reading: FeaturizedDocument, knowledge: Knowledge) -> FeaturizedDocument:
    matches, attributes = knowledge.read(reading.tokens)
    return replace(reading, matches=matches, attributes=attributes)
