"""Refusing, before any training, a project or a corpus that cannot give a model."""

from spanwright.errors import UsageError, require_extra
from spanwright.project.settings import Project
from spanwright.training.corpus import Corpus


def check_learner(project: Project) -> None:
    """Refuse a learner that cannot be trained, as far as that can be told without reading any data."""
    name, learner, strategy = project.learner.name, project.learner.type, project.training.strategy
    if learner.extra:
        require_extra(learner.extra[0], f"The learner {name}", *learner.extra[1:])
    if strategy in learner.refused_strategies:
        raise UsageError(f"The strategy {strategy} is for the CRF. With {name}, choose merge or the default.")
    project.learner.of(learner)


def check_training(project: Project, corpus: Corpus) -> None:
    """Refuse a corpus that has nothing for the project's learner to learn from or be scored on."""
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
